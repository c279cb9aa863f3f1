"""Imported by slow_import.py."""

import time

time.sleep(0.6)  # CULPRIT
