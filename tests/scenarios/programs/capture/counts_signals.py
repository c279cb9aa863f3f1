"""Prints how many SIGINTs came before SIGUSR2 did."""

import os
import signal

# The wake-up descriptor gets a byte for each delivery; Python's handlers may merge them.
deliveries, write_end = os.pipe()
os.set_blocking(write_end, False)
signal.set_wakeup_fd(write_end)
for number in (signal.SIGINT, signal.SIGUSR2):
    signal.signal(number, lambda *_: None)
print("ready", os.getpid(), flush=True)
count = 0
while os.read(deliveries, 1)[0] == signal.SIGINT:
    count += 1
    print("interrupted", flush=True)
print("count", count, flush=True)
