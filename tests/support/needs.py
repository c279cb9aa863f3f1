"""What a test does when something that it needs is not installed."""

import os

import pytest

from support import interpreters


def need(present: object, what: str, fix: str) -> None:
    """Skips the test, except in CI, where nothing may be missing."""
    if not present:
        reason = f"{what} is missing: {fix}"
        if os.environ.get("CI") == "true":
            pytest.fail(reason)
        pytest.skip(reason)


def need_python(name: str) -> interpreters.Python:
    python = interpreters.find(name)
    need(
        python, f"Python {name}", "install it with pyenv, or install micromamba and run ./dev test"
    )
    assert python
    return python
