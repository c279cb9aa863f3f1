"""Recordings that run for long: the flight recorder, the disk cap and the relay."""

import contextlib
import os
import re
import shutil
import signal
import socket
import time
from pathlib import Path

import pytest

from support.capture import Service, container, flight_stores, recorded_pids, sessions, size_of
from support.needs import need
from support.processes import wait_until
from support.report import notices, only

MIB = 1 << 20
# Enough threads to fill a mebibyte in a few seconds.
CROWD = 30


def assert_reports_in_full(report, service):
    assert {"MainThread", *service.threads} <= report.thread_names()
    (lock,) = report.locks_used_by(min(service.threads), name="ledger_lock")
    assert lock["wait_ns"] > 0


def test_the_flight_recorder_keeps_to_its_size_and_off_the_disk(plain_user, default_python):
    flags = ["--flight-recorder", "--max-size", "3M"]
    service = Service(plain_user, plain_user.binary, "run", *flags, default_python, crowd=CROWD)
    ready = time.monotonic()

    def has_wrapped():
        time.sleep(1.5)
        trace, age_ns = plain_user.new_trace(), (time.monotonic() - ready) * 1e9
        result = plain_user("snapshot", "-o", trace)
        assert result.status == 0, result.stderr
        report = plain_user.report(trace)
        assert_reports_in_full(report, service)
        said = float(re.search(r"the last ([\d.]+) s", result.stderr)[1])
        assert said == pytest.approx(report["duration_ns"] / 1e9, abs=0.051)
        assert size_of(trace) < 3 * MIB
        assert not report["partial"]
        return report["duration_ns"] < age_ns - 1e9

    wait_until(has_wrapped, "old events to be overwritten", limit=90)
    assert not list(plain_user.directory.glob("whoheld-*"))
    result = service.finish()
    assert result.status == 0
    last = Path(re.search("the trace is in (.*)", result.stderr)[1])
    assert_reports_in_full(plain_user.report(last), service)
    assert sessions(plain_user) == []
    assert not flight_stores(service.process.pid)


def test_the_flight_recorder_outlasts_its_processes(whoheld, default_python):
    last = whoheld.new_trace()
    program = whoheld.programs / "capture" / "endings.py"
    run = whoheld.start("run", "--flight-recorder", "-o", last, default_python, program, "go")
    parent = int(run.wait_for_line("ready"))
    attached = whoheld.new_trace()
    recorder = whoheld.start("record", "--flight-recorder", "--pid", parent, "-o", attached)
    wait_until(lambda: "recording process" in recorder.stderr, "the second recorder")
    (whoheld.directory / "go").touch()
    run.wait_for_line("ended")

    snapshot = whoheld.new_trace()
    assert whoheld("snapshot", "--pid", run.pid, "-o", snapshot).status == 0
    os.kill(parent, signal.SIGKILL)
    assert (run.wait().status, recorder.wait().status) == (-signal.SIGKILL, 0)
    assert "ledger_lock" in run.stderr
    assert "ledger_lock" in recorder.stdout
    for trace in (snapshot, last, attached):
        report = whoheld.report(trace)
        for ending in ("exit", "abort", "kill"):
            (lock,) = report.locks_used_by(f"{ending}-a", name="ledger_lock")
            assert lock["wait_ns"] > 0


def test_the_flight_recorder_forgets_the_oldest_of_many_short_processes(plain_user, default_python):
    code = """if True:
        import os, time
        for _ in range(150):
            if not (child := os.fork()):
                os._exit(0)
            os.waitpid(child, 0)
            time.sleep(0.02)
        print(child)
    """
    flags = ["--flight-recorder", "--max-size", "1M"]
    run = plain_user.run_command(default_python, "-c", code, flags=flags)
    forgotten = only(run.report["notices"], kind="forgotten_processes")["count"]
    assert forgotten + len(run.report["processes"]) == 151
    assert only(run.report["processes"], pid=run.truth)
    assert not run.report["partial"]


@pytest.mark.parametrize(
    "crowd",
    [
        "one_lock 200 11",
        pytest.param("one_lock 200 40", marks=pytest.mark.slow),
        pytest.param("idle 2000 40", marks=pytest.mark.slow),
    ],
)
def test_the_flight_recorder_holds_ten_seconds_of_a_crowd(whoheld, default_python, crowd):
    flags = ["--flight-recorder"]
    run = whoheld.run(default_python, "harm/crowds.py", *crowd.split(), flags=flags, limit=120)
    assert run.report["duration_ns"] >= 10e9
    assert not run.report["partial"]


