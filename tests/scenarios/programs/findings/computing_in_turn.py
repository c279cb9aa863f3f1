"""Three threads compute in Python at once. "fixed" leaves the work to one."""

import time

from stage import FIXED, run


def count():
    while time.thread_time() < 0.3:
        sum(n * n for n in range(20_000))  # CULPRIT


if FIXED:
    run(counter_a=count)
else:
    run(counter_a=count, counter_b=count, counter_c=count)
