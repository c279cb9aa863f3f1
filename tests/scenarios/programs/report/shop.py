"""A little of everything that the report has a section for."""

import ctypes
import gc
import queue
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor


class Account:
    def __init__(self):
        self.lock = threading.Lock()  # tag: account


def clerk():
    while orders.get():
        with till:  # tag: till
            time.sleep(0.01)
        if native:
            native._ZN5Vault4holdEj(2000)


native = ctypes.CDLL(sys.argv[1]) if sys.argv[1:] else None
till = threading.Lock()
orders = queue.Queue(2)
accounts = [Account() for _ in range(20)] + [Account() for _ in range(30)]
for account in accounts:
    with account.lock:
        pass

clerks = [threading.Thread(target=clerk, name=f"clerk-{number}") for number in range(4)]
odd_names = ["twin", "twin", "\x1b[31m追跡" + "名" * 60]
threads = clerks + [threading.Thread(target=time.sleep, args=[0.01], name=n) for n in odd_names]
for thread in threads:
    thread.start()
for order in [True] * 20 + [False] * len(clerks):
    orders.put(order)
for thread in threads:
    thread.join()

with ThreadPoolExecutor(1) as executor:
    for _ in range(5):
        executor.submit(time.sleep, 0.02)
gc.collect()
