"""Worst case: two threads, each on its own core, fight for the mutex of SQLite's allocator."""

import os
import sqlite3

from harness import in_threads, scaled, timed

CPUS = sorted(os.sched_getaffinity(0))
QUERY = """with recursive seq(n) as (values(1) union all select n + 1 from seq limit ?)
           select max(length(upper(hex(n)))) from seq"""


def query(cpu: int) -> None:
    os.sched_setaffinity(0, {cpu})
    assert sqlite3.connect(":memory:").execute(QUERY, (scaled(400_000),)).fetchall()


timed(lambda: in_threads(first=lambda: query(CPUS[0]), last=lambda: query(CPUS[-1])))
