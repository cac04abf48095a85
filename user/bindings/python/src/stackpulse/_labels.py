# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The block, and its use as a decorator."""
from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any, TypeVar, cast

from ._core import Block

Function = TypeVar("Function", bound=Callable[..., Any])


class labels(Block):
    """Adds labels to those in force, for a `with` block or for each call of a function.

    Values that are not bytes are converted with str(), and stored as UTF-8.
    """

    __slots__ = ()

    def __call__(self, function: Function) -> Function:
        if isinstance(function, (staticmethod, classmethod)):
            return cast(Function, type(function)(self(function.__func__)))
        if isinstance(function, type) or not callable(function):
            raise TypeError(f"labels() decorates functions and methods, not {function!r}")
        if inspect.isasyncgenfunction(function):
            wrap = _wrap_async_generator
        elif inspect.isgeneratorfunction(function):
            wrap = _wrap_generator
        elif inspect.iscoroutinefunction(function):
            wrap = _wrap_coroutine
        else:
            wrap = _wrap_function
        return cast(Function, functools.wraps(function)(wrap(self, function)))


class Steps:
    """A block that is entered for each step of some work, such as a generator's.

    Blocks that a step leaves open are taken off its caller, and put back for the next step.
    """

    def __init__(self, block: Block) -> None:
        self._block = block._copy()  # which the work itself cannot enter
        self._inner: list[Block] = []

    def __enter__(self) -> None:
        self._block.__enter__()
        for block in self._inner:
            block.__enter__()

    def __exit__(self, *exception: object) -> None:
        self._inner = self._block._unwind()


def _wrap_function(block: Block, function: Callable[..., Any]) -> Callable[..., Any]:
    def labelled(*args: Any, **kwargs: Any) -> Any:
        with block:
            return function(*args, **kwargs)

    return labelled


def _wrap_coroutine(block: Block, function: Callable[..., Any]) -> Callable[..., Any]:
    async def labelled(*args: Any, **kwargs: Any) -> Any:
        with block:
            return await function(*args, **kwargs)

    return labelled


def _wrap_generator(block: Block, function: Callable[..., Any]) -> Callable[..., Any]:
    def labelled(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        generator, steps = function(*args, **kwargs), Steps(block)
        resume, argument = generator.send, None
        while True:
            try:
                with steps:
                    item = resume(argument)
            except StopIteration as stop:
                return stop.value
            finally:
                del argument  # an exception would be in a cycle with this frame
            try:
                resume, argument = generator.send, (yield item)
            except BaseException as error:
                resume, argument = generator.throw, error

    return labelled


def _start_unregistered(generator: AsyncGenerator[Any, Any]) -> Any:
    """Hides it from the event loop, which would close it and its wrapper at the same time."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda generator: None)
    try:
        return generator.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)


def _wrap_async_generator(block: Block, function: Callable[..., Any]) -> Callable[..., Any]:
    async def labelled(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        generator, steps = function(*args, **kwargs), Steps(block)
        step = _start_unregistered(generator)
        while True:
            try:
                with steps:
                    item = await step
            except StopAsyncIteration:
                return
            finally:
                del step
            try:
                sent = yield item
            except BaseException as error:
                step = generator.athrow(error)
            else:
                step = generator.asend(sent)

    return labelled
