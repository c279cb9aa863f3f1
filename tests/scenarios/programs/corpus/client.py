"""The load, which is not traced: client.py PROTOCOL PORT CLIENTS REQUESTS. Prints the answers."""

import http.client
import json
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor

PAUSE = 0.04


def over_http(port):
    connection = http.client.HTTPConnection(f"127.0.0.1:{port}")

    def ask(number):
        connection.request("GET", f"/{number}")
        response = connection.getresponse()
        assert response.status == 200, response.read()
        return response.read().decode()

    return ask


def over_desk(port):
    def ask(number):
        with socket.create_connection(("127.0.0.1", port)) as connection:
            connection.sendall(b"%d" % number)
            return connection.makefile().read()

    return ask


def over_grpc(port):
    import grpc

    channel = grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)])
    return lambda number: channel.unary_unary("/shop/answer")(b"%d" % number).decode()


def over_zmq(port):
    import zmq

    connection = zmq.Context.instance().socket(zmq.REQ)
    connection.connect(f"tcp://127.0.0.1:{port}")

    def ask(number):
        connection.send_json(number)
        return connection.recv_json()

    return ask


def over_celery(_):
    from celery_app import answer

    return lambda number: answer.delay(number).get()


def converse(client):
    ask = globals()[f"over_{protocol}"](port)
    answers = []
    for number in range(client * requests, (client + 1) * requests):
        answers.append(ask(number))
        time.sleep(PAUSE)
    return answers


protocol, port = sys.argv[1:3]
clients, requests = map(int, sys.argv[3:])
with ThreadPoolExecutor(clients) as pool:
    print(json.dumps(sum(pool.map(converse, range(clients)), [])))
