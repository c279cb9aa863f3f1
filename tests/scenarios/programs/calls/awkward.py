"""Namesakes, late targets, wrappers and a call during the exit."""

import asyncio
import functools
import json
import sys
import types

import shelf
import whoheld

shelf.Base().inherited()


class Late(shelf.Base):
    pass


def first():
    def inner():
        pass

    inner()


def second():
    def inner():
        pass

    inner()


def careless(function):
    return lambda: function()


@careless
def wanted():
    pass


@careless
def unwanted():
    pass


@whoheld.span("cached")
@functools.cache
def cached():
    pass


@whoheld.span("pause")
@types.coroutine
def pause():
    yield


async def overlap(shared, before, within):
    await pause()
    await asyncio.sleep(before)
    with shared:
        await asyncio.sleep(within)


async def main():
    shared = whoheld.span("shared")
    await asyncio.gather(overlap(shared, 0, 0.1), overlap(shared, 0.08, 0.1))


class Survivor:
    def __del__(self):
        self.close()

    def close(self):
        pass


Late().inherited(), first(), second(), cached.cache_clear()
asyncio.run(main())
with whoheld.timed(wanted) as results:
    wanted(), unwanted()
sys.survivor = Survivor()
print(json.dumps(results[wanted].calls))
