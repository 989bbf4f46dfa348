"""The module's panel on a desktop of stand-ins, and someone to use it."""

import pytest

from slicer_rig import desktop, i18n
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
