"""Finds the tracer, if it is loaded in this process."""

from __future__ import annotations

import _imp
import sys
from typing import Any


def _find() -> Any:
    # The tracer answers this question with its functions. Python alone says 0.
    found: Any = _imp.is_builtin("whoheld tracer 1")
    if isinstance(found, int):
        return None
    # It put its own copy of this package on the path, for this import alone.
    if found.folder in sys.path:
        sys.path.remove(found.folder)
        sys.path_importer_cache.pop(found.folder, None)
    return found


tracer = _find()
