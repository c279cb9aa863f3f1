"""Greenlets under gevent's monkey-patching have the same findings as threads."""

import importlib.util

import pytest

from support.findings import first_finding, tags
from support.needs import need
from support.report import MS, only

# The finding's kind, its resource, and the name and line of a culprit and of a victim.
CASES = {
    "lock": ("lock_contention", "plain_lock", "holder", "LOCK", "waiter", "WANTS_LOCK"),
    "rlock": ("lock_contention", "reentrant_lock", "keeper", "RLOCK", "seeker", "WANTS_RLOCK"),
    "chain": ("lock_contention", "chained_lock", "chained", "CHAINED", "reader", "WANTS_CHAINED"),
    "green_semaphore": (
        *("pool_exhausted", "green_slots"),
        *("green_a", "SLOT", "green_c", "WANTS_SLOT"),
    ),
    "patched_semaphore": (
        *("pool_exhausted", "patched_slots"),
        *("patched_a", "PERMIT", "patched_c", "WANTS_PERMIT"),
    ),
    "green_queue": (
        *("queue_full", "green_outbox"),
        *("green_shipper", "GREEN_SHIP", "green_producer", "GREEN_PUT"),
    ),
    "patched_queue": ("queue_full", "patched_outbox", "shipper", "SHIP", "producer", "PUT"),
    "connection_pool": (
        *("pool_exhausted", "connections"),
        *("query_a", "QUERY", "query_b", "WANTS_CONNECTION"),
    ),
    "pool": ("pool_exhausted", "Pool._semaphore", "job", "JOB", "pool", "SPAWN"),
}


@pytest.fixture(scope="module", autouse=True)
def _gevent():
    need(importlib.util.find_spec("gevent"), "The module gevent", "run ./dev test")


@pytest.fixture(scope="module")
def report(module_whoheld, default_python):
    return module_whoheld.run(default_python, "loops/greenlets.py", *CASES, "deadlock").report


@pytest.fixture(scope="module")
def others(module_whoheld, default_python):
    ways = ("giving_up", "blocker", "frameless")
    return module_whoheld.run(default_python, "loops/greenlets.py", *ways).report


def about(report, name):
    (finding,) = [it for it in report["findings"] if (it["resource"] or {}).get("name") == name]
    return finding


def lines(parties):
    return {(party["task"], *tags(party["stack"])) for party in parties}


@pytest.mark.parametrize("case", CASES)
def test_who_held_up_whom(report, case):
    kind, resource, culprit, culprit_line, victim, victim_line = CASES[case]
    finding = about(report, resource)
    assert finding["kind"] == kind
    assert (culprit, culprit_line) in lines(finding["culprits"])
    assert (victim, victim_line) in lines(finding["victims"])
    assert {party["thread"] for party in finding["culprits"]} == {"MainThread"}


def test_a_chain_runs_through_an_event_a_join_and_a_result(report):
    root = about(report, "chained_lock")["explanation"]["roots"][0]
    chain = [link["task"] for link in root["chain"]]
    assert chain == ["reader", "chained", "preparer", "parse", "fetcher"]
    assert (root["doing"], tags(root["stack"])) == ("sleeping", {"ROOT"})


def test_a_deadlock_has_its_cycle(report):
    edges = first_finding(report, "deadlock")["edges"]
    assert {
        (it["holds"]["name"], it["wants"]["name"], *tags(it["want_stack"])) for it in edges
    } == {
        ("left", "right", "FORWARDS"),
        ("right", "left", "BACKWARDS"),
    }


def test_timeouts_and_kills_end_a_wait(others):
    assert only(others["tasks"], name="impatient")["timeouts"] == 1
    assert only(others["tasks"], name="doomed")["cancellations"] == 1
    assert others.lock(name="plain_lock")["acquisitions"] == 1


def test_a_greenlet_that_blocks_the_hub_is_named(others):
    (finding,) = others.findings("loop_blocked")
    assert lines(finding["culprits"]) == {("blocker", "BLOCK")}
    assert finding["worst"]["duration_ns"] > 130 * MS


def test_a_wait_with_no_stack(others):
    assert others.queue(name="green_outbox")["get_contentions"] == 6
