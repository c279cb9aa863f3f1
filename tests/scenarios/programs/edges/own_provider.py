"""Loads own_provider.c while its sockets have all the low descriptor numbers, and uses it."""

import ctypes
import os
import select
import socket
import sys
import threading

sockets = [end for _ in range(30) for end in socket.socketpair()]
library = ctypes.CDLL(sys.argv[1])
till_lock = threading.Lock()
with till_lock:
    library.sell(1)
if os.fork() == 0:
    library.sell(2)
    os._exit(0)
print(os.wait()[1], select.select(sockets, [], [], 0)[0])
