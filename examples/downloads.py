"""A batch of downloads takes as long with eight workers as with one.

Each worker keeps the cache's lock while it downloads, so only one of them works at a time.
docs/guide.md asks what removing the lock would gain, before it changes anything.

    whoheld run python examples/downloads.py

The report blames the workers that were in `download` with `cache_lock`.
With the argument `fixed`, the download happens outside the lock.
"""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

cache: dict[int, str] = {}
cache_lock = threading.Lock()


def download(number: int) -> str:
    time.sleep(0.025)  # Stands for an HTTP request.
    return f"page {number}"


def fetch(number: int) -> None:
    with cache_lock:
        cache[number] = download(number)


def fetch_unlocked(number: int) -> None:
    page = download(number)
    with cache_lock:
        cache[number] = page


def main() -> None:
    start = time.perf_counter()
    with ThreadPoolExecutor(8, thread_name_prefix="worker") as pool:
        pool.map(fetch_unlocked if "fixed" in sys.argv else fetch, range(40))
    print(f"{len(cache)} pages took {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
