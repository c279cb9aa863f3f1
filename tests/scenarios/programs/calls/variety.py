"""Calls of every sort, the same on every run."""

import asyncio
import collections
import contextlib
import re


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def even(n):
    return n == 0 or odd(n - 1)


def odd(n):
    return n != 0 and even(n - 1)


def numbers(count):
    yield from range(count)


def relay():
    with contextlib.suppress(KeyError):
        yield from numbers(7)
    yield "caught"


def fail(depth):
    if depth:
        fail(depth - 1)
    [].pop()


async def pause():
    await asyncio.sleep(0)


class Box(list):
    def __init__(self):
        self.append(1)

    @property
    def size(self):
        return len(self)

    @classmethod
    def make(cls):
        return cls()


def main():
    fib(12)
    even(9)
    sum(relay() and numbers(5))
    thrown = relay()
    next(thrown)
    thrown.throw(KeyError)
    thrown.close()
    for _ in range(3):
        with contextlib.suppress(IndexError):
            fail(2)
    coroutine = pause()
    with contextlib.suppress(StopIteration):
        while True:
            coroutine.send(None)
    sorted((Box.make() for _ in range(4)), key=lambda box: box.size)
    bound = collections.deque().append
    bound(dict.fromkeys("ab"))
    re.compile(r"(a|b)+\d{2,}[x-z]").match("ab12x")


main()
