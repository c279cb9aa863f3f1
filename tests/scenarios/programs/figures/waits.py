"""Waits on queues, and on the other things that are built of throw-away locks."""

import concurrent.futures
import contextlib
import queue
import threading
import time

from timing import PAUSE, now, own_truth, run, spawn, timed, wait_for, waiter


def starve(made):
    with waiter(made.get):
        made.put(1)


def fifo():
    starve(queue.Queue())


def lifo():
    starve(queue.LifoQueue())


def priority():
    starve(queue.PriorityQueue())


class Inbox(queue.Queue):
    def get(self):
        return super().get(timeout=30)


def subclass():
    starve(Inbox())


def simple():
    starve(queue.SimpleQueue())


def both_ends():
    made = queue.Queue(1)
    with timed("get"), contextlib.suppress(queue.Empty):
        made.get(timeout=PAUSE / 2)
    made.put(1)
    with waiter(made.put, 2):
        made.get()


def executor():
    with concurrent.futures.ThreadPoolExecutor(1, thread_name_prefix="idle") as pool:
        first = pool.submit(now).result()
        start = now()
        time.sleep(PAUSE)
        end = now()
        pool.submit(now)
    own_truth()["idle"] = [end - start, now() - first]


def event():
    made = threading.Event()
    with waiter(made.wait):
        made.set()


def event_timeout():
    with waiter(threading.Event().wait, PAUSE):
        pass


def wait_on_condition(made):
    def wait():
        with made:
            made.wait_for(lambda: ready)

    ready = False
    with waiter(wait), made:
        ready = True
        made.notify()


def condition():
    wait_on_condition(threading.Condition())


def condition_on_lock():
    wait_on_condition(threading.Condition(threading.Lock()))


def semaphore():
    made = threading.Semaphore(0)
    with waiter(made.acquire):
        made.release()


def barrier():
    made = threading.Barrier(2)
    with waiter(made.wait):
        made.wait()


def future():
    made = concurrent.futures.Future()
    with waiter(made.result):
        made.set_result(1)


def any_future():
    made = concurrent.futures.Future()
    with waiter(concurrent.futures.wait, [made]):
        made.set_result(1)


def join():
    with waiter(spawn("joined", time.sleep, PAUSE).join):
        pass


def join_timeout():
    with waiter(spawn("not-joined", time.sleep, 1.5 * PAUSE).join, PAUSE):
        pass


def queue_join():
    made = queue.Queue()
    made.put(1)
    with waiter(made.join):
        made.task_done()


def counted():
    made = queue.Queue(8)
    consumer = spawn("consumer", wait_for, lambda: [made.get() for _ in range(2000)])
    for item in range(2000):
        made.put(item)
    consumer.join()


run(
    together=[fifo, lifo, priority, subclass, simple, both_ends, executor]
    + [event, event_timeout, condition, condition_on_lock, semaphore, barrier]
    + [future, any_future, join, join_timeout, queue_join],
    in_turn=[counted],
)
