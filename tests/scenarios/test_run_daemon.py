"""`whoheld run` and the LTTng daemon: starting it, sharing it, and outliving it."""

import fcntl
import os
import shutil
import signal
import socket
import time
from pathlib import Path

import pytest

from support.capture import Service, daemon_pid, sessions, state_of, wait_until_recorded
from support.processes import wait_until


def start_service(user, python, *flags, **options):
    trace = user.new_trace()
    return Service(user, user.binary, "run", "-o", trace, *flags, python, **options), trace


def test_the_daemon_it_starts_holds_nothing_of_the_users(plain_user, default_python):
    run = plain_user.run_command(default_python, "-c", "pass", env=plain_user.preload)
    assert run.report.thread("MainThread")
    daemon = Path("/proc", str(daemon_pid(plain_user)))
    assert {os.readlink(daemon / "fd" / fd) for fd in "012"} == {"/dev/null"}
    assert os.readlink(daemon / "cwd") == "/"
    assert os.getsid(int(daemon.name)) == int(daemon.name)
    assert "libwhoheld.so" not in (daemon / "maps").read_text()
    assert sessions(plain_user) == []


def test_first_runs_at_once_share_one_daemon(plain_user, default_python):
    traces = [plain_user.new_trace() for _ in range(3)]
    runs = [plain_user.start("run", "-o", trace, default_python, "-c", "pass") for trace in traces]
    assert [run.wait().status for run in runs] == [0] * 3
    assert [len(plain_user.report(trace)["processes"]) for trace in traces] == [1] * 3


def test_a_recording_waits_for_its_turn_to_start_but_not_for_ever(plain_user, default_python):
    plain_user("run", "true")
    turn = os.open(plain_user.directory / ".lttng", os.O_RDONLY)
    fcntl.flock(turn, fcntl.LOCK_EX)
    asked = time.monotonic()
    run = plain_user.run_command(default_python, "-c", "import time; print(time.monotonic())")
    os.close(turn)
    assert float(run.stdout) >= asked + 3
    assert run.report.thread("MainThread")


@pytest.mark.parametrize("home", [None, "/nonexistent", "/usr", "relative", "long"])
def test_a_home_that_lttng_cannot_use(plain_user, default_python, home):
    if home == "long":
        home = plain_user.directory / ("x" * 100)
        plain_user.processes.run("mkdir", home)
    run = plain_user.run_command(
        default_python, "-c", "pass", env={"HOME": home, "LTTNG_HOME": None}
    )
    assert run.report.thread("MainThread")


def test_a_home_whose_broken_daemon_must_stay(plain_user, default_python):
    plain_user("run", "true")
    plain_user.processes.run("lttng", "create", "theirs", "--no-output")
    consumers = (pid for pid, name in plain_user.processes.descendants() if "consumerd" in name)
    os.kill(next(consumers), signal.SIGKILL)
    wait_until(lambda: not any(plain_user.directory.glob(".lttng/*64/error")), "LTTng to notice")
    run = plain_user.run_command(default_python, "-c", "pass")
    assert run.report.thread("MainThread")
    assert "leaves it alone" in run.stderr
    assert sessions(plain_user) == ["theirs"]


def test_a_program_that_changes_its_home(plain_user, default_python):
    command = ["env", "HOME=/nonexistent", default_python, "-c", "pass"]
    assert plain_user.run_command(*command, env={"LTTNG_HOME": None}).report.thread("MainThread")


def put_before_other_tests(pid):
    """The kernel shares the cores among sessions. Only root may give one more than its share."""
    group = Path("/proc", str(pid), "autogroup")
    if os.geteuid() == 0 and group.exists():
        group.write_text("-10")


