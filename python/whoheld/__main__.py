"""``python -m whoheld`` undoes what the start of Python has changed, and becomes the command."""

from __future__ import annotations

import os
import signal
import sys
from pathlib import Path

from ._installation import NotInstalledError, command


def _restore_locale() -> None:
    """In the C locale Python sets LC_CTYPE, which the traced program would inherit."""
    original = Path("/proc/self/environ").read_bytes().split(b"\0")
    os.environb.pop(b"LC_CTYPE", None)
    for name, _, value in (entry.partition(b"=") for entry in original):
        if name == b"LC_CTYPE":
            os.environb[name] = value


def main() -> None:
    try:
        path = command()
        _restore_locale()
        for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored, signal.SIG_DFL)
        os.execv(path, [path, *sys.argv[1:]])
    except (NotInstalledError, OSError) as error:
        print(f"whoheld: {error}", file=sys.stderr)
        sys.exit(125)


if __name__ == "__main__":
    main()
