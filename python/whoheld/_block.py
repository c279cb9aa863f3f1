"""Makes a context manager a decorator too."""

from __future__ import annotations

import functools
import types
from collections.abc import Callable
from typing import Any, TypeVar, cast

from ._tracer import tracer

Function = TypeVar("Function", bound=Callable[..., Any])


class Block:
    def _again(self) -> Any:
        """The context manager for one call of a decorated function."""
        return self

    def __call__(self, function: Function) -> Function:
        if not callable(function):
            name = type(self).__name__
            raise TypeError(f"as a decorator, {name} needs its brackets: @whoheld.{name}(...)")
        if not tracer:
            return function
        if isinstance(function, (staticmethod, classmethod)):
            return cast(Function, type(function)(self(function.__func__)))
        if type(function) not in (types.FunctionType, types.MethodType):
            return function  # a wrapper would lose its attributes, or bind where it does not
        import inspect  # slow to import, and needed only here

        if inspect.isasyncgenfunction(function):
            return function  # a wrapper would change what it is

        def plain(*arguments: Any, **keywords: Any) -> Any:
            with self._again():
                return function(*arguments, **keywords)

        def generator(*arguments: Any, **keywords: Any) -> Any:
            with self._again():
                return (yield from function(*arguments, **keywords))

        async def coroutine(*arguments: Any, **keywords: Any) -> Any:
            with self._again():
                return await function(*arguments, **keywords)

        wrapper: Callable[..., Any] = plain
        if inspect.iscoroutinefunction(function):
            wrapper = coroutine
        elif inspect.isgeneratorfunction(function):
            wrapper = generator
            if function.__code__.co_flags & inspect.CO_ITERABLE_COROUTINE:
                wrapper = types.coroutine(generator)
        return cast(Function, functools.wraps(function)(wrapper))
