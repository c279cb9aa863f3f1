"""How near corrected times come to the truth: shares.py WHOHELD, with the Python to be measured.

Two functions take turns, one of tiny calls and one of none. This prints the first's share of their
time as measured untraced, and as `whoheld functions` gives it raw and corrected.
"""

import json
import subprocess
import sys
import tempfile
import time

TURNS = 500
ROUNDS = 7


def tiny(total: int) -> int:
    return total + 1


def many_calls() -> None:
    total = 0
    for _ in range(3000):
        total = tiny(total)


def real_work() -> None:
    total = 0
    for number in range(4000):
        total += number * number


def share(first: float, second: float) -> float:
    return 100 * first / (first + second)


def take_turns() -> float:
    times = {many_calls: 0.0, real_work: 0.0}
    for _ in range(TURNS):
        for function in times:
            start = time.perf_counter()
            function()
            times[function] += time.perf_counter() - start
    return share(*times.values())


def reported(whoheld: str) -> list[float]:
    with tempfile.TemporaryDirectory(prefix="whoheld-shares-") as folder:
        trace = f"{folder}/trace"
        run = [whoheld, "run", "--calls", "-o", trace, sys.executable, __file__]
        subprocess.run(run, check=True, capture_output=True)
        listing = subprocess.check_output([whoheld, "functions", trace, "--json"])
    rows = {row["function"]: row for row in json.loads(listing)["functions"]}
    keys = ("cumulative_ns", "cumulative_corrected_ns")
    return [share(rows["many_calls"][key], rows["real_work"][key]) for key in keys]


def main() -> None:
    if len(sys.argv) < 2:
        take_turns()
        return
    print("untraced      raw  corrected")
    for _ in range(ROUNDS):
        print("{:7.1f}% {:7.1f}% {:9.1f}%".format(take_turns(), *reported(sys.argv[1])))


if __name__ == "__main__":
    main()
