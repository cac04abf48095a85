# SPDX-License-Identifier: GPL-2.0-only OR MIT
from typing import Callable


class Block:
    def __init__(self, /, **labels: object) -> None: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *exception: object) -> None: ...
    def _copy(self) -> Block: ...

    def _unwind(self) -> list[Block]:
        """Leaves this block and those entered since. Returns the latter, the outermost first."""


def snapshot() -> Block:
    """Returns a block in which the present labels hold, and no others."""


def follow_library(path: str, /) -> None:
    """Follows the context switches of the extension module that was loaded from there."""


def follow_greenlets(gettrace: Callable[..., object], settrace: Callable[..., object], /) -> None:
    """Follows greenlet's switches, given its two functions."""
