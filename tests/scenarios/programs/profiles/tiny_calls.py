"""Functions of many tiny calls, and functions of real work: tiny_calls.py TURNS FUNCTION....

Each takes turns with an uncounted copy of itself, so that both meet the same load. It prints the
copies' CPU times.
"""

import json
import sys
import time
from pathlib import Path

import whoheld

CALLS = 4000


def tiny(value):
    return value + 1


def fib(number):
    return number if number < 2 else fib(number - 1) + fib(number - 2)


def count_up():
    for number in range(CALLS):
        yield -number


def of_functions():
    total = 0
    for _ in range(CALLS):
        total = tiny(total)


def of_recursion():
    fib(16)


def of_generator():
    highest = 0
    for number in count_up():
        highest -= number


def of_builtins(word="tiny"):
    total = 0
    for _ in range(CALLS):
        total += len(word)


def in_bytecode():
    total = 0
    for number in range(CALLS):
        total += number * 3 % 11


def in_c():
    sum(range(4 * CALLS))


def in_operator(exponent=3 * CALLS):
    return 7**exponent


def in_operators(exponent=CALLS // 2):
    for _ in range(16):
        power = 7**exponent
    return power


def main():
    copies = {"__name__": "copies"}
    exec(compile(Path(__file__).read_text(), "copies", "exec"), copies)
    times = dict.fromkeys(sys.argv[2:], 0)
    for _ in range(int(sys.argv[1])):
        for name in times:
            start = time.thread_time_ns()
            copies[name]()
            times[name] += time.thread_time_ns() - start
        with whoheld.profile():
            for name in times:
                globals()[name]()
    print(json.dumps(times))


if __name__ == "__main__":
    main()
