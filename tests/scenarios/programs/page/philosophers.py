"""As many threads as the argument says, each with one fork and waiting for the next."""

import sys
import threading

count = int(sys.argv[1])
forks = [threading.Lock() for _ in range(count)]
seated = threading.Barrier(count)


def dine(seat):
    with forks[seat]:
        seated.wait()
        with forks[(seat + 1) % count]:
            pass


for seat in range(count):
    threading.Thread(target=dine, name=f"philosopher-{seat}", args=(seat,)).start()
