"""After SIGTERM it saves its work, which takes until the file named by the argument exists."""

import signal
import sys
import time
from pathlib import Path


def save(*_):
    while not Path(sys.argv[1]).exists():
        time.sleep(0.01)
    print("saved")
    sys.exit(0)


signal.signal(signal.SIGINT, signal.SIG_IGN)
signal.signal(signal.SIGTERM, save)
time.sleep(600)
