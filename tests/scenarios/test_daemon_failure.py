"""An LTTng daemon dies or runs short: what was written opens, and the next recording works."""

import os
import signal

import pytest

from support.capture import (
    Service,
    container,
    daemon_pid,
    output_of,
    sessions,
    state_of,
    wait_until_recorded,
)
from support.processes import wait_until
from support.report import notices

WARNINGS = {
    "lttng-sessiond": "session daemon is gone",
    "lttng-consumerd": "consumer daemon has died",
}


def kill(user, *names, number=signal.SIGKILL):
    pids = [pid for pid, name in user.processes.descendants() if name in names]
    assert pids
    # All stop before any dies, so that none can tidy up after another.
    for each in (signal.SIGSTOP, number, signal.SIGCONT) if len(pids) > 1 else (number,):
        for pid in pids:
            if state_of(pid) != "Z":
                os.kill(pid, each)
    wait_until(lambda: all(state_of(pid) == "Z" for pid in pids), f"{names} to die")


def start(user, python, command):
    """A service, the whoheld that records it, and the trace, once that has something in it."""
    trace = user.new_trace()
    if command == "run":
        service = Service(user, user.binary, "run", "-o", trace, python)
        recorder = service.process
    else:
        service = Service(user, python, env=user.preload)
        recorder = user.start("record", "-o", trace, "--pid", service.pid)
    wait_until_recorded(trace, "ledger_lock")
    return service, recorder, trace


def assert_opens(user, trace, service):
    report = user.report(trace, lossless=False)
    assert report["partial"]
    assert [process["pid"] for process in report["processes"]] == [service.pid]
    assert report.thread_names() == {"MainThread", *service.threads}
    return report


def assert_records(user, python):
    run = user.run_command(python, "-c", "pass")
    assert (run.report["notices"], run.report.thread_names()) == ([], {"MainThread"})
    return run


@pytest.mark.parametrize("command", ["run", "record"])
@pytest.mark.parametrize("daemon", WARNINGS)
def test_a_daemon_is_killed_in_mid_recording(plain_user, default_python, command, daemon):
    service, recorder, trace = start(plain_user, default_python, command)
    kill(plain_user, daemon)
    wait_until(lambda: WARNINGS[daemon] in recorder.stderr, "a warning")
    result = service.finish()
    assert (result.status, result.stdout.splitlines()[-1]) == (0, "finished")
    said = recorder.wait()
    assert "worker-a" in said.stdout + said.stderr
    assert "cut_off" in notices(assert_opens(plain_user, trace, service))
    assert_records(plain_user, default_python)


def test_whoheld_and_both_daemons_are_killed(plain_user, default_python):
    service, _, trace = start(plain_user, default_python, "run")
    os.kill(service.pid, signal.SIGSTOP)
    kill(plain_user, "whoheld", *WARNINGS)
    assert not next(trace.glob("ctf/ust/pid/*/metadata")).stat().st_size
    assert "unfinished" in notices(assert_opens(plain_user, trace, service))
    assert_records(plain_user, default_python)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_doctor_replaces_a_daemon_without_a_consumer(plain_user, default_python, number):
    assert_records(plain_user, default_python)
    broken = daemon_pid(plain_user)
    kill(plain_user, "lttng-consumerd", number=number)
    wait_until(lambda: not any(plain_user.directory.glob(".lttng/*64/error")), "LTTng to notice")
    result = plain_user("doctor")
    assert result.status == 0, result.stdout
    assert "replaced an LTTng session daemon that has lost its consumer" in result.stdout
    assert daemon_pid(plain_user) != broken
    assert "replaced" not in assert_records(plain_user, default_python).stderr


def test_a_broken_daemon_with_anothers_session_is_left_alone(plain_user, default_python):
    service = Service(plain_user, default_python, env=plain_user.preload)
    assert_records(plain_user, default_python)
    broken = daemon_pid(plain_user)
    output_of(plain_user, "lttng", "create", "theirs", "--no-output")
    kill(plain_user, "lttng-consumerd")
    wait_until(lambda: not any(plain_user.directory.glob(".lttng/*64/error")), "LTTng to notice")

    refusal = plain_user("record", "--pid", service.pid)
    assert refusal.status == 1
    assert f"the session 'theirs' is on it. End it with 'kill {broken}'" in refusal.stderr
    assert (daemon_pid(plain_user), sessions(plain_user)) == (broken, ["theirs"])


def test_roots_daemon_is_replaced_too(whoheld, default_python):
    script = """
        "$0" run true 2>/dev/null
        kill -KILL $(grep -l lttng-consumerd /proc/[0-9]*/comm | cut -d / -f 3)
        while test -e /run/lttng/ustconsumerd64/error; do sleep 0.01; done
        "$0" run "$1" -c pass
    """
    command = [*container("64m"), "sh", "-c", script, whoheld.binary, default_python]
    result = whoheld.processes.run(*command, env={"TMPDIR": whoheld.directory})
    assert result.status == 0
    assert "replaced an LTTng session daemon" in result.stderr
    assert "MainThread" in result.stderr


def test_more_processes_than_the_daemon_has_descriptors_for(plain_user, default_python):
    limit = 100 + 40 * os.cpu_count()
    limited = ["prlimit", f"--nofile={limit}", plain_user.binary]
    assert f"may open {limit} file descriptors" in output_of(plain_user, *limited, "doctor")

    trace = plain_user.new_trace()
    program = plain_user.programs / "capture" / "crowd.py"
    assert "finished" in output_of(
        plain_user, *limited, "run", "-o", trace, default_python, program, 60
    )
    report = plain_user.report(trace, lossless=False)
    assert report["partial"]
    assert 0 < len(report["processes"]) < 61
    assert any("ulimit -Hn" in notice["message"] for notice in report["notices"])
    assert_records(plain_user, default_python)

    def consumers():
        return [name for _, name in plain_user.processes.descendants() if name == "lttng-consumerd"]

    wait_until(lambda: len(consumers()) == 1, "the old consumer to go")
