"""A writer waits for a reader, until the file named by the second argument exists."""

import ctypes
import os
import sys
import threading
import time

library = ctypes.CDLL(sys.argv[1])

library.lock_to_read()
writer = threading.Thread(target=library.lock_to_write, name="writer")
writer.start()
time.sleep(0.5)
print("ready", flush=True)
while not os.path.exists(sys.argv[2]):
    time.sleep(0.01)
library.unlock()
writer.join()
