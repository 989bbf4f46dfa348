"""Stepping through the module's sequence."""

from __future__ import annotations

import qt
import slicer
from slicer.i18n import tr as _

from SurrogateSSMLib.panel import views
from SurrogateSSMLib.panel.context import PanelContext
from SurrogateSSMLib.panel.section import Button, Section


class Player(Section):
    """Plays the module's sequence while there is one, and hands it to Slicer's own toolbar."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self._handed: str | None = None
        self._slider = self.add_field(
            _("Frame:"), qt.QSlider(qt.Qt.Horizontal), _("Steps through the sequence.")
        )
        self._value = self.add_note("hint")
        self.on(self._slider, "valueChanged(int)", self._select)
        self.add_buttons(
            Button(_("Remove the sequence"), self.logic.clearSequence, _("Shows the mean again."))
        )

    def applies(self) -> bool:
        return self.logic.getBrowser() is not None

    def watched(self) -> list[slicer.vtkMRMLNode | None]:
        return [self.logic.getBrowser()]

    def follow(self) -> None:
        browser = self.logic.getBrowser()
        if (current := browser.GetID() if browser else None) != self._handed:
            self._handed = current
            views.show_browser(browser)

    def refresh(self) -> None:
        browser = self.logic.getBrowser()
        sequence = browser.GetMasterSequenceNode() if browser else None
        if browser and sequence and (model := self.context.model):
            number = max(browser.GetSelectedItemNumber(), 0)
            self._slider.maximum, self._slider.value = browser.GetNumberOfItems() - 1, number
            index = (
                model.label(sequence.GetIndexName()),
                sequence.GetNthIndexValue(number),
                sequence.GetIndexUnit(),
            )
            self._value.say("{} = {} {}".format(*index).strip())

    def _select(self) -> None:
        if browser := self.logic.getBrowser():
            browser.SetSelectedItemNumber(self._slider.value)
