"""Once the file in argv[1] exists, has children of all kinds. Prints how many Pythons ran."""

import os
import subprocess
import sys
import time

print("ready", flush=True)
while not os.path.exists(sys.argv[1]):
    time.sleep(0.01)

ended, held_open = os.pipe()
for _ in range(3):
    if not os.fork():
        if not os.fork():
            time.sleep(0.05)  # as an orphan
        os._exit(0)
    os.wait()
    subprocess.run(["sh", "-c", '"$0" -c pass; true', sys.executable], check=True)
subprocess.run([sys.executable, "-c", "import time; time.sleep(0.5)"], check=True)
os.close(held_open)
os.read(ended, 1)
print(1 + 3 * 3 + 1)
