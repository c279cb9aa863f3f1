"""Symptom (2+ free cores): read-only queries on separate connections do not scale.

Diagnosis: a process-wide pthread mutex inside libsqlite3, which guards its
allocator statistics. "query-0/1" take it for every malloc and free during
query(), with the GIL released. Each is culprit and victim. The loss is about
two_threads.wall_s - one_thread.wall_s, and is nearly all CPU time, not sleep.
Wrong answers: the GIL; a database file lock. Also a stress test of event volume.
Control: argument "fixed" turns the statistics off (Linux, shared libsqlite3).
"""

import ctypes
import json
import os
import resource
import sys
import threading
import time

if "fixed" in sys.argv:
    lib = ctypes.CDLL("libsqlite3.so.0")
    assert lib.sqlite3_config(9, 0) == 0  # SQLITE_CONFIG_MEMSTATUS, before first use
import sqlite3

now = time.perf_counter
CPUS = sorted(os.sched_getaffinity(0))
SQL = """with recursive seq(n) as (values(1) union all select n + 1 from seq limit 160000)
         select max(length(upper(hex(n)))) from seq"""


def query(i, sleeps):
    os.sched_setaffinity(0, {CPUS[i % len(CPUS)]})  # or both may share one core
    db = sqlite3.connect(":memory:")
    db.execute(SQL).fetchall()  # CULPRIT
    db.close()
    sleeps.append(resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw)


def phase(names):
    sleeps = []
    threads = [
        threading.Thread(target=query, args=(i, sleeps), name=name) for i, name in enumerate(names)
    ]
    before, start = resource.getrusage(resource.RUSAGE_SELF), now()
    for t in threads:
        t.start()
    for t in threads:
        t.join()
    after = resource.getrusage(resource.RUSAGE_SELF)
    return {
        "wall_s": round(now() - start, 3),
        "sleeps": sum(sleeps),
        "cpu_s": round(sum(after[:2]) - sum(before[:2]), 3),
    }


print(json.dumps({"one_thread": phase(["solo"]), "two_threads": phase(["query-0", "query-1"])}))
