"""Finds the tracer, if it is loaded in this process."""

from __future__ import annotations

import _imp
from typing import Any


def _find() -> Any:
    # The tracer answers this question with its functions. Python alone says 0.
    found: Any = _imp.is_builtin("whoheld tracer 1")
    return None if isinstance(found, int) else found


tracer = _find()
