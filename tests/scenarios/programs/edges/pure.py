"""Runs the case that the argument names."""

import importlib
import queue
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from timing import PAUSE, now, own_truth, run, spawn, timed, truth, wait_for


def imports():
    """A free-threaded build turns its GIL on while it imports an extension."""

    def nap():
        while not imported:
            time.sleep(0.00005)
        with timed("asleep"):
            time.sleep(PAUSE)

    imported = False
    nappers = [spawn(f"napper-{number}", nap) for number in range(3)]
    for name in ("_csv", "zlib", "_struct", "array", "select", "_socket", "_random", "_bz2"):
        importlib.import_module(name)
    imported = True
    for napper in nappers:
        napper.join()


def capacities():
    for size in (1, 100):
        jobs = queue.Queue(size)
        jobs.put(None)
        with ThreadPoolExecutor(size) as pool:
            pool.submit(time.sleep, 0.05)


def rebinding():
    """The search for a lock's name reads a class attribute that another thread keeps freeing."""

    class Shared:
        cache = []

    def rebind():
        while time.monotonic() < end:
            Shared.cache = [object() for _ in range(3)]

    source = "def use(a, b, c, d):\n a or a.cache\n with Lock(): pass\n"
    end, truth["uses"] = time.monotonic() + 1, 0
    rebinder = spawn("rebinder", rebind)
    while not truth["uses"] or rebinder.is_alive():
        names = {"Lock": threading.Lock}
        exec(compile(source, f"<site {truth['uses']}>", "exec"), names)
        for _ in range(8):
            names["use"](Shared, Shared, Shared, Shared)
            truth["uses"] += 1


def haystacks():
    """Each lock is in a long list, which the search for its name reaches after 20 tables."""
    tables = [f"table_{number}" for number in range(20)]
    source = f"{', '.join(tables)}\nneedles = [Lock()] * 4000\nwith needles[0]: pass"
    for size in (4, 4000):
        names = {table: dict.fromkeys(range(size)) for table in tables}
        exec(compile(source, f"<{size} items>", "exec"), {**names, "Lock": threading.Lock})


def audited():
    class Account:
        def __init__(self):
            self.lock = threading.Lock()

        def use(self):
            with self.lock:
                pass

    events = []
    sys.addaudithook(lambda event, _: events.append(event))
    Account().use()
    truth["events"] = events.copy()

    # Python itself passes over a thread that ends so, and looks at no frame.
    try:
        raise SystemExit
    except SystemExit:
        death = threading.ExceptHookArgs((*sys.exc_info(), threading.current_thread()))
    events.clear()
    threading.__excepthook__(death)
    truth["events"] += events


def crowd():
    """A hundred threads wait for one lock."""

    def pass_gate():
        own_truth()["asked"] = now()
        wait_for(gate.acquire)
        gate.release()

    gate = threading.Lock()
    with gate:
        waiters = [spawn(f"waiter-{number}", pass_gate) for number in range(100)]
        time.sleep(PAUSE)
        truth["opened"] = now()
    for waiter in waiters:
        waiter.join()


def hoard():
    """Holds forty locks at once, and the last of them keeps a thread waiting."""
    stripes = [threading.Lock() for _ in range(40)]
    for stripe in stripes:
        stripe.acquire()
    with timed("held"):
        waiter = spawn("waiter", wait_for, stripes[-1].acquire)
        time.sleep(PAUSE)
    for stripe in stripes:
        stripe.release()
    waiter.join()
    time.sleep(PAUSE / 3)


def leaked():
    """A thread ends with an RLock held, and the next one has the same id to the interpreter."""
    shared = threading.RLock()

    def use():
        # Were the id another, this would wait for ever.
        if shared.acquire(blocking=False):
            shared.release()

    use()
    for step in (shared.acquire, use):
        spawn("visitor", step).join()
        time.sleep(PAUSE / 6)
    wait_for(shared.acquire, True, PAUSE)


def unjoined():
    """task_done() waits for a queue's mutex."""
    jobs = queue.Queue()
    jobs.put(None)
    with jobs.mutex:
        worker = spawn("worker", wait_for, jobs.task_done)
        time.sleep(PAUSE)
    worker.join()


run(in_turn=[globals()[sys.argv[1]]])
