"""Typical: a threaded HTTP service on loopback with SQLite, JSON and logging, and four clients."""

import http.client
import http.server
import json
import logging
import os
import sqlite3
import threading

from harness import in_threads, scaled, timed

logging.basicConfig(filename=os.devnull, level=logging.INFO)
db = sqlite3.connect(":memory:", check_same_thread=False)
db.execute("create table item (id integer primary key, name text)")
db.executemany("insert into item values (?, ?)", ((i, f"item {i}") for i in range(1000)))
db_lock = threading.Lock()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        with db_lock:
            rows = db.execute(
                "select * from item where id >= ? limit 10", (self.path[1:],)
            ).fetchall()
        body = json.dumps(rows).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        logging.info(format, *args)


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, name="acceptor", daemon=True).start()


def client() -> None:
    connection = http.client.HTTPConnection("127.0.0.1", server.server_port)
    for i in range(scaled(600)):
        connection.request("GET", f"/{i % 990}")
        assert len(json.load(connection.getresponse())) == 10
    connection.close()


timed(lambda: in_threads(a=client, b=client, c=client, d=client))
