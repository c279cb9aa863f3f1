"""These tests are not among the scenarios: ./dev test-wheel makes the wheel and runs them."""

from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def wheel(pytestconfig):
    (wheel,) = Path(pytestconfig.getoption("build")).resolve().glob("whoheld-*.whl")
    return wheel
