"""After `--timeout`, the program has time to end, and the report does not wait for it."""

import os
import signal
import time

import pytest

from support.processes import wait_until
from support.report import notices, only


def time_out(whoheld, python):
    """Gives the run once its report is out."""
    trace = whoheld.new_trace()
    program = whoheld.programs / "capture" / "slow_shutdown.py"
    run = whoheld.start("run", "-o", trace, "--timeout", 2, python, program, "saved")
    wait_until(lambda: "MainThread" in run.stderr, "the report")
    return run, trace


def test_a_slow_shutdown_is_waited_for(whoheld, default_python):
    run, trace = time_out(whoheld, default_python)
    time.sleep(2.5)
    (whoheld.directory / "saved").touch()
    result = run.wait()
    assert (result.status, result.stdout) == (124, "saved\n")
    assert "killed" not in notices(whoheld.report(trace))


@pytest.mark.parametrize("patient", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_kill_is_told_and_ctrl_c_brings_it_forward(whoheld, default_python, patient):
    run, trace = time_out(whoheld, default_python)
    if not patient:
        os.killpg(run.pid, signal.SIGINT)
    result = run.wait()
    assert (result.status, result.stdout) == (124, "")
    report = whoheld.report(trace)
    message = only(report["notices"], kind="killed", count=1)["message"]
    assert ("30 s after SIGTERM" in message) == patient
    assert result.stderr.endswith(f"{message}\nwhoheld: the trace is in {trace}\n")
    assert not report["partial"]
