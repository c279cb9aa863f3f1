"""Runs a workload's fixed amount of work and prints how long it took."""

import json
import os
import threading
import time
from collections.abc import Callable

SCALE = float(os.environ.get("SCALE", "1"))


def scaled(count: int) -> int:
    return max(1, int(count * SCALE))


def in_threads(**targets: Callable[[], object]) -> None:
    """Runs each target in a thread named after its keyword, and joins them all."""
    threads = [threading.Thread(target=target, name=name) for name, target in targets.items()]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def timed(work: Callable[[], object]) -> None:
    start = time.perf_counter()
    work()
    print(json.dumps({"seconds": time.perf_counter() - start}), flush=True)
