"""Starts counting with only a few calls left before the recursion limit."""

import sys

import whoheld


def dive(depth):
    if depth:
        return dive(depth - 1)
    with whoheld.profile():
        return len("ok")


sys.setrecursionlimit(60)
print(dive(50))
