"""Greenlets that hold one another up under gevent's monkey-patching, in each way that is named."""

from gevent import monkey

monkey.patch_all()

import queue
import sys
import threading
import time

import gevent
import gevent.event
import gevent.lock
import gevent.pool
import gevent.queue

NAP = 0.15
plain_lock, reentrant_lock, chained_lock = threading.Lock(), threading.RLock(), threading.Lock()
left, right = threading.Lock(), gevent.lock.RLock()
green_slots, patched_slots = gevent.lock.BoundedSemaphore(2), threading.Semaphore(2)
green_outbox, patched_outbox = gevent.queue.Queue(1), queue.Queue(1)
connections = queue.LifoQueue()
workers = gevent.pool.Pool(2)


def together(**functions):
    greenlets = [gevent.Greenlet(function) for function in functions.values()]
    for greenlet, name in zip(greenlets, functions):
        greenlet.name = name
        greenlet.start()
    gevent.joinall(greenlets, raise_error=True)


def lock():
    def holder():
        with plain_lock:
            time.sleep(NAP)  # LOCK

    def waiter():
        plain_lock.acquire()  # WANTS_LOCK
        plain_lock.release()

    gevent.joinall([gevent.spawn(holder), gevent.spawn(waiter)])


def rlock():
    def hold():
        with reentrant_lock, reentrant_lock:
            time.sleep(NAP)  # RLOCK

    def wait():
        with reentrant_lock:  # WANTS_RLOCK
            pass

    threads = [
        threading.Thread(target=hold, name="keeper"),
        threading.Thread(target=wait, name="seeker"),
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def green_semaphore():
    def borrow():
        with green_slots:  # WANTS_SLOT
            time.sleep(NAP)  # SLOT

    together(green_a=borrow, green_b=borrow, green_c=borrow)


def patched_semaphore():
    def borrow():
        with patched_slots:  # WANTS_PERMIT
            time.sleep(NAP)  # PERMIT

    together(patched_a=borrow, patched_b=borrow, patched_c=borrow)


def green_queue():
    def produce():
        for item in (1, 2, 3, 4, StopIteration):
            green_outbox.put(item)  # GREEN_PUT

    def consume():
        for _ in green_outbox:
            time.sleep(NAP)  # GREEN_SHIP

    together(green_producer=produce, green_shipper=consume)


def patched_queue():
    def produce():
        for item in (1, 2, 3, 4, None):
            patched_outbox.put(item)  # PUT

    def consume():
        while patched_outbox.get():
            time.sleep(NAP)  # SHIP

    together(producer=produce, shipper=consume)


def connection_pool():
    def query():
        for _ in range(2):
            connection = connections.get()  # WANTS_CONNECTION
            time.sleep(NAP)  # QUERY
            connections.put(connection)
            time.sleep(0.01)

    connections.put(object())
    together(query_a=query, query_b=query)


def pool():
    def job():
        time.sleep(NAP)  # JOB

    for _ in range(6):
        workers.spawn(job)  # SPAWN
    workers.join()


def chain():
    """A holder waits for an Event, whose setter joins a greenlet, which waits for a result."""
    ready, result = threading.Event(), gevent.event.AsyncResult()

    def fetch():
        time.sleep(2 * NAP)  # ROOT
        result.set(1)

    def parse():
        result.get()

    def prepare():
        gevent.spawn(parse).join()
        ready.set()

    def hold():
        with chained_lock:
            ready.wait()  # CHAINED

    def read():
        with chained_lock:  # WANTS_CHAINED
            pass

    together(fetcher=fetch, preparer=prepare, chained=hold, reader=read)


def giving_up():
    def hold():
        with plain_lock:
            time.sleep(NAP)

    def impatient():
        assert not plain_lock.acquire(timeout=0.02)

    def doomed():
        plain_lock.acquire()

    holder, other, victim = map(gevent.spawn, (hold, impatient, doomed))
    time.sleep(0.05)
    victim.kill()
    gevent.joinall([holder, other])


def frameless():
    """A greenlet may run a method of C's, and so wait with no stack at all."""
    for _ in range(3):
        getters = [gevent.spawn(green_outbox.get), gevent.spawn(lambda: green_outbox.get())]
        time.sleep(0.05)
        green_outbox.put(1)
        green_outbox.put(2)
        gevent.joinall(getters)


def deadlock():
    def forwards():
        with left:
            time.sleep(0.01)
            with right:  # FORWARDS
                pass

    def backwards():
        with right:
            time.sleep(0.01)
            with left:  # BACKWARDS
                pass

    greenlets = [gevent.spawn(forwards), gevent.spawn(backwards)]
    time.sleep(0.7)
    gevent.killall(greenlets)


def blocker():
    def block():
        time.sleep(0.05)
        monkey.get_original("time", "sleep")(NAP)  # BLOCK

    together(blocker=block, ticker=lambda: [time.sleep(0.01) for _ in range(10)])


gevent.joinall([gevent.spawn(globals()[name]) for name in sys.argv[1:]], raise_error=True)

# Patching comes before the other imports.
# ruff: noqa: E402
