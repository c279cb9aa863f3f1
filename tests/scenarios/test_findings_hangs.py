"""Deadlocks, however the program is stopped, and orders of locks that could become one."""

import os
import signal
import time

import pytest

from support.findings import FOLDER, first_finding, names, on, tags
from support.interpreters import SUPPORTED, WITH_GIL
from support.needs import need_python
from support.report import only

A, B = ("AHOLD", "AWAIT"), ("BHOLD", "BWAIT")
WAITS_ONLY = (None, "BWAIT")
MAIN = "MainThread"

# The cycle, as the tags at which each thread holds and waits, and then the bystanders.
DEADLOCKS = {
    "abba_deadlock": ({"reader": A, "sizer": B}, {"latecomer", MAIN}),
    "native_abba_deadlock": ({"east": A, "west": B}, {MAIN}),
    "join_deadlock": ({"closer": A, "worker": WAITS_ONLY}, {MAIN}),
    "future_deadlock": ({"caller": A, "pool_0": WAITS_ONLY}, {MAIN}),
    "executor_self_deadlock": ({"pool_0": (None, "CULPRIT"), "pool_1": (None, "CULPRIT")}, {MAIN}),
    "own_lock_deadlock": ({MAIN: A}, set()),
    "reentered_queue": ({"producer": (None, "AWAIT")}, {MAIN}),
    "abandoned_lock": ({"careless": ("CULPRIT", None)}, {"patient", MAIN}),
    "import_deadlock": ({"loader": (None, "AWAIT"), "helper": WAITS_ONLY}, {MAIN}),
    "pool_deadlock": ({"copier_a": A, "copier_b": A}, {MAIN}),
    "queue_deadlock": ({"producer": A, "consumer": WAITS_ONLY}, {MAIN}),
    "event_under_lock": ({"starter": A, "preparer": WAITS_ONLY}, {MAIN}),
    "condition_under_lock": ({"sleeper": A, "waker": WAITS_ONLY}, {MAIN}),
    "lost_task_done": ({MAIN: (None, "AWAIT"), "consumer": WAITS_ONLY}, set()),
    "gil_mutex_deadlock": ({"callback": A, "caller": WAITS_ONLY}, {MAIN}),
}


def pythons_for(program):
    return WITH_GIL if "gil" in program else SUPPORTED


def stop_after_timeout(whoheld, version, program):
    python = need_python(version)
    return whoheld.run(python, f"findings/{program}.py", flags=["--timeout", 2], status=None).report


def check_deadlock(report, program):
    cycle, bystanders = DEADLOCKS[program]
    finding = first_finding(report, "deadlock")
    assert len(report["findings"]) == 1
    assert names(finding["culprits"]) == set(cycle)
    assert names(finding["victims"]) == bystanders
    for thread, (holds_at, waits_at) in cycle.items():
        edge = only(finding["edges"], thread=thread)
        assert not holds_at or holds_at in tags(edge["hold_stack"]), edge
        assert not waits_at or waits_at in tags(edge["want_stack"]), edge
        assert (waits_at or holds_at) in tags(only(finding["culprits"], thread=thread)["stack"])


@pytest.mark.parametrize(
    ("version", "program"), [row for name in DEADLOCKS for row in on(pythons_for(name), name, name)]
)
def test_a_deadlock_after_a_timeout(whoheld, version, program):
    check_deadlock(stop_after_timeout(whoheld, version, program), program)


@pytest.mark.parametrize(
    ("version", "program", "number"),
    on(SUPPORTED, "ctrl-c", "own_lock_deadlock", signal.SIGINT)
    + on(SUPPORTED, "kill", "abba_deadlock", signal.SIGKILL),
)
def test_a_deadlock_after_a_signal(whoheld, version, program, number):
    trace = whoheld.new_trace()
    announce = "import os, runpy, sys; print('pid', os.getpid(), flush=True); "
    code = announce + "runpy.run_path(sys.argv[1])"
    python = need_python(version)
    process = whoheld.start("run", "-o", trace, python, "-c", code, FOLDER / f"{program}.py")
    pid = int(process.wait_for_line("pid"))
    time.sleep(1.5)
    os.kill(pid, number)
    process.wait()
    check_deadlock(whoheld.report(trace), program)


