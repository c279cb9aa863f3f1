"""`whoheld record`, on processes that are already running."""

import os
import signal
from pathlib import Path

import pytest

from support.capture import Service, state_of, wait_until_recorded
from support.needs import need
from support.processes import wait_until
from support.report import notices


def record(whoheld, pid, seconds=1):
    trace = whoheld.new_trace()
    result = whoheld("record", "--pid", pid, "-o", trace, "--duration", seconds)
    assert result.status == 0, result.stderr
    assert "MainThread" in result.stdout
    return whoheld.report(trace)


def start_recording(whoheld, pid):
    trace = whoheld.new_trace()
    recorder = whoheld.start("record", "--pid", pid, "-o", trace)
    wait_until_recorded(trace, "worker-a")
    return recorder, trace


def test_only_that_process_is_recorded_with_its_names_again_and_again(whoheld, default_python):
    service = Service(whoheld, default_python, env=whoheld.preload)
    Service(whoheld, default_python, label="bystander", env=whoheld.preload)
    thread_id = max(int(task.name) for task in Path(f"/proc/{service.pid}/task").iterdir())
    for pid in (service.pid, thread_id):
        report = record(whoheld, pid)
        assert [process["pid"] for process in report["processes"]] == [service.pid]
        assert report.thread_names() == {"MainThread", *service.threads}
        (lock,) = report.locks_used_by("worker-a", name="ledger_lock")
        assert lock["contentions"] > 0
    assert service.finish().status == 0


def test_arguments_are_recorded_only_if_asked_for(whoheld, default_python):
    service = Service(whoheld, default_python, env=whoheld.preload)
    for flags in ([], ["--verbatim"]):
        trace = whoheld.new_trace()
        result = whoheld("record", "--pid", service.pid, "-o", trace, "--duration", 0.5, *flags)
        recorded = whoheld("report", trace, "--verbatim", "--json").stdout
        assert (result.status, service.stop_file.name in recorded) == (0, bool(flags))


def test_a_plain_user_whose_process_started_before_any_daemon(plain_user, default_python):
    elsewhere = plain_user.directory / "elsewhere"
    plain_user.processes.run("mkdir", elsewhere)
    environment = {**plain_user.preload, "LTTNG_HOME": elsewhere}
    service = Service(plain_user, default_python, env=environment)
    assert service.threads <= record(plain_user, service.pid).thread_names()


def test_a_process_that_is_already_hung(whoheld, default_python):
    program = whoheld.programs / "capture" / "deadlocked.py"
    hung = whoheld.processes.start(default_python, program, env=whoheld.preload)
    hung.wait_for_line("ready")
    [deadlock] = record(whoheld, hung.pid).findings("deadlock")
    assert {party["thread"] for party in deadlock["culprits"]} == {"left", "right"}


@pytest.mark.parametrize("kind", ["Lock", "mutex"])
def test_a_hang_on_locks_that_were_too_hot_to_trace_in_full(whoheld, default_python, kind):
    program = whoheld.programs / "capture" / "hot_then_deadlocked.py"
    hung = whoheld.processes.start(default_python, program, kind, env=whoheld.preload)
    hung.wait_for_line("ready")
    [deadlock] = record(whoheld, hung.pid).findings("deadlock")
    assert {party["thread"] for party in deadlock["culprits"]} == {"left", "right"}


def test_a_wait_for_the_gil_and_items_that_are_older_than_the_recording(whoheld, default_python):
    program = whoheld.programs / "capture" / "frozen_with_backlog.py"
    frozen = whoheld.processes.start(default_python, program, env=whoheld.preload)
    frozen.wait_for_line("ready")
    report = record(whoheld, frozen.pid, 0.5)
    [stall] = report.findings("gil_stall")
    assert stall["culprits"][0]["thread"] == "MainThread"
    assert stall["victims"][0]["thread"] == "kept-out"
    assert [each["max_depth"] for each in report["queues"] if each["name"] == "backlog"] == [5]


def test_an_order_behind_an_untraced_lock_is_no_risk(whoheld, default_python, tmp_path):
    program, go = whoheld.programs / "capture" / "behind_a_gate.py", tmp_path / "go"
    service = whoheld.processes.start(default_python, program, go, env=whoheld.preload)
    service.wait_for_line("ready")
    trace = whoheld.new_trace()
    recording = whoheld.start("record", "--pid", service.pid, "-o", trace)
    wait_until_recorded(trace, "MainThread")
    go.touch()
    assert recording.wait().status == 0
    assert not whoheld.report(trace).findings("lock_order")


def test_children_old_and_new_until_the_last_one_ends(whoheld, default_python):
    script = '"$@" & until [ -e more ]; do sleep 0.01; done; "$1" "$2" "$3" late; wait'
    service = Service(whoheld, "sh", "-c", script, "sh", default_python, env=whoheld.preload)
    recorder, trace = start_recording(whoheld, service.process.pid)
    (whoheld.directory / "more").touch()
    wait_until_recorded(trace, "late-a")
    service.finish()
    assert recorder.wait().status == 0
    report = whoheld.report(trace, lossless=False)
    assert notices(report) <= {"late_start"}  # `record` takes a child in once it has seen it.
    assert {"late-a", *service.threads} <= report.thread_names()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_recording_but_not_the_process(whoheld, default_python, number):
    service = Service(whoheld, default_python, env=whoheld.preload)
    recorder, _ = start_recording(whoheld, service.pid)
    os.kill(recorder.pid, number)
    result = recorder.wait()
    assert result.status == 0
    assert "worker-a" in result.stdout
    assert service.finish().status == 0


def test_a_container_is_not_taken_for_another_with_the_same_pid(plain_user, default_python):
    namespaces = ["--map-current-user", "--pid", "--kill-child", "--mount-proc"]
    works = plain_user.processes.run("unshare", *namespaces, "true").status == 0
    need(works, "permission to make namespaces", "allow user namespaces")
    prefix = ["unshare", *namespaces, "env", f"LD_PRELOAD={plain_user.library}", default_python]

    containers = [Service(plain_user, *prefix, label=label) for label in ("first", "second")]
    for each in containers:
        assert each.pid == 1
        assert record(plain_user, each.process.pid).thread_names() == {"MainThread", *each.threads}
    assert [each.finish().status for each in containers] == [0, 0]


def test_a_stopped_process(plain_user, default_python):
    service = Service(plain_user, default_python, env=plain_user.preload)
    os.kill(service.pid, signal.SIGSTOP)
    wait_until(lambda: state_of(service.pid) == "T", "it to stop")
    result = plain_user("record", "--pid", service.pid)
    os.kill(service.pid, signal.SIGCONT)
    assert result.status == 1
    assert f"kill -CONT {service.pid}" in result.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes two users")
def test_another_users_process(whoheld, plain_user, default_python):
    roots = Service(whoheld, default_python, env=whoheld.preload)
    assert "belongs to another user" in plain_user("record", "--pid", roots.pid).stderr
    users = Service(plain_user, default_python, env=plain_user.preload)
    assert users.threads <= record(whoheld, users.pid).thread_names()


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 2, "--pid PID"),
        (["123"], 2, "--pid PID"),
        (["--pid", "12 13"], 2, "one process id"),
        (["--pid", "-1"], 2, "one process id"),
        (["--pid", 2**30], 1, "no running process"),
    ],
)
def test_bad_pids(whoheld, arguments, status, words):
    result = whoheld("record", *arguments)
    assert result.status == status
    assert words in result.stderr
