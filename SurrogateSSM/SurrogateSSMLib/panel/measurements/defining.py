"""Defining a measurement, an axis or a point by choosing what it is made from."""

from __future__ import annotations

from typing import NamedTuple

import qt
from slicer.i18n import tr as _

from surrogate_ssm.anatomy.definitions import Definition
from SurrogateSSMLib.panel import dialogs
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.section import Button, Section
from SurrogateSSMLib.panel.widgets import Choice, side_by_side, tip
from SurrogateSSMLib.panel.wording import with_labels

_MOST_POINTS = 12


class _Recipe(NamedTuple):
    type: str
    points: int = 0
    axes: int = 0


def _recipes() -> dict[_Recipe, str]:
    return {
        _Recipe("distance", 2): _("Distance"),
        _Recipe("angle", 3): _("Angle at the second of three points"),
        _Recipe("angle", axes=2): _("Angle between two axes"),
        _Recipe("signed_angle", axes=2): _("Signed angle about an axis"),
        _Recipe("sphere_diameter", 4): _("Diameter of a sphere"),
        _Recipe("curvature", 1): _("Curvature"),
        _Recipe("area"): _("Surface area"),
        _Recipe("volume"): _("Volume"),
        _Recipe("line", 2): _("Axis: through two points"),
        _Recipe("shaft", 2): _("Axis: fitted to a shaft"),
        _Recipe("centroid", 1): _("Point: centroid"),
        _Recipe("sphere_centre", 4): _("Point: centre of a sphere"),
        _Recipe("crossing", axes=2): _("Point: where two axes cross"),
    }


class Defining(Section):
    """Defines a measurement, with only the fields that the chosen type needs."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context, _("Define a new one"), folded=True)
        self._name = self.add_field(
            _("Name:"),
            qt.QLineEdit(),
            _("A short name for scripts and tables, such as neck_width."),
        )
        self._label = self.add_field(
            _("Label:"),
            qt.QLineEdit(),
            _("The words for the panel and the report. By default, the name."),
        )
        self.on(self._name, "textChanged(QString)")
        self._type = self.add_choice(
            _("Type:"), Choice(_recipes()), help=_("What is measured or constructed.")
        )
        self._points = self._add_choices(
            _("Point {number}:"), _MOST_POINTS, _("A landmark, or a point that you defined.")
        )
        self._axes = self._add_choices(_("Axis {number}:"), 2, _("An axis that you defined."))
        self._about = self.add_choice(
            _("About:"), Choice[str](), help=_("The axis along which the angle is seen.")
        )
        self._ends = [_number(100 * share, 0, 100, " %") for share in Definition.span]
        help = _("The part between the two points to fit.")
        self._span = self.add_field(_("Span:"), side_by_side(*self._ends), help)
        for end in self._ends:
            end.toolTip = tip(help)
        self._radius = self.add_field(
            _("Radius:"),
            _number(Definition.radius, 0.1, 1000, " mm"),
            _("Of the patch of surface round the point."),
        )
        help = _("It is measured on every training shape at once, with no rebuild.")
        self.add_buttons(Button(_("Add"), self._define, help, self._missing))

    def refresh(self) -> None:
        model = self.logic.getDistribution().model
        _offer(self._points, with_labels(model, self.logic.getNames("points")))
        _offer([*self._axes, self._about], with_labels(model, self.logic.getNames("axes")))
        options, needed = self._options(), [*self._point_choices(), *self._axis_choices()]
        for choice in (*self._points, *self._axes, self._about):
            self.show_field(choice.widget, choice in needed)
        self.show_field(self._span, "span" in options)
        self.show_field(self._radius, "radius" in options)

    @property
    def _recipe(self) -> _Recipe:
        assert self._type.value
        return self._type.value

    def _options(self) -> tuple[str, ...]:
        return self.logic.getKinds()[self._recipe.type].options

    def _point_choices(self) -> list[Choice[str]]:
        """A type that takes any number of points always has room for one more."""
        count = self._recipe.points
        if self.logic.getKinds()[self._recipe.type].more:
            filled = [number for number, each in enumerate(self._points, 1) if each.value]
            count = max(count, max(filled, default=0) + 1)
        return self._points[:count]

    def _axis_choices(self) -> list[Choice[str]]:
        axes = self._axes[: self._recipe.axes]
        return [*axes, self._about] if "about" in self._options() else axes

    def _missing(self) -> str:
        points, axes = _chosen(self._point_choices()), _chosen(self._axis_choices())
        if not self._name.text.strip():
            return _("Type a name.")
        if len(set(points)) < max(self._recipe.points, len(points)):
            return _("Choose a different landmark for each point.")
        if len(axes) < len(self._axis_choices()):
            none = not self.logic.getNames("axes")
            return (
                _("Define the axes first, as types of their own.")
                if none
                else _("Choose each axis.")
            )
        return ""

    def _define(self) -> None:
        name, options = self._name.text.strip(), self._options()
        taken = self.context.model and name in self.context.model.definitions.named
        if taken and not dialogs.confirm(_("Replace the definition of {name}?").format(name=name)):
            return
        low, high = (end.value / 100 for end in self._ends)
        self.logic.define(
            name,
            self._recipe.type,
            points=_chosen(self._point_choices()),
            axes=_chosen(self._axes[: self._recipe.axes]),
            about=self._about.value if "about" in options else None,
            span=(low, high) if "span" in options else None,
            radius=self._radius.value if "radius" in options else None,
            label=self._label.text,
        )
        for choice in (*self._points, *self._axes, self._about):
            choice.show(None)
        self._name.text = self._label.text = ""

    def _add_choices(self, label: str, count: int, help: str) -> list[Choice[str]]:
        return [
            self.add_choice(label.format(number=n + 1), Choice[str](), help=help)
            for n in range(count)
        ]


def _offer(choices: list[Choice[str]], names: dict[str, str]) -> None:
    for choice in choices:
        choice.offer({"": ""} | names)


def _chosen(choices: list[Choice[str]]) -> list[str]:
    return [each.value for each in choices if each.value]


def _number(value: float, low: float, high: float, suffix: str) -> qt.QDoubleSpinBox:
    box = qt.QDoubleSpinBox()
    box.decimals, box.minimum, box.maximum, box.suffix, box.value = 1, low, high, suffix, value
    return box
