"""Imported by import_deadlock.py."""

import threading


def assist():
    import joining_module  # noqa: F401  # BWAIT


helper = threading.Thread(target=assist, name="helper")
helper.start()
helper.join()  # AWAIT
