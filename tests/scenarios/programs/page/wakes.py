"""The main thread waits in each way in turn, and a thread named for the way ends the wait."""

import concurrent.futures
import multiprocessing
import queue
import threading
import time


def wake(waiting, act):
    while not waiting:
        time.sleep(0.01)
    time.sleep(0.08)
    act()


def case(name, wait, act):
    waiting = []
    waker = threading.Thread(target=wake, name=name, args=(waiting, act))
    waker.start()
    waiting.append(True)
    (wait or waker.join)()
    waker.join()


def notify():
    with condition:
        condition.notify()


def await_notice():
    with condition:
        condition.wait()


inbox, simple = queue.Queue(1), queue.SimpleQueue()
event, permits, condition = threading.Event(), threading.Semaphore(0), threading.Condition()
barrier, future = threading.Barrier(2), concurrent.futures.Future()

case("get", inbox.get, lambda: inbox.put(1))
inbox.put(1)
case("put", lambda: inbox.put(2), inbox.get)
case("simple", simple.get, lambda: simple.put(1))
case("event", event.wait, event.set)
case("semaphore", permits.acquire, permits.release)
case("condition", await_notice, notify)
case("barrier", barrier.wait, barrier.wait)
case("future", future.result, lambda: future.set_result(1))
case("join", None, int)
threading.Event().wait(0.07)
# Any process could have released this one, so its waker is unknown.
shared = multiprocessing.get_context("fork").Semaphore(0)
threading.Timer(0.07, shared.release).start()
shared.acquire()