def test_choosing_among_flight_recorders(plain_user, default_python):
    assert "no flight recorder" in plain_user("snapshot").stderr
    run = [plain_user.binary, "run", "--flight-recorder"]
    started = Service(plain_user, *run, default_python, label="started")
    attached = Service(plain_user, default_python, label="attached", env=plain_user.preload)
    last = plain_user.new_trace()
    recorder = plain_user.start("record", "--pid", attached.pid, "--flight-recorder", "-o", last)
    wait_until(lambda: "recording process" in recorder.stderr, "the second recorder")

    unsure = plain_user("snapshot")
    assert unsure.status == 1
    assert f"--pid {recorder.pid}" in unsure.stderr
    for service in (started, attached):

        def snapshot(pid=service.pid):
            trace = plain_user.new_trace()
            result = plain_user("snapshot", "--pid", pid, "-o", trace)
            return "ledger_lock" in result.stdout and trace

        report = plain_user.report(wait_until(snapshot, "a snapshot"))
        assert report.thread_names() == {"MainThread", *service.threads}

    os.kill(recorder.pid, signal.SIGINT)
    assert recorder.wait().status == 0
    assert_reports_in_full(plain_user.report(last), attached)


def test_the_flight_recorder_writes_out_at_the_timeout(whoheld, default_python):
    flags = ["--flight-recorder", "--timeout", 3]
    run = whoheld.run(default_python, "capture/deadlocked.py", flags=flags, status=124)
    assert run.report.findings("deadlock")


def test_a_disk_cap_keeps_the_newest_part_with_names(plain_user, default_python):
    trace = plain_user.new_trace()
    # The first Python is over at once, so the cap deletes all of it.
    first = ["sh", "-c", '"$0" -c pass; exec "$0" "$@"']
    run = [plain_user.binary, "run", "-o", trace, "--max-size", "2M", *first]
    service = Service(plain_user, *run, default_python, crowd=CROWD)
    Service(plain_user, default_python, label="bystander", env=plain_user.preload)
    ready = time.monotonic()

    def oldest_chunk():
        chunks = (trace / "ctf").glob("archives/*")
        return min((int(chunk.name.rpartition("-")[2]) for chunk in chunks), default=0)

    wait_until(lambda: oldest_chunk() >= 2, "old chunks to be deleted", limit=90)
    age_ns = (time.monotonic() - ready) * 1e9
    result = service.finish()
    assert result.status == 0
    assert "--max-size" in result.stderr
    assert size_of(trace / "ctf") <= 2 * MIB + 8192
    report = plain_user.report(trace)
    assert_reports_in_full(report, service)
    assert report["duration_ns"] < age_ns
    assert (report["partial"], notices(report) - {"thinned"}) == (False, {"deleted_chunks"})
    assert recorded_pids(trace) == {service.pid}


@contextlib.contextmanager
def unused_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        yield [each.getsockname()[1] for each in sockets]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_two_hosts_stream_to_a_relay_and_merge(whoheld, plain_user, default_python):
    need(shutil.which("lttng-relayd"), "lttng-relayd", "install lttng-tools")
    with unused_ports(3) as ports:
        roles = dict(zip(("control", "data", "live"), ports))
    listeners = [f"--{role}-port=tcp://127.0.0.1:{port}" for role, port in roles.items()]
    collected = plain_user.directory / "collected"
    plain_user.processes.start("lttng-relayd", *listeners, f"--output={collected}")
    wait_until(lambda: all(map(is_listening, ports)), "the relay")

    run = [whoheld.binary, "run", "--relay", f"127.0.0.1:{ports[0]}:{ports[1]}", default_python]
    as_host = [*container("64m"), "unshare", "--uts", "sh", "-c", 'hostname "$0" && exec "$@"']
    services = {
        host: Service(whoheld, *as_host, host, *run, label=host) for host in ("east", "west")
    }
    for service in services.values():
        result = service.finish()
        assert result.status == 0
        [trace] = collected.glob(re.search(r"whoheld report (\S+)", result.stderr)[1])
        assert whoheld.report(trace).thread_names() == {"MainThread", *service.threads}
    merged = whoheld.report(collected)
    assert {process["host"]: process["pid"] for process in merged["processes"]} == {
        host: service.pid for host, service in services.items()
    }


def test_a_relay_that_is_not_there(plain_user):
    with unused_ports(2) as (control, data):
        result = plain_user("run", "--relay", f"127.0.0.1:{control}:{data}", "echo", "started")
    assert (result.status, result.stdout) == (125, "")
    assert "lttng-relayd" in result.stderr
    assert sessions(plain_user) == []
