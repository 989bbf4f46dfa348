"""Fixtures that every test folder shares."""

import os

import pytest

from real_data import DATA


@pytest.fixture(scope="session")
def data():
    """The folder of real data. A test that needs it skips where it is absent, but never in CI."""
    if not DATA.is_dir():
        reason = f"the real data is not at {DATA}; set SURROGATE_SSM_DATA to its folder"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return DATA
