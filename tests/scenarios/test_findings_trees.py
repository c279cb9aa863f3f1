"""Waits that span processes: multiprocessing's locks, queues, pools and joins, pipes, children."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.findings import first_finding, tags
from support.interpreters import SUPPORTED
from support.needs import need_python
from support.report import only

MAIN = ("MainProcess", "MainThread")
PLAIN = (None, "MainThread")


def of(process):
    return (process, "MainThread")


# The kind, a culprit and the tag of its line, and a phrase of the sentence.
FAULTS = {
    "undrained": ("deadlock", MAIN, "JOINS_LOADER", "MainThread waits for loader to end"),
    "undrained_beside_a_thread": ("hang", MAIN, "JOINS_LOADER", "Other threads still run"),
    "no_sentinel": ("deadlock", MAIN, "JOINS_WORKER", "waits for an item"),
    "opposite_orders": ("deadlock", of("westward"), "SECOND", "so neither can go on"),
    "killed_reader": ("deadlock", of("worker-0"), "TAKES", "worker-0 is dead"),
    "killed_reader_with_timeouts": ("deadlock", MAIN, "KILLS", "so worker-1 cannot go on"),
    "worker_raised": ("hang", of("worker"), None, "worker has ended"),
    "pool_lost_task": ("hang", None, "CRASHES", "is dead"),
    "pool_lost_task_beside_a_thread": ("hang", None, "CRASHES", "is dead"),
    "result_under_lock": ("deadlock", MAIN, "RESULT", "holds lock and waits for the result"),
    "both_send": ("deadlock", MAIN, "SENDS", "answerer is blocked writing"),
    "unread_output": ("deadlock", PLAIN, "WAITS_FOR_SEQ", "waits for seq (process"),
    "unread_pipeline": ("hang", PLAIN, "WAITS_FOR_SHELL", "waits for cat (process"),
    "unread_errors": ("deadlock", PLAIN, "READS_OUTPUT", "blocked writing to a full pipe"),
    "slow_holder": ("lock_contention", of("keeper"), "KEEPS", "keeper held lock while sleeping"),
    "slow_borrower": ("pool_exhausted", of("keeper"), "KEEPS", "keeper kept all that lock had"),
}
HEALTHY = [
    "idle_pools",
    "working_child",
    "fed_by_a_thread",
    "read_by_a_thread",
    "slow_pipeline",
    "until_a_signal",
]


def reports(whoheld, python, cases, method, seconds):
    """The programs mostly sleep until they are stopped, so they run side by side."""

    def report(case):
        trace = whoheld.directory / case
        program = whoheld.programs / "trees/waits.py"
        whoheld("run", "-o", trace, "--timeout", seconds, python, program, case, method)
        return whoheld.report(trace)

    with ThreadPoolExecutor(8) as pool:
        return dict(zip(cases, pool.map(report, cases)))


def check(case, report):
    kind, culprit, tag, phrase = FAULTS[case]
    finding = first_finding(report, kind)
    assert phrase in finding["summary"], case
    assert any(
        culprit in (None, (party["process_name"], party["thread"]))
        and (not tag or tag in tags(party["stack"]))
        for party in finding["culprits"]
    ), (case, finding["culprits"])


def test_faults_and_their_look_alikes(whoheld, default_python):
    found = reports(whoheld, default_python, [*FAULTS, *HEALTHY], "fork", 4)
    for case in FAULTS:
        check(case, found[case])
    assert {case: found[case]["findings"] for case in HEALTHY} == dict.fromkeys(HEALTHY, [])

    contention = only(found["slow_holder"]["findings"])
    assert {party["process_name"] for party in contention["victims"]} == {"poster-0", "poster-1"}
    child = found["unread_output"]["findings"][0]["culprits"][1]
    assert (child["thread"], child["process"], child["process_name"]) == ("seq", None, None)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
@pytest.mark.parametrize("version", SUPPORTED)
def test_each_start_method_on_each_python(whoheld, version, method):
    faults = ["undrained", "killed_reader", "pool_lost_task", "result_under_lock", "slow_holder"]
    found = reports(whoheld, need_python(version), [*faults, "idle_pools"], method, 8)
    for case in faults:
        check(case, found[case])
    assert found["idle_pools"]["findings"] == []
