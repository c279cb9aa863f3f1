"""Runs a workload's fixed amount of work and tells how long it took.

By itself a workload runs once and prints its time. Under the benchmark it runs whenever it is
given a turn, at the scale that comes with that turn.
"""

import json
import os
import socket
import threading
import time
from collections.abc import Callable
from typing import Any

scale = float(os.environ.get("SCALE", "1"))


def scaled(count: int) -> int:
    return max(1, int(count * scale))


def in_threads(**targets: Callable[[], object]) -> None:
    """Runs each target in a thread named after its keyword, and joins them all."""
    threads = [threading.Thread(target=target, name=name) for name, target in targets.items()]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def take_turns(answer: Callable[[Any], object]) -> None:
    """Answers each line of JSON from the benchmark with another, until that hangs up."""
    with socket.socket(socket.AF_UNIX) as benchmark:
        benchmark.connect(os.environ["BENCH_SOCKET"])
        for line in benchmark.makefile("rb"):
            benchmark.sendall(json.dumps(answer(json.loads(line))).encode() + b"\n")


def timed(work: Callable[[], object]) -> None:
    def seconds_at(size: float) -> float:
        global scale
        scale = size
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    if "BENCH_SOCKET" in os.environ:
        take_turns(seconds_at)
    else:
        print(json.dumps({"seconds": seconds_at(scale)}), flush=True)
