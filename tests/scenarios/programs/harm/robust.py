"""Locks a robust mutex whose owner died, and again once it is beyond recovery."""

import ctypes
import threading

libc = ctypes.CDLL(None)
mutex, attributes = ctypes.create_string_buffer(64), ctypes.create_string_buffer(16)
libc.pthread_mutexattr_init(attributes)
libc.pthread_mutexattr_setrobust(attributes, 1)
libc.pthread_mutex_init(mutex, attributes)
never = (ctypes.c_long * 2)(1 << 40, 0)

for _ in range(3):
    print(libc.pthread_mutex_lock(mutex), libc.pthread_mutex_unlock(mutex))
owner = threading.Thread(target=libc.pthread_mutex_lock, args=(mutex,))
owner.start()
owner.join()
print(libc.pthread_mutex_lock(mutex), libc.pthread_mutex_unlock(mutex))
for _ in range(2):
    print(libc.pthread_mutex_lock(mutex), libc.pthread_mutex_timedlock(mutex, never))
