"""Locks on files and databases. Each argument is a case, and they run side by side.

A case is HOW_WHERE: a way of locking, and whether the holder is a thread, a child or a stranger,
which is not traced. The functions at the end are cases too.
"""

import contextlib
import fcntl
import json
import multiprocessing
import os
import sqlite3
import struct
import subprocess
import sys
import threading
import time

HOLD_S = 0.6
truth = {}


# Each way yields with the lock taken. They repeat themselves, since a line is what names a lock.
@contextlib.contextmanager
def flock(path, _holds):
    with open(path, "a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # FLOCK
        yield


@contextlib.contextmanager
def shared(path, holds):
    with open(path, "a") as file:
        fcntl.flock(file, fcntl.LOCK_SH if holds else fcntl.LOCK_EX)  # SHARED
        yield


@contextlib.contextmanager
def polled(path, _holds):
    """Opens the file anew for each try."""
    while True:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            os.close(descriptor)
            time.sleep(0.02)  # POLLED
    yield
    fcntl.flock(descriptor, fcntl.LOCK_UN)
    os.close(descriptor)


@contextlib.contextmanager
def lockf(path, _holds):
    with open(path, "a") as file:
        fcntl.lockf(file, fcntl.LOCK_EX, 10, 20)  # LOCKF
        yield
        fcntl.lockf(file, fcntl.LOCK_UN, 10, 20)


@contextlib.contextmanager
def described(path, _holds):
    whole = struct.pack("hhqqi", fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0)
    with open(path, "a") as file:
        fcntl.fcntl(file, fcntl.F_OFD_SETLKW, whole)  # DESCRIBED
        yield


def connect(path):
    database = sqlite3.connect(path, timeout=10)
    database.execute("pragma synchronous=off")
    return contextlib.closing(database)


@contextlib.contextmanager
def journal(path, _holds):
    with connect(path) as database, database:
        database.execute("insert into rows values (1)")  # JOURNAL
        yield


@contextlib.contextmanager
def wal(path, _holds):
    with connect(path) as database, database:
        database.execute("insert into rows values (1)")  # WAL
        yield


@contextlib.contextmanager
def reader(path, holds):
    """With a rollback journal, a query that is still open keeps a commit waiting."""
    with connect(path) as database:
        if holds:
            rows = database.execute("select * from rows")
            rows.fetchone()
        else:
            database.execute("insert into rows values (1)")
            database.commit()  # READER
        yield


@contextlib.contextmanager
def exclusive(path, holds):
    with contextlib.closing(sqlite3.connect(path, timeout=10)) as database:
        database.execute("begin exclusive" if holds else "select * from rows")  # EXCLUSIVE
        yield


def prepare(how, path):
    if how in (journal, wal, reader, exclusive):
        with connect(path) as database:
            mode = "wal" if how is wal else "delete"
            database.executescript(
                f"pragma journal_mode={mode}; create table rows (n);"
                "insert into rows values (1), (2), (3)"
            )


def hold(case):
    with globals()[case.split("_")[0]](case, True):
        os.mkdir(f"{case}.held")
        time.sleep(HOLD_S)  # HOLDS


def start_stranger(case):
    plain = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    stranger = subprocess.Popen([sys.executable, __file__, "--hold", case], env=plain)
    truth[case]["pid"] = stranger.pid
    return stranger.wait


def start(kind, name, target, *arguments):
    worker = kind(target=target, args=arguments, name=name)
    worker.start()
    return worker.join


def await_path(path):
    while not os.path.exists(path):
        time.sleep(0.005)


def contend(case):
    await_path(f"{case}.held")
    began = time.perf_counter_ns()
    with globals()[case.split("_")[0]](case, False):
        truth[case]["wait_ns"] = time.perf_counter_ns() - began


def cross(first, second):
    with open(first, "a") as one, open(second, "a") as other:
        fcntl.flock(one, fcntl.LOCK_EX)
        os.mkdir(f"{first}.held")
        await_path(f"{second}.held")
        fcntl.flock(other, fcntl.LOCK_EX)  # CROSSES


def crossed_processes():
    joins = [start(Process, a, cross, a, b) for a, b in (("east", "west"), ("west", "east"))]
    for join in joins:
        join()


def crossed_threads():
    start(threading.Thread, "north", cross, "north", "south")
    start(threading.Thread, "south", cross, "south", "north")()


def locked_twice():
    with flock("twice", True), flock("twice", True):
        pass


def two_connections():
    prepare(wal, "own")
    with wal("own", True), contextlib.suppress(sqlite3.OperationalError):
        sqlite3.connect("own", timeout=HOLD_S).execute("delete from rows")  # SECOND


def leaked_to_a_child():
    with open("leaked", "a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        join = start(Process, "heir", time.sleep, HOLD_S)
    with open("leaked", "a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # LEAKED
    join()


def kept_for_life():
    """A pid file, whose taker ends. Another asks now and then whether it is there."""
    file = open("pid", "a")
    start(threading.Thread, "taker", fcntl.flock, file, fcntl.LOCK_EX)()
    with open("pid") as again, contextlib.suppress(BlockingIOError):
        fcntl.flock(again, fcntl.LOCK_EX | fcntl.LOCK_NB)
    time.sleep(HOLD_S)


def readers_beside_a_writer():
    prepare(wal, "busy")

    def read():
        with connect("busy") as database:
            for _ in range(20):
                database.execute("select * from rows").fetchall()
                time.sleep(HOLD_S / 20)

    with wal("busy", True):
        start(threading.Thread, "reading", read)()


def own_files():
    def work(path):
        prepare(journal, path)
        with journal(path, True), flock(f"{path}.lock", True):
            time.sleep(HOLD_S)

    for join in [start(threading.Thread, path, work, path) for path in ("one", "two")]:
        join()


def main(cases):
    contended = [case for case in cases if case not in globals()]
    joins = []
    # Children first, so that none is forked with another case's lock.
    for case in sorted(contended, key=lambda case: not case.endswith("_child")):
        how, where = case.split("_")
        truth[case] = {}
        prepare(globals()[how], case)
        if where == "stranger":
            joins.append(start_stranger(case))
        else:
            joins.append(start(Process if where == "child" else threading.Thread, case, hold, case))
    for case in cases:
        job = (contend, case) if case in contended else (globals()[case],)
        joins.append(start(threading.Thread, f"{case}-waiter", *job))
    for join in joins:
        join()
    print(json.dumps(truth))


Process = multiprocessing.get_context("fork").Process
if sys.argv[1] == "--hold":
    hold(sys.argv[2])
else:
    main(sys.argv[1:])
