"""Two threads nest two locks in opposite orders, but by turns, so they never deadlock.

One thread from one turn and the other from the next would look like a cycle.
"""

import itertools
import threading
import time

locks = threading.Lock(), threading.Lock()
barrier = threading.Barrier(2)


def play(me):
    for turn in itertools.count():
        with locks[me]:
            barrier.wait()
            if turn % 2 == me:
                with locks[1 - me]:
                    pass
            else:
                time.sleep(0.002)
        barrier.wait()


for me in 0, 1:
    threading.Thread(target=play, args=(me,)).start()
print("playing", flush=True)
