"""Every way to use a Lock or an RLock. Each case makes its own."""

import _thread
import os
import threading
import time

from timing import PAUSE, at_most, contend, own_truth, run, spawn, timed, wait_for


def lock():
    made = threading.Lock()
    contend(made.acquire, made.release)


def rlock():
    made = threading.RLock()
    contend(made.acquire, made.release)


def with_statement():
    made = threading.Lock()
    contend(made.__enter__, lambda: made.__exit__(None, None, None))


def aliases():
    made = _thread.allocate()
    contend(made.acquire_lock, made.release_lock)


class Subclassed(_thread.RLock):
    def __enter__(self):
        return super().acquire(timeout=30)


def subclassed():
    made = Subclassed()
    contend(made.__enter__, made.release)


def giving_up():
    made = threading.Lock()

    def give_up():
        for _ in range(4):
            assert not made.acquire(False)
        assert not made.acquire(blocking=False)
        assert not made.acquire(timeout=0)
        with timed("wait"):
            assert not made.acquire(timeout=PAUSE / 2)
            assert not made.acquire(True, PAUSE / 2)

    with at_most("held"), made, timed("held"):
        spawn("giving_up-waiter", give_up).join()


def reentry():
    made = threading.RLock()
    with at_most("held"), made, timed("held"):
        for _ in range(3):
            with made, made:
                time.sleep(PAUSE / 6)
            time.sleep(PAUSE / 6)
    time.sleep(PAUSE / 2)


def handed_over():
    made = threading.Lock()

    def release_later():
        time.sleep(PAUSE)
        start = time.monotonic_ns()
        made.release()
        released.extend((start, time.monotonic_ns()))

    released, before = [], time.monotonic_ns()
    made.acquire()
    after = time.monotonic_ns()
    spawn("handed_over-releaser", release_later).join()
    own_truth()["held"] = [released[0] - after, released[1] - before]
    time.sleep(PAUSE / 2)


def condition_wait():
    """The wait lets go of both levels of the hold, and then restores them."""
    made = threading.RLock()
    condition = threading.Condition(made)
    with made, made:
        with timed("held"):
            time.sleep(PAUSE / 2)
        wait_for(condition.wait, PAUSE)
        with timed("held"):
            time.sleep(PAUSE / 2)


def nested():
    outer = threading.Lock()
    inner = threading.RLock()
    with at_most("held"), outer, timed("held"), inner:
        time.sleep(PAUSE)


def passed_on():
    def use(turnstile):
        with turnstile:
            pass

    spawn("passed_on-user", use, threading.Lock()).join()


def first_tenant():
    return threading.Lock()


def second_tenant():
    return threading.Lock()


def reused_address():
    """Each lock dies held, and its address goes to a lock from another line."""
    first, second = set(), set()
    for _ in range(2000):
        made = first_tenant()
        made.acquire()
        first.add(id(made))
        del made
        made = second_tenant()
        second.add(id(made))
        for _ in range(2):
            with made:
                pass
        del made
    assert first & second
    time.sleep(PAUSE)


def counted():
    plain = threading.Lock()
    reentrant = threading.RLock()

    def count():
        for _ in range(20_000):
            with plain:
                pass
            with reentrant, reentrant:
                pass

    for thread in [spawn(f"counter-{number}", count) for number in range(4)]:
        thread.join()


def taking_turns():
    """Threads that know a Condition's lock meet those that are taking it back after a wait."""
    made = threading.Lock()
    condition = threading.Condition(made)
    turns = [0]

    def play(side):
        for _ in range(2000):
            with condition:
                condition.wait_for(lambda: turns[0] % 2 == side)
                turns[0] += 1
                condition.notify_all()
            with made:
                os.sched_yield()

    for thread in [spawn(f"player-{side}", play, side) for side in range(2)]:
        thread.join()


def familiar():
    """Both threads have used the lock often before one has to wait for it."""
    made = threading.Lock()
    ready, held = threading.Event(), threading.Event()

    def use_often():
        for _ in range(1000):
            with made:
                pass

    def rival():
        use_often()
        ready.set()
        held.wait()
        wait_for(made.acquire)
        made.release()

    thread = spawn("familiar-waiter", rival)
    ready.wait()
    # The brief holds count too, and it can lose its core in one.
    with at_most("held"):
        use_often()
        with made, timed("held"):
            held.set()
            time.sleep(PAUSE)
    thread.join()


run(
    together=[lock, rlock, with_statement, aliases, subclassed, giving_up, reentry]
    + [handed_over, condition_wait, nested, passed_on],
    in_turn=[reused_address, counted, taking_turns, familiar],
)
