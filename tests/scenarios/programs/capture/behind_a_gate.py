"""Takes two mutexes in both orders, always behind a third that it first takes with no session."""

import ctypes
import os
import sys
import threading

libc = ctypes.CDLL(None)
gate, first, second = (ctypes.create_string_buffer(64) for _ in range(3))


def take_and_give(*mutexes):
    for mutex in mutexes:
        libc.pthread_mutex_lock(mutex)
    for mutex in reversed(mutexes):
        libc.pthread_mutex_unlock(mutex)


for _ in range(5000):
    take_and_give(gate)
libc.pthread_mutex_lock(gate)
print("ready", os.getpid(), flush=True)
while not os.path.exists(sys.argv[1]):
    threading.Event().wait(0.01)
take_and_give(first, second)
libc.pthread_mutex_unlock(gate)
other = threading.Thread(target=take_and_give, args=(gate, second, first))
other.start()
other.join()
