"""Worst case for --calls: one thread of tiny calls, of Python and of built-ins."""

from harness import scaled, timed


def smaller(a: int, b: int) -> int:
    return a if a < b else b


def work() -> None:
    items = [0]
    for number in range(scaled(1_000_000)):
        items.append(smaller(number, len(items)))
        items.pop()


timed(work)
