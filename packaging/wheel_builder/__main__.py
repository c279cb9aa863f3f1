"""Packs the finished build in the folder named, writes the wheel there, and prints its path."""

import sys
from pathlib import Path

from .backend import pack

folder = Path(sys.argv[1])
print(pack(folder, folder))
