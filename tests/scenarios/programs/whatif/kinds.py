"""Runs that a replay can or cannot judge, chosen by the argument."""

import multiprocessing
import os
import socket
import sys
import threading
import time


def together(*targets):
    threads = [threading.Thread(target=target, name=target.__name__) for target in targets]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def compute():
    until = time.thread_time() + 0.2
    while time.thread_time() < until:
        sum(range(2000))


def uneven():
    def longer():
        time.sleep(0.4)

    def shorter():
        time.sleep(0.2)

    together(shorter, longer)


def on_one_cpu():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    together(compute, compute)


def timed():
    lock, stop = threading.Lock(), threading.Event()

    def work():
        while not stop.is_set():
            with lock:
                time.sleep(0.002)

    threads = [threading.Thread(target=work) for _ in range(2)]
    for thread in threads:
        thread.start()
    time.sleep(0.6)
    stop.set()


def serving():
    def call():
        with socket.create_connection(listener.getsockname()) as client:
            time.sleep(0.3)
            client.send(b"x")

    def answer():
        with listener.accept()[0] as connection:
            connection.recv(1)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        together(answer, call)


def signalling():
    """Who ends a wait for what processes can share is not recorded."""
    ready = multiprocessing.Semaphore(0)
    timer = threading.Timer(0.6, ready.release)
    timer.daemon = True
    timer.start()
    ready.acquire()


def killed():
    time.sleep(0.3)
    os.kill(os.getpid(), 9)


globals()[sys.argv[1]]()
