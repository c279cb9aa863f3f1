"""Programs that were written once the replay was settled, and that it is not to be tuned on.

They are in the form of those in tuned.py.
"""

from __future__ import annotations

import json
import logging
import queue
import random
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor, as_completed

from kit import compute, main, together, unless


def remote_log(changed: bool) -> None:
    """--faster @=90"""

    class Remote(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            time.sleep(0.0005 if changed else 0.005)  # here

    log = logging.getLogger("shop")
    log.addHandler(Remote())

    def handle(number: int) -> None:
        compute(1)
        time.sleep(0.002 * (1 + number % 7))
        log.warning("order %d", number)

    with ThreadPoolExecutor(5) as pool:
        list(pool.map(handle, range(150)))


def crawler(changed: bool) -> None:
    """--workers pages=10"""
    pages: queue.Queue[int] = queue.Queue()
    chance = random.Random(7)
    delays = [chance.expovariate(1 / 0.025) for _ in range(100)]

    def crawl() -> None:
        while True:
            page = pages.get()
            time.sleep(delays[page])
            compute(1)
            for link in range(3 * page + 1, min(3 * page + 4, len(delays))):
                pages.put(link)
            pages.task_done()

    for _ in range(10 if changed else 3):
        threading.Thread(target=crawl, daemon=True).start()
    pages.put(0)
    pages.join()


def cache_fill(changed: bool) -> None:
    """--unlock cache_lock"""
    cache_lock = threading.Lock()
    backend = threading.BoundedSemaphore(3)

    def client(seed: int) -> None:
        chance = random.Random(seed)
        for _ in range(40):
            compute(0.3)
            with unless(changed, cache_lock):
                if chance.random() < 0.3:
                    with backend:
                        time.sleep(chance.uniform(0.004, 0.016))

    with ThreadPoolExecutor(7) as pool:
        list(pool.map(client, range(7)))


def archiver(changed: bool) -> None:
    """--workers pool=6"""
    text = " ".join(map(str, random.Random(3).choices(range(5000), k=40_000))).encode()

    def pack() -> bytes:
        time.sleep(0.006)
        return zlib.compress(text)

    with ThreadPoolExecutor(6 if changed else 1) as pool:
        for packed in as_completed([pool.submit(pack) for _ in range(40)]):
            zlib.crc32(packed.result())


def decode_and_store(_: bool) -> None:
    """--no-gil"""
    rows: queue.Queue[object] = queue.Queue(8)

    def decode() -> None:
        text = json.dumps([{"id": number, "tags": ["a", "b"]} for number in range(300)])
        for _ in range(60):
            compute(4)
            rows.put(json.loads(text))

    def store() -> None:
        for _ in range(120):
            rows.get()
            time.sleep(0.001)

    together(decode, decode, store)


def load_then_render(changed: bool) -> None:
    """--faster @=70"""
    loaded = threading.Event()

    def load() -> None:
        compute(150 if changed else 500)  # here
        loaded.set()

    def render() -> None:
        time.sleep(0.3)
        loaded.wait()
        for _ in range(10):
            compute(5)
            time.sleep(0.015)

    together(load, render, render)


if __name__ == "__main__":
    main(globals())
