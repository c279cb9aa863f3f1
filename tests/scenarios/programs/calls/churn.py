"""Turns everything on and off from many threads at once, while threads and code come and go."""

import json
import sys
import threading

import whoheld

sys.setswitchinterval(1e-5)
shared = whoheld.span("shared")
timings = []


def step(number):
    return abs(number)


def traced(frame, event, argument):
    return traced


def churn(number):
    if number == 0:
        sys.settrace(traced)
    for turn in range(20):
        with shared, whoheld.profile(), whoheld.timed(step) as results:
            step(eval(f"lambda: {turn}")())
        timings.append(results[step].calls)
    assert sys.gettrace() is (traced if number == 0 else None)


for _ in range(3):
    threads = [threading.Thread(target=churn, args=(number,)) for number in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
print(json.dumps(timings))
