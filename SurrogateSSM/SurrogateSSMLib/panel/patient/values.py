"""A row for each surrogate: a field that is empty until its value is known, and the prediction."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial

import ctk
import qt
from slicer.i18n import tr as _

from surrogate_ssm.model.values import Value, error_of
from surrogate_ssm.shape_model import ShapeModel
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.section import Button, Section
from SurrogateSSMLib.panel.widgets import Choice, Note, assign, set_visible, side_by_side, tip
from SurrogateSSMLib.panel.wording import interval, quantity
from SurrogateSSMLib.scene.patient.following import is_finished
from SurrogateSSMLib.scene.patient.rows import Row, Scale, suffix
from SurrogateSSMLib.scene.vocabulary import for_slicer

_DEMOGRAPHICS = ("sex|gender", "age(.?(y|years))?", "((body.?)?height|stature)(.?[cm]?m)?")
_FIELD_LINES = 5  # its width, in heights of a line

Setter = Callable[[Value | None], None]


def demographics(rows: Mapping[str, Row]) -> list[str]:
    """The names of the model's sex, age and height, in that order, as far as it has them."""
    return [name for each in _DEMOGRAPHICS for name in rows if re.fullmatch(each, name.casefold())]


class _Values(Section, ABC):
    """Rows for some of the surrogates. Over a result, a change shows the shape that is expected."""

    def __init__(self, context: PanelContext, title: str = "") -> None:
        super().__init__(context, title)
        self._holder = side_by_side()
        self._sheet: Section | None = None
        self._entries: dict[str, _Entry] = {}
        self.add_row(self._holder)

    def adopt(self, model: ShapeModel | None) -> None:
        if self._sheet:
            self._sheet.widget.visible = False
            self._sheet.widget.deleteLater()
        self._sheet, self._entries = None, {}

    def refresh(self) -> None:
        rows = self.logic.getRows()
        if self._sheet is None:
            self._sheet = sheet = Section(self.context)
            sheet.form.setVerticalSpacing(0)
            self._holder.layout().addWidget(sheet.widget)
            for name in self._names(rows):
                row, enter = rows[name], partial(self._set, name)
                self._entries[name] = (
                    _Number(sheet, row, row.scale, enter)
                    if row.scale
                    else _Category(sheet, row, enter)
                )
        for name, entry in self._entries.items():
            entry.show(rows[name])

    @abstractmethod
    def _names(self, rows: Mapping[str, Row]) -> list[str]: ...

    def _set(self, name: str, value: Value | None) -> None:
        self.logic.setValue(name, value)
        if self.logic.getResult() and not self.logic.getFitInputs().showPreview:
            self.logic.showMean()


class Demographics(_Values):
    """Sex, age and height, and what holds for all known values together."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self._expected = self.add_check(
            _("Show the shape expected from the values"),
            lambda: self.logic.showMean() if self._expected.checked else self.logic.showFit(),
            _("Lays the model's prediction over the fitted bone. It follows the values you enter."),
        )
        self._warnings = self.add_note("warning")

    def refresh(self) -> None:
        super().refresh()
        set_visible(self._expected, self.logic.getResult() is not None)
        self._expected.checked = self.logic.getShown().mean
        self._warnings.say(*for_slicer(self.logic.getDistribution().warnings))

    def _names(self, rows: Mapping[str, Row]) -> list[str]:
        return demographics(rows)


class MoreValues(_Values):
    """The other variables, and then the measurements."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        help = _("The share of the population's variability that the known values leave.")
        self._share = self.add_field(_("Remaining variability:"), qt.QProgressBar(), help)
        self._empty = self.add_note("hint")
        help = _("Makes every value unknown, also sex, age and height.")
        self.add_buttons(
            Button(
                _("Forget all values"), self.logic.forgetValues, help, self._none_known, "forget"
            )
        )

    def refresh(self) -> None:
        super().refresh()
        advice = _("On the Model tab, define a measurement or build the model with a table.")
        self._empty.say("" if self.logic.getRows() else advice)
        self._share.value = percent = round(
            100 * self.logic.getDistribution().remaining_variability
        )
        self._share.format = f"{percent} %"

    def _names(self, rows: Mapping[str, Row]) -> list[str]:
        measurements = [name for name in self.logic.getNames("measurements") if name in rows]
        others = [name for name in rows if name not in measurements]
        return [name for name in (*others, *measurements) if name not in demographics(rows)]

    def _none_known(self) -> str:
        return "" if self.logic.getDistribution().given else _("No value is known yet.")


