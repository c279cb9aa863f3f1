"""A little of all that a timeline shows, one thing after another."""

import gc
import queue
import threading
import time

import whoheld

oven = threading.Lock()
trays = queue.Queue(3)


def bake(ready):
    with oven:
        ready.set()
        time.sleep(0.4)  # the oven is in use


def order(ready):
    ready.wait()
    with whoheld.span("order"), oven:
        pass


def stack_trays():
    for tray in range(8):
        trays.put(tray)


def sell():
    for _ in range(8):
        time.sleep(0.06)
        trays.get()


def fidget():
    """Changes state far too often for events."""
    end = time.monotonic() + 0.4
    while time.monotonic() < end:
        sum(range(5000))
        time.sleep(0.0001)


def together(*arguments, **targets):
    threads = [threading.Thread(target=targets[it], name=it, args=arguments) for it in targets]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


together(threading.Event(), baker=bake, customer=order)
together(stacker=stack_trays, seller=sell)
together(fidget=fidget)
crumbs = [[] for _ in range(300_000)]
time.sleep(0.02)  # A stretch with the GIL has one stack, so the line above gets one to itself.
gc.collect()
