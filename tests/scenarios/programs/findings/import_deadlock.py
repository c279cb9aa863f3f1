"""Hangs: a module's body joins "helper", which imports that same module."""

from stage import run


def load():
    import joining_module  # noqa: F401  # AHOLD


run(loader=load)
