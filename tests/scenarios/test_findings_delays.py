"""The first finding names the thread and line that held others up, and the fix removes it."""

import os
from dataclasses import dataclass
from typing import Callable, Optional

import pytest

from support.findings import first_finding, names, on, tags
from support.interpreters import FREE_THREADED, SUPPORTED, WITH_GIL
from support.needs import need, need_python
from support.report import MS


def lost(truth):
    return truth["lost_s"]


@dataclass
class Case:
    command: str
    kind: str
    culprits: str
    victims: str
    says: str = ""
    line: str = "CULPRIT"
    victim_line: Optional[str] = "VICTIM"
    measured_s: Optional[Callable] = lost
    pythons: tuple = SUPPORTED


LOCK, POOL, GIL = "lock_contention", "pool_exhausted", "gil_contention"
READERS, COUNTERS = "reader_a reader_b", "counter_a counter_b counter_c"
EXPORTERS, REQUESTS = "exporter_a exporter_b", "request_a request_b"

# fmt: off
CASES = [
    Case("logging_slow_handler", LOCK, "reporter", "sensor-0 sensor-1 sensor-2", "sleeping",
         measured_s=lambda truth: sum(truth["in_log_call_s"].values())),
    Case("holder_activity sleep", LOCK, "refresher", READERS, "sleeping", line="SLEEP"),
    Case("holder_activity io", LOCK, "refresher", READERS, "doing I/O", line="IO"),
    Case("holder_activity compute", LOCK, "refresher", READERS, "computing", line="COMPUTE"),
    Case("lock_chain", LOCK, "syncer", "client_a client_b client_c", "behind middle",
         measured_s=None),
    Case("native_lock_held mutex", LOCK, "writer", "reader", "sleeping"),
    Case("native_lock_held rwlock", LOCK, "writer", "reader", "sleeping"),
    Case("print_to_slow_pipe", LOCK, "dumper", "greeter", "file", measured_s=None),
    Case("slow_import", LOCK, "first", "second", "import lock of slow_module"),
    Case("process_lock_held", LOCK, "keeper", "poster", "sleeping"),
    Case("convoy_effect", GIL, "cruncher", "io", "convoy", pythons=WITH_GIL,
         measured_s=lambda truth: truth["io_lost_s"]),
    Case("computing_in_turn", GIL, COUNTERS, COUNTERS, "in turn", pythons=WITH_GIL,
         victim_line="CULPRIT", measured_s=None),
    Case("c_call_holds_gil", "gil_stall", "matcher", "event-loop", "asyncio", pythons=WITH_GIL,
         victim_line=None, measured_s=lambda truth: sum(truth["match_s"])),
    Case("operator_holds_gil", "gil_stall", "mathematician", "ticker", pythons=WITH_GIL),
    Case("stop_the_world", "gil_stall", "inspector", "ticker", "the world", pythons=FREE_THREADED),
    Case("collector_pause", "gc_pause", "janitor", "ticker"),
    Case("queue_backpressure", "queue_full", "shipper", "request-0 request-1", "outbox",
         measured_s=lambda truth: sum(truth["put_wait_s"].values())),
    Case("connection_pool queue", POOL, EXPORTERS, REQUESTS, "connections"),
    Case("connection_pool semaphore", POOL, EXPORTERS, REQUESTS, "slots"),
    Case("first_loan", POOL, "exporter", REQUESTS, "connections"),
    Case("saturated_executor", POOL, "pool_0 pool_1", "caller", "Every worker"),
]
# fmt: on

FIXES = {
    "logging_slow_handler": LOCK,
    "holder_activity sleep": LOCK,
    "computing_in_turn": GIL,
    "collector_pause": "gc_pause",
    "queue_backpressure": "queue_full",
    "connection_pool queue": POOL,
    "connection_pool semaphore": POOL,
    "saturated_executor": POOL,
}


def trace(whoheld, version, command):
    program, *arguments = command.split()
    return whoheld.run(need_python(version), f"findings/{program}.py", *arguments)


def need_two_cores():
    need(len(os.sched_getaffinity(0)) > 1, "a second core", "run on a larger machine")


@pytest.mark.parametrize(
    ("version", "case"), [row for case in CASES for row in on(case.pythons, case.command, case)]
)
def test_the_culprit_is_named(whoheld, version, case):
    run = trace(whoheld, version, case.command)
    finding = first_finding(run.report, case.kind)

    assert names(finding["culprits"]) == set(case.culprits.split())
    assert names(finding["victims"]) >= set(case.victims.split())
    victims = [each for each in finding["victims"] if each["thread"] in case.victims.split()]
    for culprit in finding["culprits"]:
        assert case.line in tags(culprit["stack"]), culprit
    for victim in victims if case.victim_line else ():
        assert case.victim_line in tags(victim["stack"]), victim
    assert case.says in finding["summary"]

    if case.measured_s:
        # The programs' stopwatches also count their waits for a core, which are no finding's.
        suffered = sum(victim["time_ns"] for victim in victims)
        core_wait = run.truth["core_wait_s"] * 1000 * MS
        measured = case.measured_s(run.truth) * 1000 * MS
        assert 0.8 * measured - core_wait <= suffered <= 1.2 * measured + core_wait
        assert suffered <= finding["cost_ns"]


@pytest.mark.parametrize(
    ("version", "command"), [row for command in FIXES for row in on(SUPPORTED, command, command)]
)
def test_the_fix_removes_the_finding(whoheld, version, command):
    assert trace(whoheld, version, command + " fixed").report.findings(FIXES[command]) == []


def test_the_text_shows_both_sides_with_their_source(whoheld):
    text = trace(whoheld, "system", "holder_activity sleep").stderr
    findings = text[text.index("1. lock_contention") :].split("\n\n")[0]
    for expected in ("time.sleep(0.06)", "acquired at holder_activity.py", "victim", "advice"):
        assert expected in findings
    assert max(map(len, findings.splitlines())) <= 100


@pytest.mark.parametrize(
    ("version", "command", "phase", "threads"),
    [
        ("system", "sqlite_native_mutex", "two_threads", {"query-0", "query-1"}),
        ("3.14t", "freethreaded_shared_object", "shared", {"shared-0", "shared-1"}),
    ],
)
def test_threads_that_share_a_hot_lock_are_each_culprit_and_victim(
    whoheld, version, command, phase, threads
):
    need_two_cores()
    run = trace(whoheld, version, command)
    if run.truth[phase]["sleeps"] < 200:
        pytest.skip("the threads hardly ever slept on the lock in this run")
    finding = first_finding(run.report, LOCK)
    for side in ("culprits", "victims"):
        assert names(finding[side]) <= threads
        assert "CULPRIT" in tags(finding[side][0]["stack"])
