"""A child puts into a small multiprocessing queue faster than the parent takes from it."""

import json
import multiprocessing
import sys
import time


def load(batches, results):
    start = time.perf_counter()
    for n in range(12):
        batches.put(n)  # VICTIM
    results.send(time.perf_counter() - start)


if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    batches = context.Queue(2)
    mine, theirs = context.Pipe()
    loader = context.Process(target=load, args=(batches, theirs))
    loader.start()
    for _ in range(12):
        batches.get()
        time.sleep(0.05)  # CULPRIT
    loader.join()
    print(json.dumps({"lost_s": mine.recv()}))
