"""Workers on one core. Arguments: team.c's library, the processes, and the threads of each."""

import ctypes
import multiprocessing
import os
import sys
import time


def work():
    library = ctypes.CDLL(sys.argv[1])
    end = time.monotonic() + 1
    while time.monotonic() < end:
        library.crunch(int(sys.argv[3]))  # COMPUTES


os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
context = multiprocessing.get_context("fork")
workers = [context.Process(target=work, name=f"worker-{n}") for n in range(int(sys.argv[2]))]
for worker in workers:
    worker.start()
for worker in workers:
    worker.join()
