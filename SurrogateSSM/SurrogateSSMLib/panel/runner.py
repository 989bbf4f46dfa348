"""One job at a time in a child process, with its progress and a button to cancel it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import qt
from slicer.i18n import tr as _

from surrogate_ssm.errors import InputError
from SurrogateSSMLib.jobs.job import Job
from SurrogateSSMLib.panel import dialogs
from SurrogateSSMLib.panel.widgets import Note, tip

T = TypeVar("T")

_PROGRESS = re.compile(r"^(.+): (\d+)/(\d+)\r?\n", re.MULTILINE)


@dataclass
class _Running:
    job: Job[Any]
    process: qt.QProcess
    done: Callable[[Any], object]
    refused: Callable[[], object]
    errors: bytes = b""


class Runner:
    """Runs one job at a time in a child, and calls ``changed`` when it starts or ends."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._running: _Running | None = None
        self.widget, self._stage, self._bar = qt.QWidget(), Note(), qt.QProgressBar()
        self._bar.objectName = "Progress"
        cancel = qt.QPushButton(_("Cancel"))
        cancel.toolTip = tip(_("Stops the work, and leaves the scene as it was."))
        self._bar.toolTip = tip(_("How far the work has come. Slicer stays usable meanwhile."))
        cancel.connect("clicked()", self.cancel)
        grid = qt.QGridLayout(self.widget)
        grid.addWidget(self._stage.widget, 0, 0, 1, 2)
        grid.addWidget(self._bar, 1, 0)
        grid.addWidget(cancel, 1, 1)
        self.widget.visible = False

    def missing(self) -> str:
        """Why no job can start now, if none can."""
        return _("Wait for the work in progress, or cancel it.") if self._running else ""

    def start(
        self,
        title: str,
        job: Job[T],
        done: Callable[[T], object],
        refused: Callable[[], object] = lambda: None,
    ) -> None:
        """Start a job. ``done`` gets its result once that is in the scene.

        If the job refuses its input, ``refused`` is called before the user is told why.
        """
        program, *arguments = job.command
        process = qt.QProcess(self.widget)
        self._running = _Running(job, process, done, refused)
        process.connect("readyReadStandardError()", self._listen)
        process.connect("finished(int,QProcess::ExitStatus)", self._finish)
        process.connect("errorOccurred(QProcess::ProcessError)", self._fail)
        self._show(title, 0, 0)
        self._changed()
        process.start(program, arguments)

    def cancel(self) -> None:
        """End the running job, and leave the scene as it was."""
        if running := self._end():
            running.job.folder.discard()
            running.process.kill()
            running.process.waitForFinished(1000)

    def _listen(self) -> None:
        if running := self._running:
            running.errors += running.process.readAllStandardError().data()
            if reports := _PROGRESS.findall(_text(running.errors)):
                stage, done, total = reports[-1]
                self._show(stage, int(done), int(total))

    def _finish(self, status: int, ending: int) -> None:
        self._listen()
        if running := self._end():
            output = _text(running.process.readAllStandardOutput().data())
            errors = _PROGRESS.sub("", _text(running.errors))
            status = status or int(ending == qt.QProcess.CrashExit)
            with dialogs.reporting():
                try:
                    running.done(running.job.finish(status, output, errors))
                except InputError:
                    running.refused()
                    raise

    def _fail(self, error: int) -> None:
        """Report a child that cannot start. After any other error the process still finishes."""
        if error == qt.QProcess.FailedToStart and (running := self._end()):
            running.job.folder.discard()
            dialogs.error(_("Cannot start {program}.").format(program=running.job.command[0]))

    def _end(self) -> _Running | None:
        running, self._running = self._running, None
        if running:
            running.process.deleteLater()
            self.widget.visible = False
            self._changed()
        return running

    def _show(self, stage: str, done: int, total: int) -> None:
        """Show progress. With no total the bar only shows that work goes on."""
        self._stage.say(stage)
        self._bar.maximum = total if total > 1 else 0
        self._bar.value = done
        self.widget.visible = True


def _text(output: bytes) -> str:
    return output.decode(errors="replace")
