"""The module's panel on a desktop of stand-ins, and someone to use it."""

import pickle
from dataclasses import replace
from functools import partial

import pytest

from slicer_rig import desktop, i18n
from slicer_rig.nodes import volume_node
from slicer_rig.user import User

desktop.start()  # before any test imports qt


@pytest.fixture
def panel(scene):
    """`SurrogateSSMWidget`, set up and entered as Slicer does it, and cleaned up afterwards."""
    import SurrogateSSM

    with desktop.running(SurrogateSSM) as panel:
        yield panel


@pytest.fixture
def user(panel):
    return User(panel.parent)


@pytest.fixture
def marked():
    """Translations are marked, for `user.untranslated()`. Ask for it before `user` or `panel`."""
    with i18n.marking():
        yield


@pytest.fixture
def opened(panel, user, small_femur_model):
    """The panel's logic, with a model of twelve femurs in the scene."""
    panel.logic.setModel(small_femur_model)
    user.wait()
    return panel.logic


@pytest.fixture
def scanned(opened, user, scans):
    """The Patient tab, with a left femur's CT chosen. Returns that femur, and the tab's user."""
    femur, image = scans["left"]
    step = user.within("Patient")
    step.choose("Image", volume_node(image))
    return femur, step


@pytest.fixture
def _no_child(monkeypatch):
    """Jobs run at once in this process, which saves its start. All still goes through a pickle."""
    from SurrogateSSMLib.panel.runner import Runner

    def passed(value):
        return pickle.loads(pickle.dumps(value))

    def start(_runner, _title, job, done, _refused=None):
        request = partial(lambda progress: passed(passed(job.request)(progress=progress)))
        done(replace(job, request=request).run_here())

    monkeypatch.setattr(Runner, "start", start)
