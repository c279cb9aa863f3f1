"""For a session without --whoheld."""

import os
import sys

import bank
import pytest


@pytest.mark.whoheld(lock_wait=0, timeout=0.01)
def test_is_left_alone():
    bank.wait_behind(bank.Ledger().lock, 0.1)
    assert "libwhoheld" not in os.environ.get("LD_PRELOAD", "")
    assert "whoheld._recording" not in sys.modules
