"""A seeded tangle of threads, locks, forks and signals, which exits with daemons in mid-step."""

import faulthandler
import os
import queue
import random
import signal
import subprocess
import sys
import threading
import time
import warnings

warnings.simplefilter("ignore", DeprecationWarning)
faulthandler.enable()
locks = [threading.Lock(), threading.Lock(), threading.RLock()]
handler_lock = threading.RLock()
items = queue.Queue(4)
counted, count_lock = [0], threading.Lock()


def on_signal(*_):
    with handler_lock:
        pass


def hold(dice):
    with dice.choice(locks):
        time.sleep(dice.random() / 2000)


def give_up(dice):
    lock = dice.choice(locks)
    if lock.acquire(timeout=dice.random() / 5000):
        lock.release()


def pass_item(dice):
    try:
        items.put(1, timeout=0.001) if dice.random() < 0.5 else items.get(timeout=0.001)
    except (queue.Full, queue.Empty):
        pass


def compute(dice):
    sum(range(dice.randrange(20_000)))


def start_thread(dice):
    thread = threading.Thread(target=hold, args=[random.Random(dice.random())])
    thread.start()
    thread.join()


def send_signal(dice):
    os.kill(os.getpid(), dice.choice([signal.SIGUSR1, signal.SIGALRM]))


def fork(dice):
    killed = dice.random() < 0.3
    pid = os.fork()
    if pid == 0:
        with threading.Lock():
            if killed:
                os.kill(os.getpid(), signal.SIGKILL)
        os._exit(7)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == (-signal.SIGKILL if killed else 7)


def run_command(_):
    subprocess.run(["true"], check=True)


def work(dice):
    steps = [hold, give_up, pass_item, compute, start_thread, send_signal, fork, run_command]
    for step in dice.choices(steps, weights=[8, 8, 8, 4, 4, 4, 1, 1], k=50):
        step(dice)
        with count_lock:
            counted[0] += 1


def never_end():
    while True:
        with threading.Lock():
            time.sleep(0.0001)


signal.signal(signal.SIGUSR1, on_signal)
signal.signal(signal.SIGALRM, on_signal)
signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
for _ in range(2):
    threading.Thread(target=never_end, daemon=True).start()
seeds = [random.Random(f"{sys.argv[1]}/{number}") for number in range(4)]
workers = [threading.Thread(target=work, args=[dice], name="worker") for dice in seeds[1:]]
for worker in workers:
    worker.start()
work(seeds[0])
for worker in workers:
    worker.join()
signal.setitimer(signal.ITIMER_REAL, 0)
print(counted[0])
