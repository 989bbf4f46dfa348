"""Handing a study's cases to an executor, a few at a time."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    wait,
)
from contextlib import ExitStack

from surrogate_ssm.diagnostics import Diagnostic
from surrogate_ssm.errors import InputError
from surrogate_ssm.processes import Processes
from surrogate_ssm.workflows.studying.case import Record
from surrogate_ssm.workflows.studying.work import Task, carry_out

_IN_FLIGHT = 128  # for an executor whose size is not known


def carried_out(
    tasks: Iterable[Task], jobs: int | None, executor: Executor | None
) -> Generator[Task, None, None]:
    """Yield each task once its record is written, whether by its worker or for one that died.

    With neither ``jobs`` nor an ``executor`` the work is done here. If an executor breaks for good,
    as a process pool does when one worker dies, processes of our own do the rest.
    """
    if not (jobs or executor):
        for task in tasks:
            carry_out(task)
            yield task
        return
    waiting = deque(tasks)
    if executor:
        yield from _by(executor, waiting, jobs or _IN_FLIGHT, mends_itself=False)
    if waiting:
        with Processes() as processes:
            yield from _by(processes, waiting, jobs or 1, mends_itself=True)


def _by(executor: Executor, waiting: deque[Task], most: int, mends_itself: bool) -> Iterator[Task]:
    """Take the ``waiting`` tasks. Those that a broken executor has lost are put back."""
    running: dict[Future[None], Task] = {}
    broken = False
    with ExitStack() as stack:
        stack.callback(lambda: [each.cancel() for each in running])
        while running or (waiting and not broken):
            try:
                while waiting and len(running) < most and not broken:
                    future = executor.submit(carry_out, waiting[0])
                    running[future] = waiting.popleft()
            except BrokenExecutor:
                broken = True
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                task = running.pop(future)
                error = CancelledError() if future.cancelled() else future.exception()
                if isinstance(error, BrokenExecutor) and not mends_itself:
                    broken = True
                    waiting.append(task)
                    continue
                if error and not task.is_done(Record.read(task.home)):  # it may have died after
                    task.fail(_of_worker(error))
                yield task


def _of_worker(error: BaseException) -> InputError:
    """`carry_out` lets nothing through, so it is the worker or its record that has failed."""
    if isinstance(error, InputError):
        return error
    return InputError(
        Diagnostic(
            "worker_died",
            f"The process that worked on it was lost ({type(error).__name__}). It may have run "
            "out of memory, or crashed on a damaged file. The next run tries it again.",
        )
    )
