"""A service to watch. It does what the files that appear in its folder are named after.

With `busy`, a lock is contended, an executor is backed up and a loop is blocked all the time.
"""

import asyncio
import json
import os
import queue
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

stock_lock = threading.Lock()
till_lock = threading.Lock()
left_lock = threading.Lock()
right_lock = threading.Lock()
never = queue.Queue()
waited = []
loop = asyncio.new_event_loop()


def start(name, function, *arguments):
    thread = threading.Thread(target=function, name=name, args=arguments, daemon=True)
    thread.start()
    return thread


def count_stock():
    while True:
        with stock_lock:
            time.sleep(0.2)  # holds the stock
        time.sleep(0.01)


def sell():
    while True:
        with stock_lock:  # wants the stock
            pass
        time.sleep(0.01)


def pack():
    time.sleep(1000)  # packs


def block_loop(seconds, again):
    time.sleep(seconds)  # blocks the loop
    if again:
        loop.call_later(0.3, block_loop, seconds, again)


def tick():
    loop.call_later(0.05, tick)


def pay():
    began = time.monotonic()
    with till_lock:  # wants the till
        waited.append(time.monotonic() - began)


def queue_at_till(seconds):
    with till_lock:
        payer = start("payer", pay)
        time.sleep(seconds)
    payer.join()


def cross(first, second, both):
    with first:
        both.wait()
        with second:  # crosses
            pass


def deadlock():
    both = threading.Barrier(2)
    start("left", cross, left_lock, right_lock, both)
    start("right", cross, right_lock, left_lock, both)


def slow_request():
    import whoheld

    with whoheld.span("checkout"):
        time.sleep(0.8)


def contend_for_many():
    """Each is made on a line of its own, and so is a lock apart."""
    names = {"threading": threading}
    exec("\n".join(f"lock_{number} = threading.Lock()" for number in range(150)), names)

    def take(name):
        with names[name]:
            pass

    for number in range(150):
        with names[f"lock_{number}"]:
            taker = start("taker", take, f"lock_{number}")
            time.sleep(0.004)
        taker.join()


ORDERS = {
    "brief_wait": lambda: queue_at_till(0.05),
    "long_wait": lambda: queue_at_till(0.8),
    "endless_wait": lambda: start("cashier", queue_at_till, 1000),
    "lag": lambda: loop.call_soon_threadsafe(block_loop, 0.8, False),
    "request": slow_request,
    "deadlock": deadlock,
    "many": contend_for_many,
}

start("idler", never.get)
start('loop "1" \\ \n\x1b[2J', loop.run_forever)
loop.call_soon_threadsafe(tick)
if "busy" in sys.argv:
    start("counter", count_stock)
    start("売り子", sell)
    packers = ThreadPoolExecutor(2, "packer")
    for _ in range(5):
        packers.submit(pack)
    loop.call_soon_threadsafe(block_loop, 0.15, True)
print("ready", flush=True)
while not Path("end").exists():
    time.sleep(0.02)
    for name, order in ORDERS.items():
        if Path(name).exists():
            order()
            Path(name).unlink()
print(json.dumps({"waited": sum(waited)}), flush=True)
os._exit(0)
