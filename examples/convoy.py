"""A quick network thread becomes many times slower beside one that computes.

Each socket call gives up the GIL. To get it back from a busy thread takes a whole switch
interval, 5 ms by default, so a round trip of microseconds pays that several times.

    whoheld run python examples/convoy.py

The report blames the thread "indexer", in `build_index`, for the GIL waits of "heartbeat".
With the argument `fixed`, the computing goes to another process.
"""

import multiprocessing
import select
import socket
import sys
import threading
import time

SECONDS = 1.5


def build_index() -> None:
    end = time.monotonic() + SECONDS
    index: dict[int, int] = {}
    while time.monotonic() < end:
        for word in range(1000):
            index[word % 97] = index.get(word % 97, 0) + word


def heartbeat() -> None:
    ours, theirs = socket.socketpair()
    start, beats = time.monotonic(), 0
    with ours, theirs:
        while time.monotonic() < start + SECONDS:
            select.select([theirs], [], [], 0.0002)  # Gives up the GIL, then queues for it.
            ours.send(b"ping")
            theirs.recv(4)
            beats += 1
    print(f"{beats} heartbeats, {SECONDS / beats * 1000:.2f} ms each")


def main() -> None:
    worker = multiprocessing.Process if "fixed" in sys.argv else threading.Thread
    indexer = worker(target=build_index, name="indexer")
    indexer.start()
    beating = threading.Thread(target=heartbeat, name="heartbeat")
    beating.start()
    beating.join()
    indexer.join()


if __name__ == "__main__":
    main()
