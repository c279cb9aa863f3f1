"""`pytest --whoheld`. Without that option, this only declares the options and the marker."""

from __future__ import annotations

import argparse
import math

import pytest

DEFAULT_TIMEOUT_S = 60.0
KINDS = (
    *("backlog", "deadlock", "gc_pause", "gil_contention", "gil_stall", "hang", "lock_contention"),
    *("lock_order", "long_wait", "loop_blocked", "oversubscribed", "pool_exhausted", "queue_full"),
    "starved",
)


def _seconds(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"it takes seconds, such as 30 or 2.5, not '{text}'")


def _kinds(text: str) -> list[str]:
    for kind in text.split(","):
        if kind not in (*KINDS, "any"):
            raise argparse.ArgumentTypeError(f"'{kind}' is not one of: any, {', '.join(KINDS)}")
    return text.split(",")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("whoheld", "who waited, for what, and who held it")
    group.addoption(
        "--whoheld",
        action="store_true",
        help="Trace the tests, tell findings by test, and fail those that hang.",
    )
    group.addoption(
        "--whoheld-timeout",
        type=_seconds,
        default=DEFAULT_TIMEOUT_S,
        metavar="SECONDS",
        help="A test's setup, call or teardown has hung after this long. "
        f"The default is {DEFAULT_TIMEOUT_S:g}, and 0 is never.",
    )
    group.addoption(
        "--whoheld-fail-on",
        type=_kinds,
        default=[],
        metavar="KINDS",
        help="Fail the session for findings of these kinds, such as deadlock,lock_order, or any.",
    )
    group.addoption("--whoheld-output", metavar="DIR", help="Keep the traces in this folder.")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    if early_config.known_args_namespace.whoheld:
        from ._pytest_start import prepare

        prepare(early_config)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "whoheld(lock_wait=None, loop_lag=None, timeout=None): with --whoheld, the seconds that "
        "the test may wait for locks in all, may keep an event loop from listening, and may take.",
    )
    if config.option.whoheld:
        from ._pytest_start import begin

        begin(config)
