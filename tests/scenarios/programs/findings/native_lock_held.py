"""The thread "writer" sleeps with a pthread "mutex" or "rwlock", as the argument says."""

import sys
import threading
import time

from stage import libc, losing_time, native_lock, run

if sys.argv[1] == "mutex":
    lock_to_write = lock_to_read = libc.pthread_mutex_lock
    unlock = libc.pthread_mutex_unlock
else:
    lock_to_write, lock_to_read = libc.pthread_rwlock_wrlock, libc.pthread_rwlock_rdlock
    unlock = libc.pthread_rwlock_unlock
table = native_lock()
done = threading.Event()


def write():
    for _ in range(10):
        lock_to_write(table)
        time.sleep(0.06)  # CULPRIT
        unlock(table)
        time.sleep(0.01)
    done.set()


def read():
    while not done.is_set():
        with losing_time():
            lock_to_read(table)  # VICTIM
        unlock(table)
        time.sleep(0.002)


run(writer=write, reader=read)
