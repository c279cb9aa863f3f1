"""A process, its parent and the LTTng daemon may each have a monotonic clock of its own."""

import os
import time

import pytest

from support.capture import Service
from support.needs import need
from support.report import MS, matching


def shifted(whoheld, seconds):
    """The words to put before a command."""
    as_user = ["--map-current-user"] if whoheld.processes.options or os.geteuid() else []
    words = ["unshare", *as_user, "--time", f"--monotonic={seconds}", "--fork"]
    works = whoheld.processes.run(*words, "true").status == 0
    need(works, "A time namespace", "use Linux 5.6 or later, with user namespaces allowed")
    return words


def waits(report):
    return sorted(lock["contentions"] for lock in matching(report["locks"], name="lock"))


@pytest.mark.parametrize("seconds", [100_000, 2, -20])
def test_child_in_a_time_namespace(whoheld, default_python, seconds):
    command = [default_python, whoheld.programs / "trees/other_clock.py"]
    began = time.monotonic_ns()
    report = whoheld.run_command(*command, *shifted(whoheld, seconds), *command).report
    assert not report["notices"]
    assert waits(report) == [1, 2]
    parent, child = report["processes"]
    assert parent["start_ns"] + 150 * MS <= child["start_ns"]
    assert child["end_ns"] + 150 * MS <= parent["end_ns"] <= time.monotonic_ns() - began


def test_daemon_in_a_time_namespace(whoheld, plain_user, default_python):
    """The first run starts the daemon in its namespace, and the second finds it there."""
    # As root, this is on the system's daemon, which gives buffers to every user's processes.
    other = Service(whoheld, whoheld.binary, "run", "-o", whoheld.new_trace(), default_python)
    command = [default_python, plain_user.programs / "trees/other_clock.py"]
    traces = [plain_user.new_trace(), plain_user.new_trace()]
    began = time.monotonic_ns()
    for trace, before in zip(traces, (shifted(plain_user, 100_000), [])):
        result = plain_user.processes.run(*before, plain_user.binary, "run", "-o", trace, *command)
        assert result.status == 0, result.stderr
    other.finish()
    report = plain_user.report(*traces)
    assert not report["notices"]
    assert waits(report) == [1, 1]
    inside, outside = report["processes"]
    assert inside["end_ns"] <= outside["start_ns"] <= time.monotonic_ns() - began
