"""Calls, timed functions and spans, in a recording that is only part of the program's life."""

import json
import os
import signal

import pytest

from support.calls import assert_adds_up
from support.capture import flight_stores, wait_until_recorded
from support.needs import need_python
from support.report import assert_within, matching, only

SETTINGS = {"WHOHELD_CALLS": "1", "WHOHELD_TIME": "__main__:handle"}
REQUESTS = 100


def measured(server, batch):
    return [int(word) for word in server.wait_for_line(f"batch {batch}:").split()]


def check_figures(whoheld, trace, batches):
    """Returns the rows of the functions."""
    report = whoheld.report(trace)
    listing = json.loads(whoheld("functions", trace, "--json").stdout)
    rows, calls = listing["functions"], REQUESTS * len(batches)
    assert listing["source"] == "calls"
    assert listing["counting"]["call_cost_ns"] > 0

    handle, step = only(rows, function="handle"), only(rows, function="step")
    warm_ups = len(matching(rows, function="warm_up"))
    assert (handle["ncalls"], step["ncalls"]) == (calls, 10 * calls + warm_ups)
    assert step["cumulative_corrected_ns"] < step["cumulative_ns"]
    bounds = [sum(bound) for bound in zip(*batches)]
    assert_within(handle["cumulative_ns"], bounds)
    for timer in (only(report["timed"]), only(report["spans"])):
        assert_adds_up(timer)
        assert timer["calls"] == calls
        assert timer["min_ns"] > 1_900_000
        assert_within(timer["total_ns"], bounds)
    return rows


@pytest.mark.parametrize("name", ["system", "3.13"])
def test_each_recording_has_only_its_own_calls(whoheld, name):
    environment = {"LD_PRELOAD": whoheld.library, **SETTINGS}
    program = whoheld.programs / "calls/server.py"
    server = whoheld.processes.start(need_python(name), program, REQUESTS, env=environment)
    server.wait_for_line("ready")
    for batch in (1, 2):
        trace = whoheld.new_trace()
        recorder = whoheld.start("record", "--pid", server.pid, "-o", trace)
        wait_until_recorded(trace, "MainThread")
        os.kill(server.pid, signal.SIGUSR1)
        truth = measured(server, batch)
        wait_until_recorded(trace, f"after-{batch}")
        os.kill(recorder.pid, signal.SIGINT)
        assert recorder.wait().status == 0, recorder.stderr
        assert not matching(check_figures(whoheld, trace, [truth]), function="warm_up")


def test_a_snapshot_has_them_too(plain_user, default_python):
    flags = ["--flight-recorder", "--calls", "--time", SETTINGS["WHOHELD_TIME"]]
    program = plain_user.programs / "calls/server.py"
    server = plain_user.start("run", *flags, default_python, program, REQUESTS)
    os.kill(int(server.wait_for_line("ready")), signal.SIGUSR1)
    batches, trace = [measured(server, batch) for batch in (0, 1)], plain_user.new_trace()
    wait_until_recorded(flight_stores(server.pid)[0], "after-1")
    assert plain_user("snapshot", "-o", trace).status == 0
    check_figures(plain_user, trace, batches)
