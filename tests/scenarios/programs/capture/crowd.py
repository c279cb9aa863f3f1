"""Forks as many children as the argument says, which all live until the last has had a while."""

import os
import sys
import time

hold, release = os.pipe()
children = int(sys.argv[1])
time.sleep(1.5)  # Something is on disk by then, even if the crowd kills the consumer.
for _ in range(children):
    if os.fork() == 0:
        os.close(release)
        os.read(hold, 1)
        sys.exit()
time.sleep(1)
os.close(release)
for _ in range(children):
    os.wait()
print("finished")
