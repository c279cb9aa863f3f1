"""A gRPC server, whose messages are plain bytes."""

import signal
from concurrent.futures import ThreadPoolExecutor

import grpc
import work


def answer(request, context):
    return work.answer(int(request)).encode()


methods = {"answer": grpc.unary_unary_rpc_method_handler(answer)}
server = grpc.server(
    ThreadPoolExecutor(4, "handler"), [grpc.method_handlers_generic_handler("shop", methods)]
)
port = server.add_insecure_port("127.0.0.1:0")
signal.signal(signal.SIGTERM, lambda *_: server.stop(1))
server.start()
print(f"127.0.0.1:{port}", flush=True)
server.wait_for_termination()
