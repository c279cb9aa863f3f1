"""Contends in threads with the names given, in a file whose source lines look like markup."""

import sys
import threading
import time

lock = threading.Lock()


def hold():
    with lock:
        time.sleep(0.2)  # </script><!-- <img src="x" onerror='document.title = 1'> 日本語 @@data@@


threads = [threading.Thread(target=hold, name=name) for name in sys.argv[1:]]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
