"""Waiting is not being held up: these programs have no findings."""

import pytest

from support.findings import first_finding, names, on, tags
from support.interpreters import SUPPORTED
from support.needs import need_python

ENDING = [
    "idle_workers",
    "one_thread_computes",
    "main_polls_join",
    "consumer_keeps_up",
    "workers_feed_their_own_queue",
    "lock_as_signal",
    "lock_as_start_signal",
    "condition_waiters",
    "brief_locking",
    "many_threads_start",
    "event_loop_with_helpers",
    "batches",
    "cancelled_batch",
    "idle_feeder",
    "idle_process_pool",
]
ENDLESS = ["idle_server", "idle_forever", "signal_never_comes"]


def check_no_findings(run):
    assert [finding["summary"] for finding in run.report["findings"]] == []
    assert "None in what was checked" in " ".join(run.stderr.split())


@pytest.mark.parametrize(
    ("version", "name"), [row for name in ENDING + ENDLESS for row in on(SUPPORTED, name, name)]
)
def test_waiting_is_no_finding(whoheld, version, name):
    options = {"flags": ["--timeout", 1.5], "status": None} if name in ENDLESS else {}
    check_no_findings(whoheld.run(need_python(version), "findings/healthy.py", name, **options))


def test_an_empty_program(whoheld, python):
    check_no_findings(whoheld.run_command(python, "-c", "pass"))


def test_turns_to_accept_hold_up_only_a_thread_with_other_work(whoheld, default_python):
    check_no_findings(whoheld.run(default_python, "findings/accepting_in_turn.py"))
    report = whoheld.run(default_python, "findings/accepting_in_turn.py", "reporter").report
    finding = first_finding(report, "lock_contention")
    assert "reporter" in names(finding["victims"])
    assert tags(finding["culprits"][0]["stack"]) == {"CULPRIT"}
