"""The thread "first" runs a slow module's body while "second" waits for its import lock."""

import sys
import time

from stage import losing_time, run


def first():
    import slow_module  # noqa: F401


def second():
    while "slow_module" not in sys.modules:
        time.sleep(0.005)
    with losing_time():
        import slow_module  # noqa: F401  # VICTIM


run(first=first, second=second)
