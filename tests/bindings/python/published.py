# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Reads the calling thread's labels as a profiler does: by the ABI, from the exported variable."""
from __future__ import annotations

import ctypes
from ctypes import POINTER, Structure, c_size_t, c_void_p, string_at

from stackpulse import _core


class Label(Structure):
    _fields_ = [("key_size", c_size_t), ("key", c_void_p), ("size", c_size_t), ("value", c_void_p)]


class LabelSet(Structure):
    _fields_ = [("labels", POINTER(Label)), ("count", c_size_t)]


LIBRARY = ctypes.PyDLL(_core.__file__)
assert ctypes.c_uint32.in_dll(LIBRARY, "custom_labels_abi_version").value == 1


def published() -> dict[str, str]:
    # dlsym() gives the calling thread's copy.
    current = c_void_p.in_dll(LIBRARY, "custom_labels_current_set").value
    if not current:
        return {}
    found = LabelSet.from_address(current)
    return {
        string_at(label.key, label.key_size).decode():
        string_at(label.value, label.size).decode("utf-8", "surrogateescape")
        for label in reversed(found.labels[:found.count]) if label.key
    }
