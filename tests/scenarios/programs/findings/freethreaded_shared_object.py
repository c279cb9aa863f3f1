"""Symptom (free-threaded build, 2+ free cores): two threads do not scale.

Diagnosis: the per-object lock (critical section, a PyMutex) of the one Random
object that "shared-0/1" both call at draw(). Each is culprit and victim. The
loss is about shared.wall_s - private.wall_s. There is no GIL to blame.
Hard part: holds last microseconds, and part of the loss is extra CPU time rather
than sleep; compare cpu_s with off_cpu_s.
Control: "private-0/1" do the same work on an object each. On a GIL build both
phases take the same time and the right answer is the GIL.
"""

import json
import os
import random
import resource
import sys
import threading
import time

now = time.perf_counter
CALLS = 40_000
CPUS = sorted(os.sched_getaffinity(0))


def draw(i, rng, out):
    os.sched_setaffinity(0, {CPUS[i % len(CPUS)]})  # or both may share one core
    rng = rng or random.Random(1)
    start = now()
    for _ in range(CALLS):
        rng.getrandbits(16384)  # CULPRIT
    cpu = time.thread_time()
    out.append((cpu, now() - start - cpu, resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw))


def phase(label, rng):
    out = []
    threads = [
        threading.Thread(target=draw, args=(i, rng, out), name=f"{label}-{i}") for i in range(2)
    ]
    start = now()
    for t in threads:
        t.start()
    for t in threads:
        t.join()
    return {
        "wall_s": round(now() - start, 3),
        "cpu_s": round(sum(c for c, _, _ in out), 3),
        "off_cpu_s": round(sum(w for _, w, _ in out), 3),
        "sleeps": sum(sleeps for _, _, sleeps in out),
    }


print(
    json.dumps(
        {
            "gil": getattr(sys, "_is_gil_enabled", lambda: True)(),
            "private": phase("private", None),
            "shared": phase("shared", random.Random(1)),
        }
    )
)
