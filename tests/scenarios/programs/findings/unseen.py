"""Programs that hang on something that no rule judges. The argument names one."""

import queue
import socket as sockets
import subprocess
import sys

from stage import run


def socket():
    mine, _theirs = sockets.socketpair()

    def ask():
        mine.recv(1)  # STUCK

    run(client=ask)


def child():
    with subprocess.Popen(["sleep", "60"]) as helper:
        run(client=lambda: helper.wait())  # STUCK


def item():
    batches = queue.Queue()
    run(client=lambda: batches.get())  # STUCK


globals()[sys.argv[1]]()
