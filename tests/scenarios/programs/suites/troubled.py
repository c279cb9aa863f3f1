"""A suite with one of each trouble, and quiet tests between them."""

import asyncio
import atexit
import queue
import threading
import time

import bank
import pytest

shared = threading.Lock()
signals = []
atexit.register(print, "atexit ran")


@pytest.mark.parametrize("round", [1, 2])
def test_leaves_a_signal_held(round):
    """That is in no order with `shared`, and is no common outer lock of later tests."""
    with shared:
        signals.append(threading.Lock())
        signals[-1].acquire()
    with shared:
        pass


def test_posts():
    bank.post(bank.Ledger(), bank.Audit())


def test_contends():
    bank.wait_behind(shared, 0.15)


def test_is_quiet():
    assert threading.active_count() == 1
    with shared:
        time.sleep(0.06)


def test_contends_again():
    bank.wait_behind(shared, 0.15)


@pytest.mark.whoheld(timeout=0.6)
def test_loses_its_producer():
    rows = queue.Queue()

    def produce():
        rows.put(1)

    bank.start(produce, name="producer")
    while rows.get():
        pass


@pytest.mark.whoheld(timeout=0.4)
def test_deadlocks():
    for thread in bank.deadlock("joined"):
        thread.join()


def test_leaves_a_deadlock():
    bank.deadlock("left")


@pytest.mark.whoheld(lock_wait=0.02)
def test_is_over_its_lock_wait():
    bank.wait_behind(threading.Lock(), 0.08)


@pytest.mark.whoheld(lock_wait=5, loop_lag=5)
def test_is_within_its_budget():
    bank.wait_behind(threading.Lock(), 0.001)


@pytest.mark.whoheld(lock_wait=0.03)
def test_pays_for_no_earlier_deadlock():
    time.sleep(0.06)


@pytest.mark.whoheld(loop_lag=0.05)
def test_is_over_its_loop_lag():
    async def main():
        await asyncio.sleep(0.02)
        time.sleep(0.15)
        await asyncio.sleep(0.02)

    asyncio.run(main())


@pytest.mark.whoheld(timeout=0.3)
def test_catches_everything():
    done = threading.Event()
    sleeper = bank.start(done.wait, 60, name="\x1b[2Jsleeper")
    try:
        sleeper.join()
    except BaseException:
        done.set()


@pytest.mark.whoheld(lockwait=1)
def test_has_a_wrong_marker():
    pass


def test_reviews():
    bank.review(bank.Ledger(), bank.Audit())