def test_a_burst_of_short_processes_is_recorded_whole(plain_user, default_python):
    """It needs nearly three seconds of CPU time, within the three that LTTng waits."""
    trace, go = plain_user.new_trace(), plain_user.directory / "go"
    script = """echo ready; until [ -e "$1" ]; do sleep 0.02; done
        for i in $(seq 40); do "$0" -c "import time; time.sleep(0.2)" & done; wait"""
    process = plain_user.start("run", "-o", trace, "sh", "-c", script, default_python, go)
    process.wait_for_line("ready")
    for pid in (process.pid, daemon_pid(plain_user)):
        put_before_other_tests(pid)
    go.touch()
    result = process.wait()
    assert result.status == 0, result.stderr
    assert len(plain_user.report(trace)["processes"]) == 40
    assert "started faster" not in result.stderr


@pytest.mark.parametrize(
    ("version", "shortened"),
    [("2.13.1", True), ("2.13.10", True), ("2.13.11", False), ("2.14.1", False)],
)
def test_only_a_daemon_with_the_long_pause_is_given_the_short_one(plain_user, version, shortened):
    real = shutil.which("lttng-sessiond")
    wrapper = plain_user.directory / "lttng-sessiond"
    wrapper.write_text(
        f'#!/bin/sh\n[ "$1" = --version ] && exec echo {version}\nexec {real} "$@"\n'
    )
    wrapper.chmod(0o755)
    plain_user("run", "true", env={"PATH": f"{plain_user.directory}:{os.defpath}"})
    maps = Path("/proc", str(daemon_pid(plain_user)), "maps").read_text()
    assert ("libwhoheld-consumerd.so" in maps) == shortened


def test_missing_lttng(plain_user):
    result = plain_user("run", "/bin/echo", "started", env={"PATH": "/nonexistent"})
    assert (result.status, result.stdout) == (125, "")
    assert "apt install lttng-tools" in result.stderr


def test_the_next_run_clears_away_only_what_a_killed_one_left(plain_user, default_python):
    victim, trace = start_service(plain_user, default_python, label="victim")
    abandoned = sessions(plain_user)
    neighbour, _ = start_service(plain_user, default_python, label="neighbour")
    assert plain_user.processes.run("lttng", "create", "whoheld-mine", "--no-output").status == 0
    before = set(sessions(plain_user))
    assert (len(abandoned), len(before)) == (1, 3)

    wait_until_recorded(trace, "victim-a")
    os.kill(victim.process.pid, signal.SIGKILL)
    wait_until(lambda: state_of(victim.process.pid) == "Z", "whoheld to die")
    plain_user.run_command(default_python, "-c", "pass")
    assert set(sessions(plain_user)) == before - set(abandoned)

    victim.finish()
    wait_until(lambda: "finished" in victim.process.stdout, "the program to finish")
    assert victim.threads <= plain_user.report(trace, lossless=False).thread_names()
    assert neighbour.finish().status == 0


def test_a_daemon_that_does_not_answer(plain_user, default_python):
    service, _ = start_service(plain_user, default_python)
    daemon = daemon_pid(plain_user)
    os.kill(daemon, signal.SIGSTOP)
    try:
        latecomer = plain_user.start("run", "echo", "started")
        ending, starting = service.finish(), latecomer.wait()
    finally:
        os.kill(daemon, signal.SIGCONT)
    assert (ending.status, starting.status) == (0, 125)
    assert "did not answer" in ending.stderr
    assert "did not answer" in starting.stderr


def test_no_second_daemon_queues_up_behind_one_that_accepts_nobody(plain_user):
    folder = plain_user.directory / ".lttng"
    plain_user.processes.run("mkdir", folder)
    address = str(folder / "client-lttng-sessiond")
    with socket.socket(socket.AF_UNIX) as stuck, socket.socket(socket.AF_UNIX) as last_in_line:
        stuck.bind(address)
        os.chmod(address, 0o666)
        stuck.listen(0)
        last_in_line.connect(address)
        result = plain_user("run", "echo", "started")
        assert not list(plain_user.processes.descendants())
    assert (result.status, result.stdout) == (125, "")
    assert "did not answer" in result.stderr
