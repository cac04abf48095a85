# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Tells the core of each extension module that is loaded, since those can switch contexts too."""
import _imp
import sys
from types import ModuleType

from . import _core

_GREENLET = "greenlet._greenlet"


def _follow_greenlets(module: ModuleType) -> None:
    _core.follow_greenlets(module.gettrace, module.settrace)


def follow() -> None:
    # Every loader of extension modules ends in this call, which a finder could not be sure to see.
    exec_dynamic = _imp.exec_dynamic

    def exec_and_follow(module: ModuleType) -> int:
        result = exec_dynamic(module)
        spec = getattr(module, "__spec__", None)
        if spec and spec.origin:
            _core.follow_library(spec.origin)
            if spec.name == _GREENLET:
                _follow_greenlets(module)
        return result

    setattr(_imp, "exec_dynamic", exec_and_follow)
    if _GREENLET in sys.modules:
        _follow_greenlets(sys.modules[_GREENLET])
