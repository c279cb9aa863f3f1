"""Programs that wait for what nobody will do, and look-alikes that idle. The argument names one."""

import atexit
import queue
import select
import signal
import socket
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor

from stage import FIXED


def start(name, target, daemon=False):
    thread = threading.Thread(target=target, name=name, daemon=daemon)
    thread.start()
    return thread


def tick():
    while True:
        time.sleep(0.05)


def at_exit():
    closing = threading.Event()

    def engine():
        closing.wait()  # CULPRIT

    atexit.register(closing.set)
    if FIXED:
        start("stuck_0", engine, daemon=True)
    else:
        ThreadPoolExecutor(1, "stuck").submit(engine)


def at_exit_beside_a_daemon():
    start("ticker", tick, daemon=True)
    at_exit()


def closed_under(wait):
    listener = socket.create_server(("127.0.0.1", 0))
    server = start("stuck_0", lambda: wait(listener))
    time.sleep(0.2)
    if FIXED:
        listener.shutdown(socket.SHUT_RDWR)
    listener.close()
    with socket.socket():  # takes the same number
        server.join()


def closed_under_select():
    closed_under(lambda listener: select.select([listener], [], []))  # CULPRIT


def closed_under_accept():
    closed_under(lambda listener: listener.accept())  # CULPRIT


def no_end_marker():
    rows = queue.Queue()

    def produce():
        for row in range(3):
            time.sleep(0.02)
            rows.put(row)
        if FIXED:
            rows.put(None)

    def consume():
        while rows.get() is not None:  # CULPRIT
            pass

    start("producer", produce)
    start("stuck_0", consume).join()


def never_ready():
    ready = threading.Event()

    def load():
        time.sleep(0.05)
        if FIXED:
            ready.set()

    threading.current_thread().name = "stuck_0"
    start("loader", load)
    ready.wait()  # CULPRIT


def dispatcher_died():
    calls = queue.Queue()

    def dispatch():
        for _ in range(3):
            reply = calls.get()
            time.sleep(0.01)
            reply.set_result(None)

    def call():
        for _ in range(3 if FIXED else 4):
            calls.put(reply := Future())
            reply.result()  # CULPRIT

    start("dispatcher", dispatch)
    caller = start("stuck_0", call)
    while caller.is_alive():
        time.sleep(0.05)


# Those below are healthy.


def idle_service():
    """Its worker has had a job from the main thread, which has gone on to its exit."""
    jobs = queue.Queue()
    listener = socket.create_server(("127.0.0.1", 0))
    start("worker", lambda: [jobs.get() for _ in range(9)])
    start("acceptor", lambda: jobs.put(listener.accept()))
    time.sleep(0.05)
    jobs.put("warm up")


def waits_for_a_signal():
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    start("warmer", lambda: time.sleep(0.05))
    stop.wait()


def timer_is_due():
    done = threading.Event()
    threading.Timer(600, done.set).start()
    start("waiter", done.wait)


globals()[sys.argv[1]]()
