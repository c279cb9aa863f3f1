"""A threaded web service has latency spikes, even for prices that it has cached.

Its cache holds one lock while it fetches a missing price, so one miss holds up every hit.
The program starts the service on loopback and puts it under load itself.

    whoheld run --requests python examples/web_service.py

The report blames the request threads that were in `fetch_price` with `PriceCache.lock`.
With the argument `fixed`, the fetch happens outside the lock.
"""

import http.client
import socketserver
import statistics
import sys
import threading
import time
from collections.abc import Callable
from wsgiref import simple_server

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


def application(environ: dict[str, str], start_response: Callable[..., object]) -> list[bytes]:
    price = cache.get(environ["PATH_INFO"])
    start_response("200 OK", [])
    return [str(price).encode()]


class Server(socketserver.ThreadingMixIn, simple_server.WSGIServer):
    pass


class QuietHandler(simple_server.WSGIRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def shop(port: int, customer: int, latencies: list[float]) -> None:
    """Asks mostly for the bestseller, and notes how many milliseconds those requests take."""
    for visit in range(40):
        rare = (visit + 3 * customer) % 20 == 10
        start = time.perf_counter()
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request("GET", f"/rare/{customer}{visit}" if rare else "/bestseller")
        connection.getresponse().read()
        connection.close()
        if not rare:
            latencies.append((time.perf_counter() - start) * 1000)
        time.sleep(0.01)


def main() -> None:
    cache.get("/bestseller")
    server = simple_server.make_server("127.0.0.1", 0, application, Server, QuietHandler)
    threading.Thread(target=server.serve_forever, name="acceptor", daemon=True).start()
    latencies: list[float] = []
    clients = [
        threading.Thread(target=shop, args=(server.server_port, n, latencies), name=f"client-{n}")
        for n in range(CLIENTS)
    ]
    for client in clients:
        client.start()
    for client in clients:
        client.join()
    median, p95 = statistics.median(latencies), statistics.quantiles(latencies, n=20)[-1]
    print(f"cached prices: median {median:.1f} ms, 95th percentile {p95:.1f} ms")


if __name__ == "__main__":
    main()
