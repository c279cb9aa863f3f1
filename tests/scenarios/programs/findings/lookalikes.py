"""Healthy programs that look like pools, busy workers or pipelines; the argument picks one."""

import collections
import contextlib
import queue
import socket
import sys
import threading
import time
from multiprocessing.pool import ThreadPool


def start(job, *arguments):
    thread = threading.Thread(target=job, args=arguments, daemon=True)
    thread.start()
    return thread


class Mailbox:
    def __init__(self, items=()):
        self.items, self.changed = collections.deque(items), threading.Condition()

    def put(self, item):
        with self.changed:
            self.items.append(item)
            self.changed.notify()

    def get(self):
        with self.changed:
            while not self.items:
                self.changed.wait()
            return self.items.popleft()


def sleep_for_each(jobs):
    while True:
        time.sleep(jobs.get())


def idle_workers_on_a_condition():
    jobs = Mailbox()
    for _ in range(3):
        start(sleep_for_each, jobs)
    for _ in range(4):
        time.sleep(0.12)
        jobs.put(0.15)


def stocked_jobs_run_out():
    for jobs in Mailbox([0.05, 0.05, 0.05, 0.3]), queue.Queue():
        for seconds in (0.05, 0.05, 0.05, 0.3) if isinstance(jobs, queue.Queue) else ():
            jobs.put(seconds)
        for _ in range(3):
            start(sleep_for_each, jobs)
    time.sleep(0.6)


def calls_and_answers():
    changed, state = threading.Condition(), {"turn": "client"}

    def await_turn(name):
        with changed:
            changed.wait_for(lambda: state["turn"] == name)

    def pass_turn(name):
        with changed:
            state["turn"] = name
            changed.notify_all()

    def serve():
        while True:
            await_turn("server")
            pass_turn("client")

    start(serve)
    for _ in range(4):
        time.sleep(0.12)
        pass_turn("server")
        await_turn("client")


def wait_group():
    class Group:
        count, changed = 0, threading.Condition()

        def add(self):
            with self.changed:
                self.count += 1

        def finish(self):
            with self.changed:
                self.count -= 1
                self.changed.notify_all()

        def join(self):
            with self.changed:
                while self.count:
                    self.changed.wait()

    group = Group()
    for _ in range(3):
        start(lambda: (group.add(), time.sleep(0.3), group.finish()))
    time.sleep(0.05)
    group.join()


def batch_on_a_queue():
    jobs = queue.Queue()

    def work():
        while True:
            time.sleep(jobs.get())
            jobs.task_done()

    for _ in range(3):
        start(work)
    for _ in range(60):
        jobs.put(0.02)
    jobs.join()


def batch_on_a_thread_pool():
    with ThreadPool(3) as pool:
        pool.map(time.sleep, [0.02] * 60, chunksize=1)
        list(pool.imap_unordered(time.sleep, [0.02] * 30))


def results_of_a_batch():
    jobs, results = queue.Queue(), queue.Queue()

    def work():
        while True:
            results.put(time.sleep(jobs.get()))

    for _ in range(2):
        start(work)
    for _ in range(24):
        jobs.put(0.04)
    for _ in range(24):
        results.get()
        time.sleep(0.002)


def flusher():
    records = queue.Queue()

    def flush():
        while records.get():
            time.sleep(0.6)
            with contextlib.suppress(queue.Empty):
                while True:
                    records.get_nowait()

    start(flush)
    for _ in range(80):
        records.put(True)
        time.sleep(0.01)


def fed_by_a_timer():
    ticks, never = queue.Queue(8), threading.Event()

    def tick():
        while not never.wait(0.05):
            ticks.put(0.002)

    start(tick)
    for _ in range(10):
        time.sleep(ticks.get())


def fed_by_a_socket():
    messages, listener = queue.Queue(8), socket.create_server(("127.0.0.1", 0))

    def send():
        with socket.create_connection(listener.getsockname()) as peer:
            for _ in range(10):
                time.sleep(0.06)
                peer.send(b"x")

    def receive():
        peer = listener.accept()[0]
        while peer.recv(1):
            messages.put(0.002)

    start(send)
    start(receive)
    for _ in range(10):
        time.sleep(messages.get())


globals()[sys.argv[1]]()
