"""Programs in which threads wait a lot and nobody is held up. The argument names one."""

import asyncio
import http.server
import multiprocessing
import queue
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed

from stage import now, run


def idle_workers():
    with ThreadPoolExecutor(4) as pool:
        for _ in range(5):
            list(pool.map(time.sleep, [0.02] * 3))
            time.sleep(0.08)


def compute():
    end = now() + 0.6
    while now() < end:
        sum(range(1000))


def one_thread_computes():
    run(worker=compute)


def main_polls_join():
    worker = threading.Thread(target=compute)
    worker.start()
    while worker.is_alive():
        worker.join(0.01)


def consumer_keeps_up():
    items = queue.Queue(8)

    def produce():
        for n in range(60):
            items.put(n)
            time.sleep(0.01)
        items.put(None)

    def consume():
        while items.get() is not None:
            time.sleep(0.001)

    run(producer=produce, consumer_a=consume)


def workers_feed_their_own_queue():
    pages = queue.Queue()

    def crawl():
        while (depth := pages.get()) < 20:
            time.sleep(0.025)
            pages.put(depth + 1)
        pages.put(depth)

    pages.put(0)
    run(crawler_a=crawl, crawler_b=crawl, crawler_c=crawl)


def lock_as_signal():
    finished = threading.Lock()
    finished.acquire()
    threading.Timer(0.6, finished.release).start()
    finished.acquire()


def lock_as_start_signal():
    go = threading.Lock()
    go.acquire()
    threading.Thread(target=go.acquire).start()
    threading.Timer(0.6, go.release).start()


def condition_waiters():
    changed = threading.Condition()

    def wait():
        with changed:
            changed.wait(0.6)

    run(waiter_a=wait, waiter_b=wait)


def brief_locking():
    lock = threading.Lock()

    def update():
        for _ in range(200):
            with lock:
                pass
            time.sleep(0.002)

    run(**{f"updater_{n}": update for n in range(4)})


def many_threads_start():
    """Plain threads: a hundred of the stage's, all reading /proc at their end, really contend."""
    sleepers = [threading.Thread(target=time.sleep, args=(0.2,)) for _ in range(100)]
    for sleeper in sleepers:
        sleeper.start()
    for sleeper in sleepers:
        sleeper.join()


def event_loop_with_helpers():
    async def main():
        for _ in range(10):
            await asyncio.gather(*(asyncio.to_thread(time.sleep, 0.03) for _ in range(3)))

    asyncio.run(main())


def batches():
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(time.sleep, [0.03] * 60))
        for future in as_completed([pool.submit(time.sleep, 0.02) for _ in range(60)]):
            future.result()


def cancelled_batch():
    pool = ThreadPoolExecutor(2)
    for _ in range(100):
        pool.submit(time.sleep, 0.05)
    time.sleep(0.4)
    pool.shutdown(cancel_futures=True)


def idle_feeder():
    items = multiprocessing.get_context("fork").Queue()
    items.put(1)
    items.get()
    time.sleep(0.4)


def idle_process_pool():
    with ProcessPoolExecutor(3, multiprocessing.get_context("fork")) as pool:
        pool.submit(int).result()
        time.sleep(0.4)


def idle_server():
    jobs = queue.Queue()
    for _ in range(3):
        threading.Thread(target=jobs.get).start()
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler)
    run(acceptor=server.serve_forever)


def signal_never_comes():
    finished = threading.Lock()
    finished.acquire()
    threading.Timer(600, finished.release).start()
    finished.acquire()


def idle_forever():
    """Every thread waits with no timeout, as a service does that waits for a signal."""
    pool = ThreadPoolExecutor(2)
    pool.submit(int).result()
    threading.Thread(target=queue.Queue().get).start()
    threading.Event().wait()


globals()[sys.argv[1]]()
