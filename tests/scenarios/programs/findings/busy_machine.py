"""One thread computes on a core that two other programs keep busy."""

import os
import subprocess
import time

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
hogs = [subprocess.Popen(["timeout", "20", "sh", "-c", "while :; do :; done"]) for _ in range(2)]
end = time.monotonic() + 1.6
while time.monotonic() < end:
    sum(range(1000))
for hog in hogs:
    hog.terminate()
    hog.wait()
