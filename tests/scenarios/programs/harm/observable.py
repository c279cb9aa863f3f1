"""Prints what a program can see of its locks, signals and forks, which tracing must not change."""

import _thread
import ctypes
import os
import pickle
import queue
import re
import signal
import sys
import threading
import time
import warnings
import weakref


def show(what, call):
    try:
        outcome = repr(call())
    except BaseException as error:
        outcome = repr(error)
    print(what + ":", re.sub(r"0x[0-9a-f]+|\d{6,}", "N", outcome), flush=True)


def fork_warnings():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        pid = os.fork()
    if pid == 0:
        os._exit(0)
    os.waitpid(pid, 0)
    return len(caught)


def fork_beside_a_thread():
    done = threading.Event()
    thread = threading.Thread(target=done.wait)
    thread.start()
    count = fork_warnings()
    done.set()
    thread.join()
    return count


def interrupted_calls():
    """Python retries after EINTR, so ask libc itself."""
    libc = ctypes.CDLL(None)
    return sum(libc.usleep(5000) != 0 or libc.poll(None, 0, 5) != 0 for _ in range(30))


def blocked_signal():
    """Any thread that left it unblocked would take it, and the process would die."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    os.kill(os.getpid(), signal.SIGUSR1)
    time.sleep(0.02)
    return signal.sigwait([signal.SIGUSR1])


def ctrl_c(wait):
    """It is pressed until it works, since CPython misses one that comes just before a wait."""
    waiting, interrupted = False, []

    def interrupt_once(*_):
        if not interrupted:
            interrupted.append(time.monotonic())
            raise KeyboardInterrupt

    def press():
        while not waiting:
            time.sleep(0.001)
        time.sleep(0.05)
        while not interrupted:
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.05)

    signal.signal(signal.SIGINT, interrupt_once)
    user = threading.Thread(target=press)
    start = time.monotonic()
    try:
        user.start()
        waiting = True
        wait(timeout=10)
    except KeyboardInterrupt:
        return "interrupted" if interrupted[0] < start + 9 else "only after the timeout"
    finally:
        user.join()


def held_by_another(lock):
    taken = threading.Event()

    def keep():
        lock.acquire()
        taken.set()
        time.sleep(60)

    threading.Thread(target=keep, daemon=True).start()
    taken.wait()
    return lock


def misuse(lock):
    kind = type(lock).__name__
    for code in (
        "lock",
        "lock.release()",
        "lock.__exit__(None, None, None)",
        "lock.acquire(False, 1)",
        "lock.acquire(timeout=-2)",
        "lock.acquire(timeout=1e100)",
        "lock.acquire(timeout=float('nan'))",
        "lock.acquire(timeout='soon')",
        "lock.acquire(1, 2, 3)",
        "lock.acquire(patience=1)",
        "lock.release(1)",
        "type(lock).acquire(7)",
        "lock.acquire, lock.acquire.__doc__, lock.acquire.__text_signature__",
        "lock.acquire == lock.acquire, lock.acquire == lock.release",
        "pickle.dumps(lock)",
        "weakref.ref(lock)() is lock",
        "sys.getsizeof(lock), sys.getrefcount(lock), dir(lock)",
        "lock.acquire(), lock.acquire(False), lock",
        "lock._at_fork_reinit(), lock.acquire(False)",
    ):
        names = {"lock": lock, "pickle": pickle, "weakref": weakref, "sys": sys}
        show(f"{kind} {code}", lambda code=code, names=names: eval(code, names))


show("fork warnings alone", fork_warnings)
show("interrupted calls", interrupted_calls)
show("signal mask", lambda: signal.pthread_sigmask(signal.SIG_BLOCK, []))
show("blocked signal", blocked_signal)
show("fork warnings beside a thread", fork_beside_a_thread)
show("threads", lambda: [thread.name for thread in threading.enumerate()])
show("lock types", lambda: (threading.Lock, _thread.LockType, _thread.RLock, queue.SimpleQueue))
misuse(threading.Lock())
misuse(threading.RLock())
show("empty queue", lambda: queue.SimpleQueue().get(timeout=0.001))
show("ctrl-c in Lock", lambda: ctrl_c(held_by_another(threading.Lock()).acquire))
show("ctrl-c in RLock", lambda: ctrl_c(held_by_another(threading.RLock()).acquire))
show("ctrl-c in Queue", lambda: ctrl_c(queue.Queue().get))
show("ctrl-c in SimpleQueue", lambda: ctrl_c(queue.SimpleQueue().get))
