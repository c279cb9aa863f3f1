"""Typical: an executor whose tasks mix Python with C calls that release the GIL."""

import hashlib
import zlib
from concurrent.futures import ThreadPoolExecutor

from harness import scaled, timed


def task(seed: int) -> bytes:
    text = " ".join(str(seed * i % 9973) for i in range(1500)).encode()
    return hashlib.sha256(zlib.compress(text)).digest()


def work() -> None:
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(task, range(scaled(2500))))


timed(work)
