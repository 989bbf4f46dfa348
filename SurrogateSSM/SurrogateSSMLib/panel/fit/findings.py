"""Measurements in the patient's frame, each marked as seen or as a guess."""

from __future__ import annotations

from slicer.i18n import tr as _

from surrogate_ssm.reports.findings import Findings
from SurrogateSSMLib.panel.section import Section
from SurrogateSSMLib.panel.widgets import Table
from SurrogateSSMLib.panel.wording import interval, quantity


class FindingsView:
    """The rows of a section that show a result's verdict, warnings and measurements."""

    def __init__(self, section: Section, name: str) -> None:
        self._logic = section.logic
        self._title, self._distrust = section.add_note(), section.add_note("failure")
        self._warnings = section.add_note("warning")
        self._table = Table(name, [_("Measurement"), _("Value"), _("95 % interval"), _("Status")])
        section.add_row(self._table.widget)

    def show(self, found: Findings | None, title: str = "") -> None:
        """Show a result, or with None nothing.

        A measurement that the model has lost is left out.
        """
        found, surrogates = found or Findings(), self._logic.getRows()
        statuses = {
            "observed": _("observed"),
            "given": _("given"),
            "predicted": _("predicted"),
            "untrusted": _("untrusted"),
        }
        sides = {"left": _("Left side."), "right": _("Right side."), None: ""}
        self._title.say(f"{title} {sides[found.side]}".strip())
        self._distrust.say("" if found.trusted else _("Do not trust this result."), *found.reasons)
        self._warnings.say(*found.remarks)
        rows = [
            [
                name,
                quantity(value, found.units[name], scale),
                interval(found.intervals95[name][0], found.intervals95[name][1], scale),
                statuses[found.status[name]],
            ]
            for name, value in found.measurements.items()
            if name in surrogates and (scale := surrogates[name].scale)
        ]
        self._table.show(rows, faint=[n for n, s in found.status.items() if s == "predicted"])
        self._table.widget.visible = bool(rows)
