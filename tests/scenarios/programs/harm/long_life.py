"""Goes through more code than the tracer's tables hold: long_life.py COUNT [FILE].

Then, once FILE exists, threads contend for a lock as old as the process and for a new one.
"""

import os
import signal
import sys
import threading
import time

DEPTH = 12  # so that the frames run out as well as the sites
old_lock = threading.Lock()
gate = threading.Lock()


def descend(depth):
    if depth:
        descend(depth - 1)
    else:
        gate.acquire(timeout=1e-6)


def generate(count):
    """The file, function, line and name of each lock all tell its number."""
    for number in range(count):
        source = "\n" * (number % 50) + (
            f"def make_{number}():\n"
            f"    lock_{number} = Lock()\n"
            f"    with lock_{number}: descend({DEPTH})\n"
            f"make_{number}()\n"
        )
        scope = {"Lock": threading.Lock, "descend": descend}
        exec(compile(source, f"<generated {number}>", "exec"), scope)
        scope.clear()
        if number % 100 == 0:
            time.sleep(0.002)


def generate_in_handler(*_):
    generator = threading.Thread(target=generate, args=(int(sys.argv[1]),))
    generator.start()
    generator.join()
    generated.set()


def interrupt_join():
    time.sleep(0.1)
    signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
    generated.wait()


def wait_since_the_start():
    with old_lock:
        pass


def wait_for_the_new():
    with new_lock:
        pass


gate.acquire()
old_lock.acquire()
old = threading.Thread(target=wait_since_the_start, name="old")
old.start()
signal.signal(signal.SIGUSR1, generate_in_handler)
generated = threading.Event()
interrupter = threading.Thread(target=interrupt_join)
interrupter.start()
interrupter.join()
time.sleep(0.4)
print("ready", flush=True)
while sys.argv[2:] and not os.path.exists(sys.argv[2]):
    time.sleep(0.05)

new_lock = threading.Lock()
with new_lock:
    new = threading.Thread(target=wait_for_the_new, name="new")
    new.start()
    time.sleep(0.5)
old_lock.release()
old.join()
new.join()
