"""Work that waits long for a peer, or for ever for nobody, and programs that only seem to."""

import pytest

from support.findings import first_finding, names, on, tags
from support.interpreters import SUPPORTED
from support.needs import need_python
from support.report import only

SLOW = "findings/long_waits.py"
FORSAKEN = "findings/forsaken.py"


def rarely(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def stopped(whoheld, python, *arguments, after=2.5):
    return whoheld.run(python, FORSAKEN, *arguments, flags=["--timeout", after], status=None)


def waits_of(report):
    return report.findings("long_wait") + report.findings("hang")


@pytest.mark.parametrize(
    ("name", "victims"),
    [
        ("jobs", {"job_a", "job_b"}),
        ("requests", {"handler"}),
        rarely("unix_socket", {"job_a", "job_b"}),
        rarely("script_with_timeout", {"MainThread"}),
        rarely("tasks", {"worker"}),
    ],
)
def test_a_slow_peer_is_named(whoheld, default_python, name, victims):
    run = whoheld.run(default_python, SLOW, name)
    finding = first_finding(run.report, "long_wait")
    address = run.stdout.split()[1]
    assert names(finding["victims"]) == victims
    assert "VICTIM" in tags(finding["victims"][0]["stack"])
    assert f"for an answer from {address} " in finding["summary"]
    assert "its inside cannot be seen" in finding["summary"]
    assert finding["explanation"]["roots"][0]["doing"] == f"reading from {address}"


@pytest.mark.slow
def test_a_slow_result_is_followed_to_its_worker(whoheld, default_python):
    finding = first_finding(whoheld.run(default_python, SLOW, "results").report, "long_wait")
    assert names(finding["victims"]) == {"handler"}
    assert "CULPRIT" in tags(finding["culprits"][0]["stack"])


@pytest.mark.parametrize(
    "arguments",
    [
        "subscriber",
        rarely("jobs fixed"),
        rarely("quick_round_trips"),
        rarely("long_poll_in_background"),
        rarely("keep_alive"),
    ],
)
def test_idling_on_a_socket_is_no_long_wait(whoheld, default_python, arguments):
    assert waits_of(whoheld.run(default_python, SLOW, *arguments.split()).report) == []


def check_hang(report, words):
    finding = first_finding(report, "hang")
    stuck = only([party for party in finding["culprits"] if party["thread"] == "stuck_0"])
    assert "CULPRIT" in tags(stuck["stack"])
    assert finding["explanation"]["roots"][0]["chain"][-1]["thread"] == "stuck_0"
    assert words in finding["summary"]


@pytest.mark.parametrize("version", on(SUPPORTED, "at_exit"))
def test_an_exit_that_waits_for_nobody(whoheld, version):
    check_hang(stopped(whoheld, need_python(version), "at_exit").report, ", at exit, waits")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("closed_under_select", "has been closed, the socket for 127.0.0.1:"),
        rarely("closed_under_accept", "has been closed"),
        rarely("at_exit_beside_a_daemon", "probably"),
        rarely("no_end_marker", "ended by producer at forsaken.py:"),
        rarely("never_ready", "loader might have ended the wait"),
        rarely("dispatcher_died", "ended by dispatcher at forsaken.py:"),
    ],
)
def test_a_wait_that_nobody_will_end(whoheld, default_python, name, words):
    check_hang(stopped(whoheld, default_python, name).report, words)


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        "at_exit fixed",
        "closed_under_select fixed",
        "idle_service",
        "waits_for_a_signal",
        "timer_is_due",
    ],
)
def test_idling_is_no_hang(whoheld, default_python, arguments):
    assert waits_of(stopped(whoheld, default_python, *arguments.split()).report) == []
