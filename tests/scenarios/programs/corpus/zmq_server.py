"""A ZeroMQ broker, which deals requests out to threads."""

import threading

import work
import zmq


def reply():
    socket = context.socket(zmq.REP)
    socket.connect("inproc://workers")
    while True:
        socket.send_json(work.answer(socket.recv_json()))


context = zmq.Context()
front, back = context.socket(zmq.ROUTER), context.socket(zmq.DEALER)
front.bind("tcp://127.0.0.1:*")
back.bind("inproc://workers")
for number in range(3):
    threading.Thread(target=reply, name=f"replier-{number}", daemon=True).start()
print(front.last_endpoint.decode(), flush=True)
zmq.proxy(front, back)
