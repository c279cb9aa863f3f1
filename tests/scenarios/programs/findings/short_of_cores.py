"""Six threads hash without the GIL on one core: they lack a core, not a lock."""

import hashlib
import os

from stage import run

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def digest():
    hashlib.pbkdf2_hmac("sha256", b"key", b"salt", 500_000)


run(**{f"hasher_{n}": digest for n in range(6)})
