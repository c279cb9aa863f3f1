"""Runs into the recursion limit many times, so that the tracer's own work comes to fall there."""

import sys


def run_away():
    run_away()


errors = 0
for round_number in range(50_000):
    sys.setrecursionlimit(30 + round_number % 7)
    try:
        run_away()
    except RecursionError:
        errors += 1
print(errors)
