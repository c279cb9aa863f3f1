"""Calls, timed functions and spans, in a recording that is only part of the program's life."""

import json
import time

import pytest

from support.calls import assert_adds_up
from support.needs import need_python
from support.processes import wait_until
from support.report import matching, only

SETTINGS = {"WHOHELD_CALLS": "1", "WHOHELD_TIME": "__main__:handle"}


def check_figures(whoheld, trace):
    """Returns the rows of the functions."""
    report = whoheld.report(trace)
    listing = json.loads(whoheld("functions", trace, "--json").stdout)
    rows = listing["functions"]
    assert listing["source"] == "calls"
    assert listing["counting"]["call_cost_ns"] > 0
    assert 0.3 < listing["total_ns"] / report["duration_ns"] < 1.1  # start-up is not counted

    handle, step = only(rows, function="handle"), only(rows, function="step")
    assert step["cumulative_corrected_ns"] < step["cumulative_ns"]
    assert step["ncalls"] == pytest.approx(10 * handle["ncalls"], rel=0.15)
    for timer in (only(report["timed"]), only(report["spans"])):
        assert_adds_up(timer)
        assert timer["calls"] == pytest.approx(handle["ncalls"], rel=0.1)
        assert timer["min_ns"] > 1_900_000
        assert timer["total_ns"] == pytest.approx(handle["cumulative_ns"], rel=0.2)
    return rows


@pytest.mark.parametrize("name", ["system", "3.13"])
def test_each_recording_has_only_its_own_calls(whoheld, name):
    environment = {"LD_PRELOAD": whoheld.library, **SETTINGS}
    program = whoheld.programs / "calls/server.py"
    server = whoheld.processes.start(need_python(name), program, env=environment)
    pid = server.wait_for_line("ready")
    for _ in range(2):
        trace = whoheld.new_trace()
        result = whoheld("record", "--pid", pid, "-o", trace, "--duration", 1)
        assert result.status == 0, result.stderr
        assert not matching(check_figures(whoheld, trace), function="warm_up")


def test_a_snapshot_has_them_too(plain_user, default_python):
    flags = ["--flight-recorder", "--calls", "--time", SETTINGS["WHOHELD_TIME"]]
    server = plain_user.start(
        "run", *flags, default_python, plain_user.programs / "calls/server.py"
    )
    server.wait_for_line("ready")

    def snapshot():
        trace = plain_user.new_trace()
        time.sleep(0.5)
        if plain_user("snapshot", "-o", trace).status != 0:
            return None
        report = json.loads(plain_user("report", trace, "--json").stdout)
        return report["duration_ns"] > 1e9 and trace

    check_figures(plain_user, wait_until(snapshot, "a snapshot of some length"))
