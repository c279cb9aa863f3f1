"""Typical: a WSGI application with a route, on the library's server, and four clients."""

import http.client
import json
import socketserver
import threading
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

from harness import in_threads, scaled, timed


class Route:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern


class Server(socketserver.ThreadingMixIn, WSGIServer):
    request_queue_size = 64


class Handler(WSGIRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


items = [SimpleNamespace(number=i, name=f"item {i}") for i in range(1000)]
items_lock = threading.Lock()
route = Route("/items/<number>")


def application(environ: dict[str, Any], start_response: Callable[..., object]) -> list[bytes]:
    environ["shop.route"] = route
    first = int(environ["PATH_INFO"].rpartition("/")[2])
    with items_lock:
        body = json.dumps([vars(item) for item in items[first : first + 10]]).encode()
    start_response("200 OK", [("Content-Type", "application/json")])
    return [body]


server = make_server("127.0.0.1", 0, application, Server, Handler)
threading.Thread(target=server.serve_forever, name="acceptor", daemon=True).start()


def client() -> None:
    for i in range(scaled(300)):
        connection = http.client.HTTPConnection("127.0.0.1", server.server_port)
        connection.request("GET", f"/items/{i % 990}")
        assert len(json.load(connection.getresponse())) == 10
        connection.close()


timed(lambda: in_threads(a=client, b=client, c=client, d=client))
