"""Worst case: a C library that takes a pthread mutex round every allocation and call."""

import sqlite3

from harness import in_threads, scaled, timed


def work() -> None:
    db = sqlite3.connect(":memory:")
    db.execute("create table t (k integer primary key, v text)")
    db.executemany("insert into t values (?, ?)", ((i, str(i)) for i in range(scaled(200_000))))
    assert len(db.execute("select k, upper(v) || v from t order by v").fetchall()) == scaled(
        200_000
    )


timed(lambda: in_threads(storm=work))
