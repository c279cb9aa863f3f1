"""Requests that need no CPU are slow while a background thread builds sales reports.

One function of the report searches a list where a set would do, and keeps the GIL busy.
docs/guide.md follows this program from the symptom to the fix.

    whoheld run python examples/slow_report.py

The report blames the thread "reporter", in `find_customers`, for the GIL waits of "api".
With the argument `fixed`, it uses a set.
"""

import statistics
import sys
import threading
import time

Order = tuple[str, int]

ORDERS = [(f"customer-{number * 7919 % 3000}", number % 90) for number in range(6000)]
done = threading.Event()


def find_customers(orders: list[Order]) -> list[str]:
    customers = []
    for customer, _ in orders:
        if customer not in customers:
            customers.append(customer)
    return customers


def find_customers_quickly(orders: list[Order]) -> list[str]:
    return list({customer for customer, _ in orders})


def upload(report: str) -> None:
    time.sleep(0.03)  # Stands for sending it somewhere.


def build_report() -> None:
    find = find_customers_quickly if "fixed" in sys.argv else find_customers
    upload(f"{len(find(ORDERS))} customers spent {sum(price for _, price in ORDERS)}")


def report_forever() -> None:
    while not done.is_set():
        build_report()


def handle_request() -> None:
    for _ in range(3):
        time.sleep(0.001)  # Stands for a database query.


def serve() -> None:
    latencies = []
    for _ in range(100):
        start = time.perf_counter()
        handle_request()
        latencies.append(time.perf_counter() - start)
    done.set()
    print(f"a request takes {statistics.mean(latencies) * 1000:.1f} ms")


def main() -> None:
    threads = [
        threading.Thread(target=report_forever, name="reporter"),
        threading.Thread(target=serve, name="api"),
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


if __name__ == "__main__":
    main()
