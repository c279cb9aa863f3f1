"""Pools, workers and pipelines are known by what they do, whatever they are built on."""

import pytest

from support.findings import first_finding, names, on, tags
from support.interpreters import SUPPORTED
from support.needs import need_python

POOL = "pool_exhausted"
EXPORTERS = {"exporter_a", "exporter_b"}
LENDERS = ["Pool", "BoundedPool", "StackPool", "Limiter", "ReadWriteLock"]


def trace(whoheld, version, command):
    program, *arguments = command.split()
    return whoheld.run(need_python(version), f"findings/{program}.py", *arguments).report


def quick_on_one(commands, quick):
    """Each command on every Python, of which only `quick` of them on one are not slow."""
    rows = []
    for command in commands:
        chosen = on(SUPPORTED, command, command)
        first = next(row for row in chosen if not row.marks) if command in quick else None
        rows += [
            row if row is first else pytest.param(*row.values, id=row.id, marks=pytest.mark.slow)
            for row in chosen
        ]
    return pytest.mark.parametrize(("version", "name"), rows)


def assert_at(parties, tag):
    assert parties
    for party in parties:
        assert tag in tags(party["stack"]), party


@quick_on_one(LENDERS, quick=["BoundedPool", "Limiter", "ReadWriteLock"])
def test_the_borrowers_of_any_lender_are_named(whoheld, version, name):
    finding = first_finding(trace(whoheld, version, f"lenders {name}"), POOL)
    assert names(finding["culprits"]) == EXPORTERS
    assert "request" in names(finding["victims"])
    assert_at(finding["culprits"], "CULPRIT")


@quick_on_one(LENDERS, quick=[])
def test_a_lender_that_is_given_back_to_in_time_is_no_finding(whoheld, version, name):
    assert trace(whoheld, version, f"lenders {name} fixed").findings(POOL) == []


@quick_on_one(LENDERS[:3], quick=["Pool"])
def test_threads_that_ended_with_a_loan_are_named_where_they_borrowed(whoheld, version, name):
    finding = first_finding(trace(whoheld, version, f"lenders {name} leak"), POOL)
    assert names(finding["culprits"]) == EXPORTERS
    assert names(finding["victims"]) == {"request"}
    assert "ended without giving back" in finding["summary"]
    for culprit in finding["culprits"]:
        assert any("LEAK" in tags([frame]) for frame in culprit["stack"])


@quick_on_one(["deque", "Queue", "ThreadPool"], quick=["deque", "ThreadPool"])
def test_the_workers_behind_any_queue_are_named(whoheld, version, name):
    finding = first_finding(trace(whoheld, version, f"workers {name}"), POOL)
    assert len(finding["culprits"]) == 2
    assert_at(finding["culprits"], "CULPRIT")
    assert "ping" in names(finding["victims"])


@quick_on_one(["deque", "Queue", "ThreadPool"], quick=[])
def test_enough_workers_are_no_finding(whoheld, version, name):
    assert trace(whoheld, version, f"workers {name} fixed").findings(POOL) == []


@quick_on_one(["starved", "backlog"], quick=["starved", "backlog"])
def test_the_stage_that_sets_the_pace_is_named(whoheld, version, name):
    finding = first_finding(trace(whoheld, version, f"pipeline {name}"), name)
    assert names(finding["culprits"]) == {"reader" if name == "starved" else "indexer"}
    assert names(finding["victims"]) == {"MainThread"}
    assert_at(finding["culprits"], "CULPRIT")
    assert_at(finding["victims"], "VICTIM")
    if name == "starved":
        assert "not by decoder" in finding["summary"]
        assert finding["explanation"]


@quick_on_one(["starved", "backlog"], quick=[])
def test_a_pipeline_that_keeps_up_is_no_finding(whoheld, version, name):
    assert trace(whoheld, version, f"pipeline {name} fixed").findings(name) == []


@quick_on_one(["lost_consumer"], quick=[])
def test_a_queue_whose_consumer_ended_is_a_backlog(whoheld, version, name):
    finding = first_finding(trace(whoheld, version, f"pipeline {name}"), "backlog")
    assert finding["summary"].startswith("indexer ended")


@quick_on_one(
    [
        "idle_workers_on_a_condition",
        "stocked_jobs_run_out",
        "calls_and_answers",
        "wait_group",
        "batch_on_a_queue",
        "batch_on_a_thread_pool",
        "results_of_a_batch",
        "flusher",
        "fed_by_a_timer",
        "fed_by_a_socket",
    ],
    quick=["stocked_jobs_run_out", "calls_and_answers", "batch_on_a_queue", "fed_by_a_timer"],
)
def test_a_healthy_lookalike_is_no_finding(whoheld, version, name):
    report = trace(whoheld, version, f"lookalikes {name}")
    assert [finding["summary"] for finding in report["findings"]] == []
