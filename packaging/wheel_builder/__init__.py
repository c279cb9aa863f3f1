"""Builds whoheld's wheel, for `./dev wheel` and as the build backend of pip and uv.

It imports only the standard library, so an isolated build has nothing to download.
"""

from .backend import build_sdist, build_wheel

__all__ = ["build_sdist", "build_wheel"]
