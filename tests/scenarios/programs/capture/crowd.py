"""So many threads take turns at one lock, and so many more are idle, for ever."""

import sys
import threading

workers, idlers = map(int, sys.argv[1:])
lock = threading.Lock()
never = threading.Event()


def work():
    while True:
        with lock:
            never.wait(0.0001)


for target in [work] * workers + [never.wait] * idlers:
    threading.Thread(target=target).start()
