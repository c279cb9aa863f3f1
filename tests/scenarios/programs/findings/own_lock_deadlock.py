"""Hangs: the main thread takes a Lock that it already holds."""

import threading

registry_lock = threading.Lock()


def look_up():
    with registry_lock:  # AWAIT
        pass


def register():
    with registry_lock:  # AHOLD
        look_up()


register()
