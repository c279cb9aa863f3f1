"""Keeps the names that a program has chosen from acting on a terminal."""

from __future__ import annotations

import re

# As in the text report: controls, line breaks, and marks that turn the direction of what follows.
_UNSAFE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(lines: str) -> str:
    return _UNSAFE.sub(lambda unsafe: ascii(unsafe[0])[1:-1], lines)
