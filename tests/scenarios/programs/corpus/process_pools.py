"""A service that gives each order, as a batch, to the pool of processes that its argument names."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import desk
import work


def batch(number):
    return range(number, number + 8)


def with_multiprocessing():
    with multiprocessing.get_context("fork").Pool(2) as pool:
        desk.serve(lambda number: pool.map(work.crunch, batch(number)))  # MAP


def with_executor():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        desk.serve(lambda number: list(pool.map(work.crunch, batch(number))))


def with_joblib():
    from joblib import Parallel, delayed

    with Parallel(2) as parallel:
        desk.serve(lambda number: parallel(map(delayed(work.crunch), batch(number))))


if __name__ == "__main__":
    globals()[f"with_{sys.argv[1]}"]()
