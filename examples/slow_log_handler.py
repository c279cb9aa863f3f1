"""Request threads stall on a one-line log call.

A logging handler has one lock, held for the whole of `emit`. This one posts warnings to a slow
alerting service, so whoever logs anything meanwhile waits, even for a line that is never posted.

    whoheld run python examples/slow_log_handler.py

The report blames the thread "health-check" for sleeping in `post_alert` with the handler's lock.
With the argument `fixed`, a QueueHandler moves `emit` to a thread that nobody waits for.
"""

import atexit
import logging
import logging.handlers
import queue
import sys
import threading
import time

log = logging.getLogger("shop")
closing = threading.Event()
latencies: list[float] = []


def post_alert(text: str) -> None:
    time.sleep(0.08)  # Stands for an HTTP request.


class AlertHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            post_alert(self.format(record))


def serve_requests() -> None:
    while not closing.is_set():
        start = time.perf_counter()
        log.info("order accepted")  # Looks free, but needs the handler's lock.
        latencies.append(time.perf_counter() - start)
        time.sleep(0.005)


def check_health() -> None:
    for _ in range(12):
        log.warning("the disk is nearly full")
        time.sleep(0.04)
    closing.set()


def main() -> None:
    handler: logging.Handler = AlertHandler()
    if "fixed" in sys.argv:
        records: queue.Queue[logging.LogRecord] = queue.Queue()
        listener = logging.handlers.QueueListener(records, handler)
        listener.start()
        atexit.register(listener.stop)
        handler = logging.handlers.QueueHandler(records)
    log.addHandler(handler)
    log.setLevel(logging.INFO)

    threads = [threading.Thread(target=serve_requests, name=f"request-{i}") for i in range(3)]
    threads.append(threading.Thread(target=check_health, name="health-check"))
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    print(f"{len(latencies)} requests; the slowest log call took {max(latencies) * 1000:.0f} ms")


if __name__ == "__main__":
    main()
