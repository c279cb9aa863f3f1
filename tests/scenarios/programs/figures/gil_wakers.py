"""One thread computes, and is made to drop the GIL for another that gives it straight back."""

import threading
import time


def spin():
    while time.monotonic() < end:
        pass


def nap():
    while time.monotonic() < end:
        time.sleep(0.001)


end = time.monotonic() + 0.4
for target in (spin, nap):
    threading.Thread(target=target, name=target.__name__).start()
print("{}")
