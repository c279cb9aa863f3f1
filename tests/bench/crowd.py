"""200 threads that compete for eight locks and a queue, for as many seconds as are given."""

import queue
import random
import sys
import threading
import time

locks = [threading.Lock() for _ in range(8)]
jobs: "queue.Queue[int]" = queue.Queue(20)
end = time.monotonic() + float(sys.argv[1])


def work(seed: int) -> None:
    chance = random.Random(seed)
    while time.monotonic() < end:
        with chance.choice(locks):
            time.sleep(chance.uniform(0.001, 0.004))
        jobs.put(sum(range(chance.randrange(2000))))
        time.sleep(chance.uniform(0.002, 0.1))


def drain() -> None:
    while True:
        jobs.get()


threading.Thread(target=drain, name="drain", daemon=True).start()
workers = [threading.Thread(target=work, args=(n,), name=f"worker-{n}") for n in range(198)]
for worker in workers:
    worker.start()
for worker in workers:
    worker.join()
