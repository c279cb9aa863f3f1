"""Queue waits and sync waits: the report agrees with what figures/waits.py measured itself."""

import pytest

from support.report import MS, assert_waited, assert_within

QUEUES = {
    "fifo": "Queue",
    "lifo": "Queue",
    "priority": "Queue",
    "subclass": "Queue",
    "simple": "SimpleQueue",
}
SYNC_WAITS = (
    *("event", "event_timeout", "condition", "condition_on_lock", "semaphore", "barrier"),
    *("future", "any_future", "join", "join_timeout", "queue_join"),
)
# Each wait in the program takes 300 ms, so none can hide below this.
BRIEF = 140 * MS


@pytest.fixture(scope="module")
def run(module_whoheld, python):
    return module_whoheld.run(python, "figures/waits.py")


@pytest.mark.parametrize("case", QUEUES)
def test_get_is_a_queue_wait(run, case):
    queue, wait = run.report.made_in(case, "queues"), run.truth[f"{case}-waiter"]["wait"]
    assert (queue["kind"], queue["put_wait_ns"]) == (QUEUES[case], 0)
    assert_within(queue["get_wait_ns"], wait)
    assert_waited(run.report.thread(f"{case}-waiter"), "queue_wait", wait)


def test_get_and_put_are_apart(run):
    queue, put = run.report.made_in("both_ends", "queues"), run.truth["both_ends-waiter"]["wait"]
    assert_within(queue["get_wait_ns"], run.truth["both_ends"]["get"])
    assert_within(queue["put_wait_ns"], put)
    assert_waited(run.report.thread("both_ends-waiter"), "queue_wait", put)


def test_idle_executor_worker_is_in_a_queue_wait(run):
    idle, worker = run.truth["executor"]["idle"], run.report.thread("idle_0")
    assert_waited(worker, "queue_wait", idle)
    queue = run.report.made_in("executor", "queues", kind="ThreadPoolExecutor")
    assert queue["get_wait_ns"] >= worker["time_ns"]["queue_wait"]


def test_items_are_counted_exactly(run):
    queue = run.report.made_in("counted", "queues")
    assert (queue["puts"], queue["gets"]) == (2000, 2000)


@pytest.mark.parametrize("case", SYNC_WAITS)
def test_sync_wait(run, case):
    thread = run.report.thread(f"{case}-waiter")
    assert_waited(thread, "sync_wait", run.truth[f"{case}-waiter"]["wait"])
    assert thread["time_ns"]["queue_wait"] == 0


def test_none_of_these_is_lock_contention_or_a_held_lock(run):
    for thread in run.report["threads"]:
        if thread["name"] not in ("counted", "consumer"):
            assert thread["time_ns"]["lock_wait"] < BRIEF, thread
            assert thread["lock_held_ns"] < BRIEF, thread
    for lock in run.report["locks"]:
        for use in lock["threads"]:
            if use["thread"] not in ("counted", "consumer"):
                assert max(use["wait_ns"], use["held_ns"] or 0) < BRIEF, lock
