"""What the trace `native` is of: waits in native code and for files, and then too many threads.

Its argument is a folder with the libraries of native/waits.cpp and native/team.c.
"""

import subprocess
import sys

folder = sys.argv[1]
for program, *arguments in (
    ["native/waits.py", f"{folder}/waits.so", "slow", "guarded", "once", "inheriting", "again"],
    ["findings/file_locks.py", "polled_stranger", "wal_child"],
    ["native/crowded.py", f"{folder}/team.so", "2", "3"],
):
    subprocess.run([sys.executable, f"app/{program}", *arguments], check=True)
