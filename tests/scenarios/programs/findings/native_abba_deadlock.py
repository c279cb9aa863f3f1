"""Hangs: two pthread mutexes taken in opposite orders."""

import threading

from stage import libc, native_lock, run

left, right = native_lock(), native_lock()
both_hold_one = threading.Barrier(2)


def rightwards():
    libc.pthread_mutex_lock(left)  # AHOLD
    both_hold_one.wait()
    libc.pthread_mutex_lock(right)  # AWAIT


def leftwards():
    libc.pthread_mutex_lock(right)  # BHOLD
    both_hold_one.wait()
    libc.pthread_mutex_lock(left)  # BWAIT


run(east=rightwards, west=leftwards)
