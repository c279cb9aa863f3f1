"""Runs `whoheld top` through an hour's updates as fast as it will go, and prints what it holds.

PYTHONPATH=tests python3 -m bench.top [--build DIR] [--updates N] [--outside]
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support.capture import size_of
from support.live import stores_of_top

REPORTS = 8

# Every thread and lock has a name that none before it had.
CHURN = """
import itertools, threading, time
def take(lock):
    with lock:
        time.sleep(0.002)
for number in itertools.count():
    exec(f"lock_{number} = threading.Lock()")
    lock = globals()[f"lock_{number}"]
    crew = [threading.Thread(target=take, name=f"{number}-{i}", args=[lock]) for i in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in crew:
            step(thread)
    del globals()[f"lock_{number}"]
    time.sleep(0.05)
"""


def resident_kib(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmRSS:\s+(\d+)", status)[0])


def follow(top: subprocess.Popen[str], metrics: Path, updates: int) -> None:
    assert top.stdout
    print("updates  seconds  resident KiB  descriptors  most in /dev/shm KiB  series")
    start, most = time.monotonic(), 0
    frames = (line for line in top.stdout if line.startswith("whoheld top "))
    for count, _ in zip(range(1, updates + 1), frames):
        if count % 10 == 0:
            most = max(most, *map(size_of, stores_of_top(top.pid)))
        if count % (updates // REPORTS) == 0:
            descriptors = len(list(Path(f"/proc/{top.pid}/fd").iterdir()))
            series = len(re.findall(r"^\w", metrics.read_text(), re.MULTILINE))
            print(
                f"{count:7}  {time.monotonic() - start:7.0f}  {resident_kib(top.pid):12}  "
                f"{descriptors:11}  {most >> 10:20}  {series:6}",
                flush=True,
            )
            most = 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default="build")
    parser.add_argument("--updates", type=int, default=3600)
    parser.add_argument("--outside", action="store_true")
    options = parser.parse_args()
    build = options.build.resolve()
    preload = {} if options.outside else {"LD_PRELOAD": str(build / "lib" / "libwhoheld.so")}
    with tempfile.TemporaryDirectory() as folder:
        metrics = Path(folder, "top.prom")
        program = subprocess.Popen([sys.executable, "-c", CHURN], env=preload)
        flags = [f"--pid={program.pid}", "--batch", "--interval=0.1", "--window=1"]
        command = [str(build / "bin" / "whoheld"), "top", *flags, f"--prometheus={metrics}"]
        try:
            time.sleep(1)
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as top:
                follow(top, metrics, options.updates)
        finally:
            program.kill()


if __name__ == "__main__":
    main()
