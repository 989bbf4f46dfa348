"""A module with one of each widget, on which the rig itself is tested."""

import sys

import ctk
import qt
import slicer
from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)


class Toy(ScriptedLoadableModule):
    pass


class ToyWidget(ScriptedLoadableModuleWidget):
    def setup(self):
        super().setup()
        self.events = []
        self._add_inputs(self._section(_("Inputs")))
        self._add_results(self._section(_("Results")))
        self.layout.addStretch(1)

    def enter(self):
        self.events.append("enter")

    def exit(self):
        self.events.append("exit")

    def cleanup(self):
        self.events.append("cleanup")

    def _section(self, title):
        section = ctk.ctkCollapsibleGroupBox()
        section.title = title
        section.collapsed = True
        self.layout.addWidget(section)
        return qt.QFormLayout(section)

    def _add_inputs(self, form):
        self.volume, self.shapes = slicer.qMRMLNodeComboBox(), slicer.qMRMLCheckableNodeComboBox()
        self.volume.nodeTypes = ["vtkMRMLScalarVolumeNode"]
        self.shapes.nodeTypes = ["vtkMRMLModelNode"]
        for widget in (self.volume, self.shapes):
            widget.setMRMLScene(slicer.mrmlScene)
        self.path, self.name, self.side = ctk.ctkPathLineEdit(), qt.QLineEdit(), qt.QComboBox()
        self.side.addItems([_("Left"), _("Right")])
        for label in ("Volume", "Shapes", "Path", "Name", "Side"):
            form.addRow(_(f"{label}:"), getattr(self, label.lower()))

        group = ctk.ctkCollapsibleGroupBox()
        group.title = _("Advanced")
        form.addRow(group)
        grid = qt.QGridLayout(group)
        self.known, self.age = qt.QCheckBox(_("Age")), ctk.ctkSliderWidget()
        self.age.suffix = " y"
        self.mode, self.count = qt.QSlider(qt.Qt.Horizontal), qt.QSpinBox()
        rows = [self.known, self.age], [qt.QLabel(_("Mode")), self.mode, self.count]
        for row, widgets in enumerate(rows):
            for column, widget in enumerate(widgets):
                grid.addWidget(widget, row, column)
        group.collapsed = True
        form.addRow(qt.QPushButton(_("Reset")))

    def _add_results(self, form):
        self.table = qt.QTableWidget(2, 2)
        self.table.setHorizontalHeaderLabels([_("Shape"), _("Note")])
        self.table.horizontalHeader().setSectionResizeMode(qt.QHeaderView.Stretch)
        self.table.selectionBehavior = qt.QAbstractItemView.SelectRows
        for row, name in enumerate("ab"):
            item = qt.QTableWidgetItem(name)
            item.setFlags(item.flags() & ~qt.Qt.ItemIsEditable | qt.Qt.ItemIsUserCheckable)
            item.setCheckState(qt.Qt.Checked)
            self.table.setItem(row, 0, item)
            self.table.setItem(row, 1, qt.QTableWidgetItem())
        form.addRow(_("Quality:"), self.table)

        self.button, self.status = qt.QPushButton(_("&Run...")), qt.QLabel("Forgotten")
        self.button.connect("clicked()", self._run)
        tabs = qt.QTabWidget()
        tabs.addTab(self.status, _("Status"))
        tabs.addTab(self.button, _("Work"))
        form.addRow(tabs)
        form.addRow(qt.QPushButton(_("Reset")))

    def _run(self):
        self.process = qt.QProcess()
        self.process.connect("finished(int,QProcess::ExitStatus)", self._finished)
        self.process.start(sys.executable, ["-c", "print('done')"])

    def _finished(self, code, status):
        self.events.append((code, status, self.process.readAllStandardOutput().data().strip()))


class ToyFileReader:
    def __init__(self, parent):
        self.parent = parent

    def fileType(self):
        return "ToyFile"

    def extensions(self):
        return ["Toys (*.toy)"]

    def load(self, properties):
        node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTextNode", properties["fileName"])
        self.parent.loadedNodes = [node.GetID()]
        return True


class ToyTest(ScriptedLoadableModuleTest):
    def test_the_panel_is_found(self):
        self.delayDisplay("Starting")
        slicer.modules.toy.widgetRepresentation().self().events.append("tested")
