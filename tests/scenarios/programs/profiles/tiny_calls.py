"""A function of many tiny calls, and one with more real work. Prints the first one's share."""

import json
import statistics
import time


def tiny(value):
    return value + 1


def chatty():
    total = 0
    for _ in range(20_000):
        total = tiny(total)


def solid():
    total = 0
    for number in range(60_000):
        total += number % 7


def measure(function):
    start = time.perf_counter_ns()
    function()
    return time.perf_counter_ns() - start


rounds = [(measure(chatty), measure(solid)) for _ in range(100)]
print(json.dumps({"share": statistics.median(first / (first + last) for first, last in rounds)}))
