"""Two sub-interpreters each hold a GIL of their own, at the same time, for half a second."""

import sys
import threading

if sys.version_info >= (3, 13):
    import _interpreters as interpreters
else:
    import _xxsubinterpreters as interpreters

SPIN = """
import time
end = time.monotonic() + 0.5
while time.monotonic() < end:
    pass
"""


def spin(interpreter):
    assert interpreters.run_string(interpreter, SPIN) is None


made = {name: interpreters.create() for name in ("sub-a", "sub-b")}
threads = [threading.Thread(target=spin, args=[made[name]], name=name) for name in made]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
for interpreter in made.values():
    interpreters.destroy(interpreter)
