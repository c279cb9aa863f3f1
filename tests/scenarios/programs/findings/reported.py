"""Faults as bug reports describe them, and healthy look-alikes. The argument names one."""

import atexit
import collections
import http.server
import multiprocessing
import os
import queue
import signal
import socket
import socketserver
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

from backend import backend

context = multiprocessing.get_context("fork")


def start(name, target, *arguments, daemon=False):
    thread = threading.Thread(target=target, args=arguments, name=name, daemon=daemon)
    thread.start()
    return thread


def run(**jobs):
    for thread in [start(name, job) for name, job in jobs.items()]:
        thread.join()


def fork(name, target, *arguments):
    process = context.Process(target=target, args=arguments, name=name)
    process.start()
    return process


def tick():
    while True:
        time.sleep(0.1)


def fail():
    raise OSError  # RAISES


def pause(seconds):
    time.sleep(seconds)  # SLOW


# Threads that hang


def producer_died():
    rows = queue.Queue()
    start("ticker", tick, daemon=True)
    start("producer", lambda: (rows.put(1), fail()))
    while rows.get():
        pass


def consumer_died():
    rows = queue.Queue(1)
    start("ticker", tick, daemon=True)
    start("consumer", lambda: (rows.get(), fail()))
    while True:
        rows.put(1)


def consuming_task_died():
    rows = queue.Queue(1)
    with ThreadPoolExecutor(1, "pool") as pool:
        pool.submit(lambda: (rows.get(), pause(0.1), fail()))
        while True:
            rows.put(1)


def never_done():
    jobs = queue.Queue()

    def consume():
        while True:
            try:
                if jobs.get(timeout=0.2):  # GETS
                    jobs.task_done()
            except queue.Empty:
                pass

    start("consumer", consume, daemon=True)
    for job in range(3):
        jobs.put(job)
    jobs.join()


def lost_notify():
    changed = threading.Condition()

    def announce():
        with changed:  # NOTIFIES
            changed.notify()

    def listen():
        time.sleep(0.1)
        with changed:
            changed.wait()

    run(loader=announce, user=listen)


def no_daemon():
    jobs = queue.Queue()
    start("worker", lambda: [jobs.get() for _ in range(2)])  # GETS
    jobs.put(1)


def never_served():
    socketserver.TCPServer(("127.0.0.1", 0), None).shutdown()  # WAITS


def long_chain(number=0):
    if number == 20:
        threading.Event().wait()  # WAITS
    start(f"link-{number + 1}", long_chain, number + 1).join()


class Shelf:
    """A read-write lock."""

    readers, changed = 0, threading.Condition()

    def enter(self, to_write=False):
        with self.changed:
            while to_write and self.readers:
                self.changed.wait()  # WAITS
            self.readers += 1

    def leave(self):
        with self.changed:
            self.readers -= 1
            self.changed.notify_all()


def upgrade():
    shelf = Shelf()
    for _ in range(3):
        shelf.enter()
        shelf.leave()
    shelf.enter()
    shelf.enter(to_write=True)


# Pools and servers


class Desk:
    """A pool that hands what comes back to the first in line."""

    def __init__(self):
        self.lock, self.is_free, self.line = threading.Lock(), True, collections.deque()

    def __enter__(self):
        with self.lock:
            if self.is_free:
                self.is_free = False
                return
            self.line.append(turn := threading.Event())
        turn.wait()

    def __exit__(self, *_):
        with self.lock:
            if self.line:
                self.line.popleft().set()
            else:
                self.is_free = True


def handed_loans():
    desk = Desk()

    def use(seconds):
        for _ in range(3):
            with desk:  # BORROWS
                pause(seconds)
            time.sleep(0.03)

    run(exporter=lambda: use(0.3), request=lambda: use(0))


def serve(server_class, clients, requests):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            pause(0.2)
            self.send_error(404)

    server = server_class(("127.0.0.1", 0), Handler)
    start("server", server.serve_forever, daemon=True)
    load = f"""
import socket, time
time.sleep(0.2)
for _ in range({requests}):
    clients = [socket.create_connection({server.server_address}) for _ in range({clients})]
    for client in clients:
        client.sendall(b"GET / HTTP/1.0\\n\\n")
    for client in clients:
        client.makefile().read()
"""
    subprocess.run([sys.executable, "-IS", "-c", load], env={}, check=True)


def clients_queue():
    serve(http.server.HTTPServer, clients=5, requests=2)


def no_answer():
    with backend() as connect, connect() as connection:
        connection.sendall(b"60\n")
        connection.recv(2)  # WAITS


def round_answers():
    with backend() as connect, connect() as connection:
        for _ in range(3):
            connection.sendall(b"0.5\n")
            connection.recv(2)  # WAITS


def own_server():
    def answer(listener):
        with listener.accept()[0] as client:
            while client.recv(1):
                pause(0.25)
                client.send(b"!")

    listener = socket.create_server(("127.0.0.1", 0))
    start("server", answer, listener, daemon=True)
    time.sleep(0.15)
    with socket.create_connection(listener.getsockname()) as connection:
        for _ in range(4):
            connection.send(b"?")
            connection.recv(1)


def slow_middle():
    raw, done = queue.Queue(2), queue.Queue(2)
    start("reader", lambda: [raw.put(row) for row in range(20)])
    start("resizer", lambda: [done.put((raw.get(), pause(0.04))) for _ in range(20)])
    for _ in range(20):
        done.get()
        time.sleep(0.002)


