"""A threaded web service has latency spikes, even for prices that it has cached.

Its cache holds one lock while it fetches a missing price, so one miss holds up every hit.
The program starts the service on loopback and puts it under load itself.

    whoheld run python examples/web_service.py

The report blames the request threads that were in `fetch_price` with `PriceCache.lock`.
With the argument `fixed`, the fetch happens outside the lock.
"""

import http.client
import http.server
import statistics
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

CLIENTS = 4


def fetch_price(product: str) -> int:
    time.sleep(0.03)  # Stands for a query to another service.
    return 100 + len(product)


class PriceCache:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.prices: dict[str, int] = {}

    def get(self, product: str) -> int:
        with self.lock:
            if product not in self.prices:
                self.prices[product] = fetch_price(product)  # Everyone waits for this.
            return self.prices[product]


class FixedPriceCache(PriceCache):
    def get(self, product: str) -> int:
        with self.lock:
            price = self.prices.get(product)
        if price is None:
            price = fetch_price(product)
            with self.lock:
                self.prices[product] = price
        return price


cache = FixedPriceCache() if "fixed" in sys.argv else PriceCache()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        body = str(cache.get(self.path)).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


def shop(port: int, customer: int) -> list[float]:
    """Asks mostly for the bestseller, and returns how long each of those requests took."""
    connection = http.client.HTTPConnection("127.0.0.1", port)
    latencies = []
    for visit in range(100):
        rare = (visit + 3 * customer) % 10 == 0
        start = time.perf_counter()
        connection.request("GET", f"/rare-{customer}-{visit}" if rare else "/bestseller")
        connection.getresponse().read()
        if not rare:
            latencies.append(time.perf_counter() - start)
        time.sleep(0.005)
    connection.close()
    return latencies


def main() -> None:
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, name="acceptor", daemon=True).start()
    with ThreadPoolExecutor(CLIENTS, thread_name_prefix="client") as clients:
        visits = [clients.submit(shop, server.server_port, number) for number in range(CLIENTS)]
    latencies = [seconds * 1000 for visit in visits for seconds in visit.result()]
    median, p95 = statistics.median(latencies), statistics.quantiles(latencies, n=20)[-1]
    print(f"cached prices: median {median:.1f} ms, 95th percentile {p95:.1f} ms")


if __name__ == "__main__":
    main()