@pytest.mark.parametrize("version", on(SUPPORTED, "outlived"))
def test_a_deadlock_that_a_signal_broke_long_before_the_end(whoheld, version):
    code = f"""
import runpy, signal, time
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.alarm(1)
try:
    runpy.run_path({str(FOLDER / "own_lock_deadlock.py")!r})
except KeyboardInterrupt:
    time.sleep(0.3)
"""
    report = whoheld.run_command(need_python(version), "-c", code).report
    check_deadlock(report, "own_lock_deadlock")


@pytest.mark.parametrize("version", on(SUPPORTED, "fork"))
def test_a_lock_inherited_across_fork(whoheld, version):
    finding = first_finding(stop_after_timeout(whoheld, version, "fork_with_lock_held"), "deadlock")
    holder, forker = finding["culprits"]
    (victim,) = finding["victims"]
    assert (holder["thread"], forker["thread"]) == ("flusher", MAIN)
    assert "CULPRIT" in tags(holder["stack"])
    assert "FORK" in tags(forker["stack"])
    assert "VICTIM" in tags(victim["stack"])
    assert holder["pid"] == forker["pid"] != victim["pid"]


@pytest.mark.parametrize("version", on(SUPPORTED, "socket"))
def test_a_holder_that_never_returns_is_no_deadlock(whoheld, version):
    report = stop_after_timeout(whoheld, version, "stuck_holder")
    finding = first_finding(report, "lock_contention")
    assert "CULPRIT" in tags(only(finding["culprits"], thread="fetcher")["stack"])
    assert "VICTIM" in tags(only(finding["victims"], thread="server")["stack"])
    assert "until the recording ended" in finding["summary"]


@pytest.mark.parametrize(
    ("version", "name"),
    [row for name in ("socket", "child", "item") for row in on(SUPPORTED, name, name)],
)
def test_a_hang_that_no_rule_judges_is_unexplained(whoheld, version, name):
    flags = ["--timeout", 1.5]
    run = whoheld.run(need_python(version), "findings/unseen.py", name, flags=flags, status=None)
    place = run.report["unexplained"]["places"][0]
    client = run.report.thread("client")
    life_ns = client["end_ns"] - client["start_ns"]
    assert run.report["findings"] == []
    assert names(place["threads"]) == {"client"}
    assert "STUCK" in tags(place["stack"])
    assert 0.8 * life_ns <= place["time_ns"] <= 1.01 * life_ns
    assert place["unfinished"] == (name == "item")
    text = run.stderr[run.stderr.index("Unexplained") :]
    assert "client: " in text and "unseen.py:" in text


def test_the_page_shows_what_is_unexplained(browser, whoheld, default_python):
    flags = ["--timeout", 1, "--html", "page.html"]
    whoheld.run(default_python, "findings/unseen.py", "socket", flags=flags, status=None)
    page = browser.open(whoheld.directory / "page.html")
    assert page.each("#unexplained h3 bdi") == ["client"]
    assert "unseen.py:" in page.find("#unexplained").text
    assert page.faults() == []


def test_a_third_worker_ends_the_starvation(whoheld, default_python):
    run = whoheld.run(default_python, "findings/executor_self_deadlock.py", "fixed")
    assert run.report.findings("deadlock") == []


@pytest.mark.parametrize("version", on(SUPPORTED, "pair"))
def test_locks_taken_in_both_orders(whoheld, version):
    report = whoheld.run(need_python(version), "findings/lock_order.py").report
    edges = first_finding(report, "lock_order")["edges"]
    for thread, letter in (("teller", "A"), ("auditor", "B")):
        edge = only(edges, thread=thread)
        assert letter + "HOLD" in tags(edge["hold_stack"])
        assert letter + "TAKE" in tags(edge["want_stack"])


def test_a_ring_of_three_orders(whoheld, default_python):
    report = whoheld.run(default_python, "findings/lock_order.py", "ring").report
    assert names(first_finding(report, "lock_order")["culprits"]) == {"teller", "auditor", "mailer"}


@pytest.mark.parametrize("variant", ["gate", "alone", "timeout"])
def test_safe_orders_are_no_finding(whoheld, default_python, variant):
    assert whoheld.run(default_python, "findings/lock_order.py", variant).report["findings"] == []
