"""Installs the wheel as a user does."""

from __future__ import annotations

import sys
from pathlib import Path

from support.capture import output_of
from support.whoheld import Whoheld

PIP = ("-m", "pip", "--disable-pip-version-check")


def installed_in(prefix: Path, user: Whoheld) -> Whoheld:
    whoheld = Whoheld(prefix, user.programs, user.processes)
    whoheld.numbers = user.numbers
    whoheld.library = Path(output_of(user, whoheld.binary, "path").strip())
    whoheld.preload = {"LD_PRELOAD": whoheld.library}
    return whoheld


def install(user: Whoheld, wheel: Path, environment: Path) -> Whoheld:
    """Into a new environment, which also sees the system's pip, pytest and IPython."""
    options = ("--without-pip", "--system-site-packages")
    output_of(user, sys.executable, "-m", "venv", *options, environment)
    output_of(user, environment / "bin/python", *PIP, "install", "--no-index", wheel)
    return installed_in(environment, user)


def assert_names_the_culprit(whoheld: Whoheld, python: object) -> None:
    run = whoheld.run(python, "figures/locks.py")
    assert run.report.made_in("lock")["contentions"] == 1
    assert "lock-waiter" in run.stderr
