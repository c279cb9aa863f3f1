"""Calls each function of mishaps.cc, whose library brings a C++ runtime for itself alone."""

import ctypes
import json
import sys

library = ctypes.CDLL(sys.argv[1])
print(json.dumps({name: library[name]() for name in sys.argv[2:]}))
