"""The rig is tested on a toy module."""

import pytest
import slicer

from slicer_rig import desktop
from slicer_rig.user import User

desktop.start()  # before any test imports qt


@pytest.fixture
def toy():
    from slicer_rig import Toy

    slicer.mrmlScene.Clear()
    return Toy


@pytest.fixture
def panel(toy):
    with desktop.running(toy) as panel:
        yield panel


@pytest.fixture
def user(panel):
    return User(panel.parent)
