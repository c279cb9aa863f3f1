"""APScheduler runs each order as a job, which writes to SQLite, and has a job of its own."""

import contextlib
import queue
import sqlite3
import time

import desk
import work
from apscheduler.schedulers.background import BackgroundScheduler


def execute(statement, *values):
    with contextlib.closing(sqlite3.connect("shop.db")) as database, database:
        database.execute("pragma synchronous = off")
        return database.execute(statement, values).fetchall()


def tidy():
    with contextlib.closing(sqlite3.connect("shop.db")) as database, database:
        database.execute("delete from answers where number < 0")
        if work.FAULT == "late_commit":
            time.sleep(0.7)  # UNCOMMITTED


def store(number, done):
    execute("insert into answers values (?, ?)", number, work.answer(number))
    done.put(execute("select answer from answers where number = ?", number))


def order(number):
    done = queue.Queue()
    scheduler.add_job(store, args=(number, done), misfire_grace_time=None)
    return done.get()


execute("create table answers (number, answer)")
scheduler = BackgroundScheduler(timezone="UTC")
scheduler.add_job(tidy, "interval", seconds=1)
scheduler.start()
desk.serve(order)
