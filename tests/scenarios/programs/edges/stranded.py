"""Python exits while a daemon thread is in a `with` block: stranded.py daemon|main.

That is who then waits for the lock. Only the main thread's wait is a hang, which an alarm ends.
"""

import signal
import sys
import threading
import time

lock = threading.Lock()


def hold():
    with lock:
        holding.set()
        while True:
            time.sleep(0.01)


class Farewell:
    def __del__(self, sleep=time.sleep, acquire=lock.acquire, waiter=sys.argv[1]):
        sleep(0.3)
        if waiter == "main":
            acquire()


holding = threading.Event()
threading.Thread(target=hold, daemon=True).start()
holding.wait()
if sys.argv[1] == "daemon":
    threading.Thread(target=lock.acquire, daemon=True).start()
    time.sleep(0.3)
else:
    signal.alarm(1)
sys.farewell = Farewell()