class _Entry(ABC):
    def __init__(self, sheet: Section, row: Row, editor: qt.QWidget) -> None:
        unit = suffix(row.unit).strip()
        sheet.add_field(f"{row.label} ({unit}):" if unit else f"{row.label}:", editor, _help(row))
        editor.objectName = row.name
        self._note = Note("hint")
        sheet.add_row(self._note.widget)
        self._note.widget.alignment = qt.Qt.AlignRight | qt.Qt.AlignTop
        self._note.widget.setContentsMargins(0, 0, 0, 5)  # nearer to its own row than to the next
        self._note.widget.wordWrap = False  # a row that grew would move the slider in use

    def show(self, row: Row) -> None:
        self._put(row)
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

    @abstractmethod
    def _put(self, row: Row) -> None: ...

    @abstractmethod
    def _prediction(self, row: Row) -> str: ...


class _Number(_Entry):
    """A field for text, which unlike a spin box can be empty, and a slider."""

    def __init__(self, sheet: Section, row: Row, scale: Scale, enter: Setter) -> None:
        self._scale, self._enter = scale, enter
        self._field = field = qt.QLineEdit()
        field.placeholderText, field.toolTip = _("unknown"), tip(_help(row))
        field.setFixedWidth(_FIELD_LINES * field.fontMetrics().height())
        self._slider = slider = ctk.ctkSliderWidget()
        slider.spinBoxVisible, slider.decimals = False, scale.decimals
        slider.maximum, slider.minimum = scale.maximum, scale.minimum
        slider.singleStep, slider.pageStep = scale.step, 10 * scale.step
        seen = interval(scale.low, scale.high, scale, row.unit)
        slider.toolTip = tip(_("In the model's population: {range}").format(range=seen))
        super().__init__(sheet, row, side_by_side(field, slider))
        sheet.on(slider, "valueChanged(double)", self._slide)
        sheet.on(field, "editingFinished()", self._take_typed)

    def _slide(self) -> None:
        self._field.modified = False
        self._enter(round(self._slider.value, self._scale.decimals))

    def _take_typed(self) -> None:
        if self._field.modified:
            self._field.modified = False
            self._enter(self._field.text.strip() or None)

    def _put(self, row: Row) -> None:
        self._slider.value = float(row.predicted if row.value is None else row.value)
        if not self._field.modified:
            assign(self._field, text="" if row.value is None else f"{float(row.value):g}")

    def _prediction(self, row: Row) -> str:
        assert row.interval95
        return _("predicted {value} (95 %: {range})").format(
            value=quantity(float(row.predicted), row.unit, self._scale),
            range=interval(*row.interval95, self._scale),
        )


class _Category(_Entry):
    def __init__(self, sheet: Section, row: Row, enter: Setter) -> None:
        self._choice = Choice({None: _("unknown")} | {x: x for x in row.probabilities})
        super().__init__(sheet, row, self._choice.widget)
        sheet.on(self._choice.widget, "activated(int)", lambda: enter(self._choice.value))

    def _put(self, row: Row) -> None:
        self._choice.show(None if row.value is None else str(row.value))

    def _prediction(self, row: Row) -> str:
        chance = 100 * row.probabilities[str(row.predicted)]
        return _("predicted {value} ({chance:.0f} %)").format(value=row.predicted, chance=chance)


def _help(row: Row) -> str:
    advice = _("Optional. Enter it only if you know it. In scripts it is called {name}.")
    return f"{row.description}{'. ' if row.description else ''}{advice.format(name=row.name)}"