# Processes


def starved_by_a_process():
    raw = context.Queue()
    batches = context.Queue()
    fork("reader", lambda: [raw.put(pause(0.06)) for _ in range(16)])
    fork("decoder", lambda: [batches.put(raw.get()) for _ in range(16)])
    for _ in range(16):
        batches.get()
        time.sleep(0.005)


def backlog_of_a_process():
    rows = context.Queue()
    writer = fork("writer", lambda: [pause(rows.get()) for _ in range(200)])
    atexit.register(writer.kill)
    for _ in range(130):
        rows.put(0.04)  # PUTS
        time.sleep(0.01)


def busy_processes():
    with ProcessPoolExecutor(1, context) as pool:

        def call():
            for _ in range(3):
                pool.submit(pause, 0.15).result()

        run(caller_a=call, caller_b=call, caller_c=call)


def backlog_of_an_executor():
    with ProcessPoolExecutor(1, context) as pool:
        for _ in range(50):
            pool.submit(pause, 0.1)  # PUTS
            time.sleep(0.025)
        pool.shutdown(cancel_futures=True)


def crash():
    pause(0.3)
    os.kill(os.getpid(), signal.SIGKILL)


def joined_pool():
    pool = context.Pool(1)
    pool.apply_async(crash)
    pool.close()
    pool.join()


def await_item():
    queue.Queue().get()  # GETS


def task_hangs():
    ProcessPoolExecutor(1, context).submit(await_item).result()


def dead_at_barrier():
    barrier = context.Barrier(2)
    fork("rank-1", crash)
    fork("rank-0", barrier.wait).join()


def unread_at_exit():
    global results
    results = context.Queue()
    results.put(bytes(100_000))  # PUTS


def input_left_open():
    child = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    child.stdout.read()  # WAITS


def left_in_background():
    subprocess.run("sleep 5 &", shell=True, capture_output=True)  # WAITS


def crowd_of_children():
    subprocess.run("for n in $(seq 260); do sleep 60 & done; wait", shell=True)


# Those below are healthy.


def enough_threads():
    serve(http.server.ThreadingHTTPServer, clients=4, requests=2)


def long_poll():
    with backend() as connect, connect() as connection:
        while True:
            connection.sendall(b"0.5\n")
            connection.recv(2)


def outlives_a_helper():
    jobs, listener = queue.Queue(), socket.create_server(("127.0.0.1", 0))
    start("acceptor", lambda: jobs.put(listener.accept()), daemon=True)
    start("worker", lambda: [jobs.get() for _ in range(2)], daemon=True)
    start("warmer", lambda: (jobs.put(1), fail()))
    threading.Event().wait()


def done_by_a_later_stage():
    jobs, pool = queue.Queue(), ThreadPoolExecutor(1)

    def dispatch():
        while jobs.get():
            pool.submit(time.sleep, 60).add_done_callback(lambda _: jobs.task_done())

    start("dispatcher", dispatch, daemon=True)
    jobs.put(1)
    jobs.join()


def idle_on_a_manager():
    with context.Manager() as manager:
        jobs = manager.Queue()
        worker = fork("worker", lambda: [jobs.get() for _ in range(2)])
        for job in range(2):
            time.sleep(0.7)
            jobs.put(job)
        worker.join()


def batch_of_processes():
    jobs, results = context.Queue(), context.Queue()
    for job in range(60):
        jobs.put(job)
    for name in "ab":
        fork(name, lambda: [results.put((jobs.get(), pause(0.03))) for _ in range(30)])
    for _ in range(60):
        results.get()
        time.sleep(0.002)


def calls_to_processes():
    jobs, results = context.Queue(), context.Queue()
    for name in "ab":
        worker = fork(name, lambda: [results.put((jobs.get(), pause(0.05))) for _ in range(20)])
        atexit.register(worker.kill)
    for job in range(16):
        jobs.put(job)
        results.get()
        time.sleep(0.02)


def idle_after_a_process():
    stop = context.Event()
    fork("migration", int).join()
    stop.wait()


def timer_is_asleep():
    jobs = queue.Queue()
    start("timer", lambda: jobs.put(time.sleep(60)), daemon=True)
    jobs.put(1)
    start("worker", lambda: [jobs.get() for _ in range(9)]).join()


class Channel:
    def __init__(self):
        self.lock, self.line = threading.Lock(), collections.deque()

    def send(self):
        with self.lock:
            self.line.popleft().set()

    def receive(self):
        with self.lock:
            self.line.append(turn := threading.Event())
        turn.wait()


def stages_on_channels():
    channels = [Channel() for _ in range(6)]

    def relay(number):
        while True:
            channels[number].receive()
            channels[number + 1].send()

    for number in range(4):
        start(f"stage-{number}", relay, number, daemon=True)
    start("sink", lambda: [channels[4].receive() for _ in range(9)], daemon=True)
    for _ in range(4):
        time.sleep(0.25)
        channels[0].send()


def counted_readers():
    guard, gate, readers = threading.Lock(), threading.Lock(), []

    def enter():
        with guard:
            if not readers:
                gate.acquire()
            readers.append(None)

    def leave():
        with guard:
            readers.pop()
            if not readers:
                gate.release()

    for name in "ab":
        start(name, lambda: (enter(), leave())).join()


globals()[sys.argv[1]]()
