"""Does some work before anyone records it, then handles requests until it is killed."""

import os
import time

import whoheld


def step():
    pass


def warm_up():
    step()


def handle():
    for _ in range(10):
        step()
    time.sleep(0.002)


def serve():
    while True:
        with whoheld.span("request"):
            handle()


for _ in range(100):
    with whoheld.span("request"):
        warm_up()
        handle()
print("ready", os.getpid(), flush=True)
serve()
