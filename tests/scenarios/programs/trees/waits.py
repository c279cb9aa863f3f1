"""Processes that wait for one another: waits.py CASE START_METHOD. Tags mark the lines to name."""

import concurrent.futures
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time

CASES = {}


def case(function):
    CASES[function.__name__] = function


def start(name, target, *args):
    process = context.Process(target=target, args=args, name=name)
    process.start()
    return process


def tick():
    while True:
        time.sleep(0.05)


def load(results):
    results.put(bytes(1_000_000))


def work(jobs, results=None, timeout=None):
    while True:
        try:
            job = jobs.get(timeout=timeout)  # TAKES
        except multiprocessing.queues.Empty:
            continue
        if job == "crash":
            time.sleep(0.25)
            os.kill(os.getpid(), signal.SIGKILL)
        if job == "raise":
            raise SystemExit(1)
        if results:
            results.put(job)


def take_both(first, second, barrier):
    with first:
        barrier.wait()
        with second:  # SECOND
            pass


def keep(lock, barrier):
    barrier.wait()
    for _ in range(8):
        with lock:
            time.sleep(0.06)  # KEEPS
        time.sleep(0.01)


def post(lock, barrier):
    barrier.wait()
    for _ in range(8):
        time.sleep(0.03)
        with lock:  # POSTS
            pass


def crash(_):
    time.sleep(0.25)  # CRASHES
    os.kill(os.getpid(), signal.SIGKILL)


def share(lock):
    global pool_lock
    pool_lock = lock


def use_shared_lock():
    with pool_lock:  # IN_TASK
        pass


def answer(connection):
    connection.send(bytes(5_000_000))  # ANSWERS


# Faults


@case
def undrained():
    results = context.Queue()
    start("loader", load, results).join()  # JOINS_LOADER


@case
def undrained_beside_a_thread():
    threading.Thread(target=tick, daemon=True).start()
    CASES["undrained"]()


@case
def no_sentinel():
    jobs = context.Queue()
    workers = [start(f"worker-{n}", work, jobs) for n in range(2)]
    jobs.put(1)
    workers[1].join()  # JOINS_WORKER


@case
def opposite_orders():
    east, west, barrier = context.Lock(), context.Lock(), context.Barrier(2)
    first = start("eastward", take_both, east, west, barrier)
    start("westward", take_both, west, east, barrier)
    first.join()


@case
def killed_reader(timeout=None):
    jobs, results = context.Queue(), context.Queue()
    first = start("worker-0", work, jobs, results)
    jobs.put(1)
    results.get()
    second = start("worker-1", work, jobs, results, timeout)
    time.sleep(0.5)
    first.kill()  # KILLS
    second.join()


@case
def killed_reader_with_timeouts():
    CASES["killed_reader"](0.2)


@case
def worker_raised():
    jobs, results = context.Queue(), context.Queue()
    worker = start("worker", work, jobs, results)
    jobs.put("raise")
    results.get()  # AWAITS_ITEM
    worker.join()


@case
def pool_lost_task():
    context.Pool(2).map(crash, [1])  # MAPS


@case
def pool_lost_task_beside_a_thread():
    threading.Thread(target=tick, daemon=True).start()
    CASES["pool_lost_task"]()


@case
def result_under_lock():
    lock = context.Lock()
    pool = concurrent.futures.ProcessPoolExecutor(1, context, share, (lock,))
    with lock:
        pool.submit(use_shared_lock).result()  # RESULT


@case
def both_send():
    mine, theirs = context.Pipe()
    start("answerer", answer, theirs)
    mine.send(bytes(5_000_000))  # SENDS


@case
def unread_output():
    subprocess.Popen(["seq", "200000"], stdout=subprocess.PIPE).wait()  # WAITS_FOR_SEQ


@case
def unread_pipeline():
    threading.Thread(target=tick, daemon=True).start()
    child = subprocess.Popen("seq 200000 | cat", shell=True, stdout=subprocess.PIPE)
    child.wait()  # WAITS_FOR_SHELL


@case
def unread_errors():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    child = subprocess.Popen("seq 200000 >&2; echo done", shell=True, **pipes)
    child.stdout.read()  # READS_OUTPUT


@case
def slow_holder(make=lambda: context.Lock()):
    lock, barrier = make(), context.Barrier(3)
    roles = {"keeper": keep, "poster-0": post, "poster-1": post}
    for process in [start(name, role, lock, barrier) for name, role in roles.items()]:
        process.join()


@case
def slow_borrower():
    CASES["slow_holder"](lambda: context.Semaphore(1))


# Look-alikes that are healthy


@case
def idle_pools():
    pool = context.Pool(2)
    executor = concurrent.futures.ProcessPoolExecutor(2, context)
    pool.map(abs, range(4))
    executor.submit(abs, 1).result()
    threading.Event().wait()


@case
def working_child():
    start("ticker", tick).join()


@case
def fed_by_a_thread():
    def feed():
        time.sleep(60)
        jobs.put(1)

    jobs = context.Queue()
    worker = start("worker", work, jobs)
    threading.Thread(target=feed, daemon=True).start()
    worker.join()


@case
def read_by_a_thread():
    def drain():
        while child.stdout.read(8192):
            time.sleep(0.2)

    child = subprocess.Popen(["seq", "2000000"], stdout=subprocess.PIPE)
    threading.Thread(target=drain, daemon=True).start()
    child.wait()


@case
def slow_pipeline():
    first = subprocess.Popen(["seq", "2000000"], stdout=subprocess.PIPE)
    subprocess.Popen(["sleep", "60"], stdin=first.stdout)
    first.wait()


@case
def until_a_signal():
    stop = context.Event()
    signal.signal(signal.SIGUSR1, lambda *_: stop.set())
    start("service", stop.wait).join()


if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[2])
    CASES[sys.argv[1]]()
