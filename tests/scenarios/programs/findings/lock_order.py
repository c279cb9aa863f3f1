"""Two threads take two locks in opposite orders, never at the same time.

Safe variants: "gate" takes a common lock first, "alone" uses one thread, "timeout" can give up.
"ring" has three threads and three locks.
"""

import contextlib
import sys
import threading
import time

from stage import run

accounts_lock = threading.Lock()
audit_lock = threading.Lock()
mail_lock = threading.Lock()
gate = threading.Lock() if "gate" in sys.argv else contextlib.nullcontext()


def transfer():
    with gate, accounts_lock:  # AHOLD
        with audit_lock:  # ATAKE
            pass


def review():
    time.sleep(0.1)
    with gate, audit_lock:  # BHOLD
        with mail_lock if "ring" in sys.argv else accounts_lock:  # BTAKE
            pass


def review_or_give_up():
    time.sleep(0.1)
    with audit_lock:
        if accounts_lock.acquire(timeout=1):
            accounts_lock.release()


def notify():
    time.sleep(0.2)
    with mail_lock, accounts_lock:
        pass


if "alone" in sys.argv:
    run(teller=lambda: (transfer(), review()))
elif "timeout" in sys.argv:
    run(teller=transfer, auditor=review_or_give_up)
elif "ring" in sys.argv:
    run(teller=transfer, auditor=review, mailer=notify)
else:
    run(teller=transfer, auditor=review)
