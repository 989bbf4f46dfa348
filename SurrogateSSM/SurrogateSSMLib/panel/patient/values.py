"""A row for each surrogate: whether it is known, its value, and what is predicted if not."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import partial

import ctk
import qt
from slicer.i18n import tr as _

from surrogate_ssm.model.values import Value, error_of
from surrogate_ssm.shape_model import ShapeModel
from SurrogateSSMLib.panel import views
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.section import Button, Section
from SurrogateSSMLib.panel.widgets import Choice, Note, assign, side_by_side, tip
from SurrogateSSMLib.panel.wording import interval, quantity, suffix
from SurrogateSSMLib.scene.patient.following import is_finished
from SurrogateSSMLib.scene.patient.rows import Row, Scale

_MOVED, _ANY = "valueChanged(double)", 1e12
_BOX_LINES = 7  # its width, in heights of a line


class Values(Section):
    """A row for each surrogate. Moving a slider makes its value known."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self._holder = side_by_side()
        self._sheet: Section | None = None
        self._entries: dict[str, _Entry] = {}
        help = _("The share of the population's variability that the known values leave.")
        self._share = self.add_field(_("Remaining variability:"), qt.QProgressBar(), help)
        self.add_row(self._holder)
        self._empty, self._warnings = self.add_note("hint"), self.add_note("warning")
        help = _("Makes every value unknown, for the next patient.")
        self.add_buttons(
            Button(_("Forget all values"), self.logic.forgetValues, help, self._none_known)
        )

    def adopt(self, model: ShapeModel | None) -> None:
        if self._sheet:
            self._sheet.widget.visible = False
            self._sheet.widget.deleteLater()
        self._sheet, self._entries = None, {}

    def enter(self) -> None:
        views.frame(self.logic.showMean())

    def refresh(self) -> None:
        rows = self.logic.getRows()
        if self._sheet is None:
            self._sheet = sheet = Section(self.context)
            sheet.form.setVerticalSpacing(2)
            self._holder.layout().addWidget(sheet.widget)
            self._entries = {
                name: _Number(sheet, row, row.scale) if row.scale else _Category(sheet, row)
                for name, row in rows.items()
            }
        for name, entry in self._entries.items():
            entry.show(rows[name])
        self._empty.say("" if rows else _("Define a measurement, or build the model with a table."))
        patient = self.logic.getDistribution()
        self._share.value = percent = round(100 * patient.remaining_variability)
        self._share.format = f"{percent} %"
        self._warnings.say(*patient.warnings)

    def _none_known(self) -> str:
        return (
            "" if self.logic.getDistribution().given else _("Tick or move a value that you know.")
        )


class _Entry(ABC):
    def __init__(self, sheet: Section, row: Row, editor: qt.QWidget) -> None:
        self._known, self._note = qt.QCheckBox(row.name.replace("&", "&&")), Note("hint")
        self._known.objectName, self._known.toolTip = row.name, tip(row.description)
        sheet.add_row(editor, self._known)
        sheet.add_row(self._note.widget)
        self._note.widget.alignment = qt.Qt.AlignRight | qt.Qt.AlignTop
        self._note.widget.wordWrap = False  # a row that grew would move the slider in use
        self._note.widget.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Fixed)
        self._set = partial(sheet.logic.setValue, row.name)
        sheet.on(self._known, "clicked()", self._tick)

    def show(self, row: Row) -> None:
        self._known.checked = row.value is not None
        self._put(row.predicted if row.value is None else row.value)
        if row.followed:
            refused = row.value is None and is_finished(row.followed)
            text = _("'{markup}' gives no possible value") if refused else _("follows '{markup}'")
            self._note.say(text.format(markup=row.followed.GetName()))
        else:
            error = error_of(row.value)
            soft = _("known to within ±{error:g}; {prediction}")
            known = (
                soft.format(error=error, prediction=self._prediction(row)) if error else _("known")
            )
            self._note.say(self._prediction(row) if row.value is None else known)

    def _tick(self) -> None:
        self._set(self._value() if self._known.checked else None)

    @abstractmethod
    def _value(self) -> Value | None: ...

    @abstractmethod
    def _put(self, value: Value) -> None: ...

    @abstractmethod
    def _prediction(self, row: Row) -> str: ...


class _Number(_Entry):
    """A slider with a separate box, since its own would drop digits that lead beyond its ends."""

    def __init__(self, sheet: Section, row: Row, scale: Scale) -> None:
        self._scale = scale
        self._slider = slider = ctk.ctkSliderWidget()
        slider.spinBoxVisible, slider.decimals = False, scale.decimals
        slider.maximum, slider.minimum = scale.maximum, scale.minimum
        slider.singleStep, slider.pageStep = scale.step, 10 * scale.step
        seen = interval(scale.low, scale.high, scale)
        slider.toolTip = _("In the population: {range}").format(range=seen)
        self._box = box = qt.QDoubleSpinBox()
        box.decimals, box.suffix, box.singleStep = scale.decimals + 1, suffix(row.unit), scale.step
        box.minimum, box.maximum, box.keyboardTracking = -_ANY, _ANY, False
        box.setFixedWidth(_BOX_LINES * box.fontMetrics().height())
        super().__init__(sheet, row, side_by_side(slider, box))
        sheet.on(slider, _MOVED, lambda: self._set(round(slider.value, scale.decimals)))
        sheet.on(box, _MOVED, lambda: self._set(self._value()))

    def _value(self) -> float:
        return float(self._box.value)

    def _put(self, value: Value) -> None:
        self._slider.value = float(value)
        assign(self._box, value=round(float(value), self._box.decimals))

    def _prediction(self, row: Row) -> str:
        assert row.interval95
        return _("predicted {value} (95 %: {range})").format(
            value=quantity(float(row.predicted), row.unit, self._scale),
            range=interval(*row.interval95, self._scale),
        )


class _Category(_Entry):
    def __init__(self, sheet: Section, row: Row) -> None:
        self._choice = Choice({level: level for level in row.probabilities})
        super().__init__(sheet, row, self._choice.widget)
        sheet.on(self._choice.widget, "activated(int)", lambda: self._set(self._value()))

    def _value(self) -> str | None:
        return self._choice.value

    def _put(self, value: Value) -> None:
        self._choice.show(str(value))

    def _prediction(self, row: Row) -> str:
        chance = 100 * row.probabilities[str(row.predicted)]
        return _("predicted {value} ({chance:.0f} %)").format(value=row.predicted, chance=chance)
