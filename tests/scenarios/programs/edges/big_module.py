"""Runs modules that make each lock on a line of its own: big_module.py LINES...

Prints the CPU time that each took for a line.
"""

import json
import sys
import threading
import time


def use(lock):
    with lock:
        pass


def run(lines):
    source = "".join(
        f"lock_{n} = threading.Lock()\n" + (f"use(lock_{n})\n" if n % 2 else f"with lock_{n}: 0\n")
        for n in range(lines)
    )
    code = compile(source, f"<{lines} lines>", "exec")
    start = time.thread_time_ns()
    exec(code, {"threading": threading, "use": use})
    return (time.thread_time_ns() - start) / lines


print(json.dumps([run(int(lines)) for lines in sys.argv[1:]]))
