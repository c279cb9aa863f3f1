"""Serves requests that come at a fixed rate: paced.py same|tail|fewer|renamed."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

CHANGE = sys.argv[1]


def handle(number):
    time.sleep(0.4 if CHANGE == "tail" and number % 20 == 0 else 0.003)


def serve(_number):
    time.sleep(0.003)


with ThreadPoolExecutor(12) as pool:
    for request in range(2 if CHANGE == "fewer" else 200):
        pool.submit(serve if CHANGE == "renamed" else handle, request)
        time.sleep(0.003)
