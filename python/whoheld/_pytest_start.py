"""Gets pytest the preload, and then its plugins for tracing."""

from __future__ import annotations

import os
import sys
import threading
import traceback

import pytest

from ._installation import NotInstalledError, library
from ._tracer import tracer

# Set for the second start, so that there is no third if the preload does not take.
RESTARTED = "WHOHELD_PYTEST_RESTARTED"

_runner_threads: list[int] | None = None


def _is_pytests_own_process() -> bool:
    """A program that calls pytest.main() must not be run twice."""
    file = pytest.main.__code__.co_filename
    codes = [frame.f_code for frame, _ in traceback.walk_stack(None)]
    mains = [it.co_name for it in codes if it.co_filename == file and it.co_name.endswith("main")]
    return len(mains) == 2 and mains[1].endswith("console_main")


def _restart(config: pytest.Config) -> None:
    try:
        preload = library()
    except NotInstalledError as error:
        raise pytest.UsageError(f"--whoheld: {error}") from None
    with open("/proc/self/cmdline", "rb") as file:
        arguments = file.read().split(b"\0")[:-1]
    capture = config.pluginmanager.getplugin("capturemanager")
    if capture:
        capture.stop_global_capturing()  # gives back the standard descriptors
    sys.stdout.flush()
    sys.stderr.flush()
    earlier = os.environ.get("LD_PRELOAD")
    more = {"LD_PRELOAD": f"{earlier}:{preload}" if earlier else preload, RESTARTED: "1"}
    os.chdir(config.invocation_params.dir)
    os.execve(sys.executable, arguments, {**os.environ, **more})


def prepare(config: pytest.Config) -> None:
    """Before any of the user's code has run, if pytest can load the plugin that early."""
    global _runner_threads
    if not os.environ.pop(RESTARTED, None) and not tracer and _is_pytests_own_process():
        _restart(config)
    # Those of threading are somebody's. What an xdist worker hears its orders with is not.
    known = {thread.native_id for thread in threading.enumerate()}
    _runner_threads = [tid for tid in map(int, os.listdir("/proc/self/task")) if tid not in known]


def begin(config: pytest.Config) -> None:
    if _runner_threads is None:
        prepare(config)
    from ._pytest_summary import Summary
    from ._pytest_tracing import Tracing

    summary = Summary(config)
    config.pluginmanager.register(summary, "whoheld-summary")
    tracing = Tracing(config, summary, _runner_threads or [])
    config.pluginmanager.register(tracing, "whoheld-tracing")
