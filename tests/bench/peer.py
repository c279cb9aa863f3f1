"""Runs a workload with every thread under another profiler: peer.py PEER WORKLOAD."""

import cProfile
import importlib
import runpy
import sys
import threading
from pathlib import Path


def start_cprofile(*_: object) -> None:
    cProfile.Profile().enable()


def main() -> None:
    peer, workload = sys.argv[1:]
    sys.path[0] = str(Path(workload).parent)
    if peer.startswith("yappi"):
        yappi = importlib.import_module("yappi")
        yappi.set_clock_type("wall" if peer == "yappi_wall" else "cpu")
        yappi.start(builtins=True)
    else:
        if sys.version_info < (3, 12):
            threading.setprofile(start_cprofile)  # One profiler sees only its own thread.
        start_cprofile()
    runpy.run_path(workload, run_name="__main__")


if __name__ == "__main__":
    main()
