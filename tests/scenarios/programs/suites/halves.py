"""For xdist's --dist=each, where two workers run all of these and do different things."""

import os
import threading

import bank
import pytest

WORKER = os.environ.get("PYTEST_XDIST_WORKER")


def test_posts():
    if WORKER == "gw0":
        bank.post(bank.Ledger(), bank.Audit())


def test_reviews():
    if WORKER == "gw1":
        bank.review(bank.Ledger(), bank.Audit())


@pytest.mark.whoheld(timeout=0.6)
def test_troubles():
    if WORKER == "gw0":
        bank.wait_behind(threading.Lock(), 0.15)
    else:
        bank.start(threading.Event().wait, name="forgotten").join()
