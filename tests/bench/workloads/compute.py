"""Typical: four threads of call-heavy pure Python that take turns on the GIL."""

from harness import in_threads, scaled, timed


def fib(n: int) -> int:
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def work() -> None:
    for _ in range(scaled(20)):
        fib(24)


timed(lambda: in_threads(a=work, b=work, c=work, d=work))
