"""Once the file named by the argument exists, three children contend, and end in three ways."""

import os
import resource
import signal
import sys
import threading
import time
from pathlib import Path

ENDINGS = {
    "exit": lambda: os._exit(0),
    "abort": os.abort,
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
}
ledger_lock = threading.Lock()


def work():
    while True:
        with ledger_lock:
            time.sleep(0.002)
        time.sleep(0.001)


resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
print("ready", os.getpid(), flush=True)
while not Path(sys.argv[1]).exists():
    time.sleep(0.01)
for name, end in ENDINGS.items():
    if os.fork() == 0:
        for letter in "ab":
            threading.Thread(target=work, name=f"{name}-{letter}").start()
        time.sleep(2.5)
        end()
for _ in ENDINGS:
    os.wait()
print("ended", flush=True)
time.sleep(600)
