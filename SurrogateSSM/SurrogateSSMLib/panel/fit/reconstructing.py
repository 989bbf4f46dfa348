"""A damaged bone's pieces, opposite side and damage, and what they give."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from SurrogateSSMLib.panel import views
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.fit.shape_choice import ShapeChoice
from SurrogateSSMLib.panel.section import Button, Section
from SurrogateSSMLib.panel.widgets import Table, node_box
from SurrogateSSMLib.scene.nodes.shapes import shape_sources
from SurrogateSSMLib.scene.patient.rows import Row, suffix


class Reconstructing(Section):
    """Reconstructs a damaged bone. The solids are saved as any shape is, under Export."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, _("Reconstruct a damaged bone"), folded=True)
        self._pieces = self.add_field(
            _("Pieces:"),
            node_box("vtkMRMLModelNode", "vtkMRMLSegmentationNode", several=True),
            _("Each model, and each segment not chosen below, is a piece. The first stays put."),
        )
        self.on(self._pieces, "checkedNodesChanged()")
        self._opposite = ShapeChoice(
            self, _("Opposite side:"), _("The other bone, whole or in part.")
        )
        self._damage = ShapeChoice(self, _("Damaged part:"), _("The bone gives no evidence here."))
        self._rois = self.add_field(
            _("Or ROIs:"),
            node_box("vtkMRMLMarkupsROINode", several=True),
            _("Boxes drawn with Markups round the damage."),
        )
        self._use_image = self.add_check(
            _("Also use the image and points above"),
            help=_("They count as further evidence of the healthy bone."),
        )
        help = _("Finds the healthy shape, the missing piece and how to put the pieces back.")
        self.add_buttons(Button(_("Reconstruct"), self._reconstruct, help, self._missing))
        self._failure, self._notes = self.add_note("failure"), self.add_note()
        headers = [_("Measurement"), _("Healthy"), _("As found"), _("Opposite")]
        self._table = Table(
            "Reconstruction",
            headers,
            _("The reconstructed bone against the damaged and the opposite one."),
        )
        self.add_row(self._table.widget)
        self._warnings = self.add_note("warning")
        context.on_new_patient.append(self._forget)

    def watched(self) -> list[slicer.vtkMRMLNode | None]:
        return [self._opposite.node, self._damage.node]

    def refresh(self) -> None:
        for choice in (self._opposite, self._damage):
            choice.show(choice.node, choice.segment)
        made = self.logic.getReconstructed()
        fit = made.summary if made else {}
        reasons = fit.get("reasons", [])
        self._failure.say(_("Do not trust this result.") if reasons else "", *reasons)
        self._warnings.say(*(x for x in fit.get("warnings", ()) if x not in reasons))
        self._notes.say(*(_described(fit["reconstruction"]) if fit else ()))
        self._table.show(rows := _rows(fit, self.logic.getRows()) if fit else [])
        self._table.widget.visible = bool(rows)

    def _forget(self) -> None:
        for choice in (self._opposite, self._damage):
            choice.clear()
        for box in (self._pieces, self._rois):
            for node in box.checkedNodes():
                box.setCheckState(node, qt.Qt.Unchecked)

    def _missing(self) -> str:
        if not (self._pieces.checkedNodes() or self._opposite.node or self._use_image.checked):
            return _("Choose the bone's pieces, or the opposite side.")
        return self.context.runner.missing()

    def _reconstruct(self) -> None:
        opposite, damage = (
            (x.node, x.segment) if x.node else None for x in (self._opposite, self._damage)
        )
        every = [(each.node, each.segment) for each in shape_sources(self._pieces.checkedNodes())]
        inputs, seen = self.logic.getFitInputs(), self._use_image.checked
        with slicer.util.WaitCursor():
            job = self.logic.reconstructJob(
                [each for each in every if each not in (opposite, damage)],
                opposite=opposite,
                ignore=[*filter(None, [damage]), *self._rois.checkedNodes()],
                points=inputs.pointLists if seen else None,
                volumes=inputs.volumes if seen else None,
                side=inputs.side,
            )
        self.context.runner.start(
            _("Reconstructing"), job, lambda made: views.frame(made.solidNode)
        )


def _rows(fit: dict[str, Any], rows: Mapping[str, Row]) -> list[list[str]]:
    columns = (fit["measurements"], *map(fit["reconstruction"].get, ("as_found", "opposite")))
    return [
        [
            rows[name].label,
            *(f"{x[name]:.1f}{suffix(rows[name].unit)}" if name in x else "" for x in columns),
        ]
        for name in fit["measurements"]
        if name in rows
    ]


def _described(found: dict[str, Any]) -> list[str]:
    moved = _("Piece {number} goes back by {rotation:.1f}° and {displacement:.1f} mm.")
    lines = [moved.format(number=n, **each) for n, each in enumerate(found["pieces"][1:], 2)]
    if volume := found["missing_volume"]:
        lines.append(_("{volume:.1f} cm³ are missing.").format(volume=volume / 1000))
    if count := len(found["suggested_regions"]):
        advice = _(
            "Suggested regions: {count}. Tick the ROIs that hold damage, and reconstruct again."
        )
        lines.append(advice.format(count=count))
    return lines
