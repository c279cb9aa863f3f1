"""A test that hangs in C, where no signal's handler runs."""

import ctypes

import pytest


@pytest.mark.whoheld(timeout=0.2)
def test_locks_a_mutex_twice():
    mutex = ctypes.create_string_buffer(64)
    for _ in range(2):
        ctypes.PyDLL(None).pthread_mutex_lock(mutex)
