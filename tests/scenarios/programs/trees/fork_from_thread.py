"""The child's only thread just returns. The child then ends, unless a foreign thread keeps it."""

import os
import signal
import threading

children = []
thread = threading.Thread(target=lambda: children.append(os.fork()), name="forker")
thread.start()
thread.join()

watchdog = threading.Timer(10, os.kill, (children[0], signal.SIGKILL))
watchdog.start()
print("the child's wait status:", os.waitpid(children[0], 0)[1])
watchdog.cancel()
