"""What goes wrong while recording stays with the trace, and nothing else does."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from support.capture import (
    Service,
    daemon_pid,
    flight_stores,
    output_of,
    recorded_pids,
    sessions,
    wait_until_recorded,
)
from support.processes import wait_until
from support.report import notices, only


def roll_of(pid):
    variables = Path(f"/proc/{pid}/environ").read_bytes().decode().split("\0")
    run = dict(each.partition("=")[::2] for each in variables)["WHOHELD_RUN"]
    return Path(f"/dev/shm/whoheld-roll-{run}")


def declining(python):
    """A shell command whose Python has too few descriptors for the tracer."""
    return f"(ulimit -n 6; exec {python} -c pass)"


def test_the_missing_are_counted_wherever_the_trace_goes(whoheld, default_python):
    script = f"{default_python} -c pass; {declining(default_python)}; {declining(default_python)}"
    run = whoheld.run_command("sh", "-c", script, lossless=False)
    notice = only(run.report["notices"], kind="missing_processes", count=2)
    assert "ulimit -n" in notice["message"]
    assert run.report["partial"]
    assert notice["message"] in run.stderr

    moved = whoheld.directory / "все следы" / "moved trace"
    shutil.move(run.trace, moved)
    copy = shutil.copytree(moved, whoheld.directory / "copy")
    for folders in ([moved.parent], [moved / "ctf"], [moved / "ctf" / "ust"], [moved, copy]):
        assert whoheld.report(*folders, lossless=False)["notices"] == [notice]
    page = whoheld.directory / "page.html"
    assert whoheld("export", moved, "--format", "html", "-o", page).status == 0
    assert notice["message"] in page.read_text()

    whoheld("run", "-o", moved.parent / "healthy", default_python, "-c", "pass")
    assert str(moved) in only(whoheld.report(moved.parent, lossless=False)["notices"])["message"]
    (copy / "ctf" / "notices.json").write_text("{")
    damaged = whoheld.report(copy, lossless=False)
    assert (damaged["partial"], notices(damaged)) == (True, {"damaged_notices"})


def test_the_only_python_declines(whoheld, default_python):
    result = whoheld("run", "sh", "-c", declining(default_python))
    assert "ulimit -n" in result.stderr
    assert "LD_PRELOAD" not in result.stderr


def test_a_process_that_lttng_takes_in_late(plain_user, default_python):
    script = 'echo ready; until [ -e go ]; do sleep 0.01; done; exec "$@"'
    trace = plain_user.new_trace()
    program = [default_python, plain_user.programs / "capture" / "service.py", "stop", "worker"]
    impatient = {"LTTNG_UST_REGISTER_TIMEOUT": 0}
    run = plain_user.start("run", "-o", trace, "sh", "-c", script, "sh", *program, env=impatient)
    run.wait_for_line("ready")
    os.kill(daemon_pid(plain_user), signal.SIGSTOP)
    try:
        (plain_user.directory / "go").touch()
        run.wait_for_line("ready ")
    finally:
        os.kill(daemon_pid(plain_user), signal.SIGCONT)
    wait_until_recorded(trace, "worker-a")
    (plain_user.directory / "stop").touch()
    assert run.wait().status == 0
    report = plain_user.report(trace, lossless=False)
    assert only(report["notices"], kind="late_start", count=1)
    assert report["partial"]


def test_a_process_is_not_called_missing_while_it_may_turn_up(plain_user, default_python):
    trace, snapshot = plain_user.new_trace(), plain_user.new_trace()
    script = f'{default_python} -c pass; LTTNG_HOME=$PWD/elsewhere exec "$@"'
    (plain_user.directory / "elsewhere").mkdir()
    run = [plain_user.binary, "run", "-o", trace, "--flight-recorder", "sh", "-c", script, "sh"]
    service = Service(plain_user, *run, default_python)
    [store] = flight_stores(service.process.pid)
    wait_until(lambda: "Python process" in (store / "notices.json").read_text(), "a notice")
    assert plain_user("snapshot", "-o", snapshot).status == 0
    assert notices(plain_user.report(snapshot, lossless=False)) == {"awaited_processes"}
    assert service.finish().status == 0
    assert notices(plain_user.report(trace, lossless=False)) == {"missing_processes"}


def test_record_counts_the_pythons_that_it_cannot_have(whoheld, default_python):
    sleeper = f"{default_python} -c 'import time; time.sleep(600)'"
    script = f'env -u LD_PRELOAD {sleeper} & (ulimit -n 6; exec {sleeper}) & sleep 600 & exec "$@"'
    service = Service(whoheld, "sh", "-c", script, "sh", default_python, env=whoheld.preload)
    trace = whoheld.new_trace()
    assert whoheld("record", "--pid", service.pid, "-o", trace, "--duration", 2).status == 0
    report = whoheld.report(trace, lossless=False)
    quiet, plain = (row for row in report["notices"] if row["kind"] == "missing_processes")
    assert (quiet["count"], plain["count"], report["partial"]) == (1, 1, True)
    assert "gone quiet" in quiet["message"]
    assert "LD_PRELOAD" in plain["message"]


def test_record_counts_the_children_that_it_is_too_slow_for(whoheld, default_python):
    program = whoheld.programs / "capture" / "brief_children.py"
    process = whoheld.processes.start(default_python, program, "go", env=whoheld.preload)
    process.wait_for_line("ready")
    trace = whoheld.new_trace()
    recorder = whoheld.start("record", "--pid", process.pid, "-o", trace)
    wait_until_recorded(trace, "MainThread")
    (whoheld.directory / "go").touch()
    assert recorder.wait().status == 0
    report = whoheld.report(trace, lossless=False)
    missing = only(report["notices"], kind="missing_processes")["count"]
    assert missing + len(report["processes"]) == int(process.wait().stdout.split()[-1])


@pytest.mark.parametrize("flags", [[], ["--flight-recorder"]], ids=["disk", "memory"])
def test_a_killed_run_leaves_its_own_trace_and_nothing_else(plain_user, default_python, flags):
    trace = plain_user.new_trace()
    service = Service(plain_user, plain_user.binary, "run", "-o", trace, *flags, default_python)
    bystander = Service(plain_user, default_python, label="bystander", env=plain_user.preload)
    [written] = flight_stores(service.process.pid) if flags else [trace]
    wait_until(lambda: recorded_pids(written) == {service.pid, bystander.pid}, "their folders")
    wait_until_recorded(written, "worker-a")
    roll = roll_of(service.pid)
    wait_until(lambda: not any(roll.iterdir()), "the roll to be drained")

    os.killpg(service.process.pid, signal.SIGKILL)
    wait_until(lambda: "The trace is in" in service.process.stderr, "the recording to end")
    report = plain_user.report(trace, lossless=False)
    assert report["partial"]
    assert notices(report) == {"recorder_killed", "no_end"}
    assert recorded_pids(trace) == {service.pid}
    assert (sessions(plain_user), flight_stores(service.process.pid)) == ([], [])
    assert not roll.exists()


def test_a_flight_recorder_keeps_what_it_had_when_the_daemon_dies(plain_user, default_python):
    trace = plain_user.new_trace()
    run = [plain_user.binary, "run", "-o", trace, "--flight-recorder"]
    service = Service(plain_user, *run, default_python)
    [store] = flight_stores(service.process.pid)
    wait_until_recorded(store, "worker-b")
    os.kill(daemon_pid(plain_user), signal.SIGKILL)
    assert service.finish().status == 0
    report = plain_user.report(trace, lossless=False)
    assert service.threads <= report.thread_names()
    assert report["partial"]
    assert "cut_off" in notices(report)


def test_a_killed_record_ends(plain_user, default_python):
    plain_user("run", "true")  # A process is slow to find a daemon that starts after it.
    service = Service(plain_user, default_python, env=plain_user.preload)
    trace = plain_user.new_trace()
    recorder = plain_user.start("record", "--pid", service.pid, "-o", trace, "--duration", 600)
    wait_until_recorded(trace, "worker-a")
    os.kill(recorder.pid, signal.SIGKILL)
    wait_until(lambda: "The trace is in" in recorder.stderr, "the recording to end")
    assert sessions(plain_user) == []
    assert "recorder_killed" in notices(plain_user.report(trace, lossless=False))


def kill_with_keeper(user, recorder):
    [keeper] = [pid for pid, name in user.processes.descendants() if name == "trace-keeper"]
    os.kill(keeper, signal.SIGKILL)
    os.kill(recorder.pid, signal.SIGKILL)
    recorder.wait()


def test_the_daemon_keeps_to_the_duration_if_the_keeper_is_killed_too(plain_user, default_python):
    plain_user("run", "true")  # A process is slow to find a daemon that starts after it.
    service = Service(plain_user, default_python, env=plain_user.preload)
    trace = plain_user.new_trace()
    recorder = plain_user.start("record", "--pid", service.pid, "-o", trace, "--duration", 5)
    wait_until_recorded(trace, "worker-a")
    kill_with_keeper(plain_user, recorder)
    listing = ["lttng", "--mi=xml", "list"]
    wait_until(lambda: "<enabled>false" in output_of(plain_user, *listing), "the session to stop")
    report = plain_user.report(trace, lossless=False)
    assert notices(report) == {"unfinished", "no_end"}
    assert service.threads <= report.thread_names()


def test_the_next_run_clears_up_if_the_keeper_is_killed_too(plain_user, default_python):
    trace = plain_user.new_trace()
    service = Service(plain_user, plain_user.binary, "run", "-o", trace, default_python)
    Service(plain_user, default_python, label="bystander", env=plain_user.preload)
    wait_until_recorded(trace, "worker-a")
    kill_with_keeper(plain_user, service.process)

    plain_user.run_command(default_python, "-c", "pass")
    assert not roll_of(service.pid).exists()
    assert "whoheld" not in output_of(plain_user, "lttng", "list-triggers")
    report = plain_user.report(trace, lossless=False)
    assert report["partial"]
    assert "unfinished" in notices(report)
    assert recorded_pids(trace) == {service.pid}
