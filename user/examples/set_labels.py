#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Labels its work by customer, through ctypes."""
import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_char_p, c_size_t, c_void_p

lib = ctypes.PyDLL("libstackpulse-labels.so.0")  # PyDLL keeps the GIL over these short calls
lib.stackpulse_labels_enter.argtypes = [c_void_p, c_char_p, c_size_t, c_char_p, c_size_t]
lib.stackpulse_labels_leave.restype = None
lib.stackpulse_labels_get.argtypes = [c_char_p, c_size_t, c_void_p]
lib.stackpulse_labels_get.restype = c_void_p


@contextmanager
def label(key: str, value: str) -> Iterator[None]:
    """The label is the thread's, so do not await or yield inside."""
    scope = (c_void_p * 3)()
    k, v = key.encode(), value.encode()
    if lib.stackpulse_labels_enter(scope, k, len(k), v, len(v)):
        raise MemoryError
    try:
        yield
    finally:
        lib.stackpulse_labels_leave(scope)


def work() -> None:
    size = c_size_t()
    customer = lib.stackpulse_labels_get(b"customer", 8, ctypes.byref(size))
    sum(range(5_000_000))
    print(ctypes.string_at(customer, size.value).decode() if customer else "nobody")


if __name__ == "__main__":
    for name in "alice", "bob":
        with label("customer", name):
            work()
    work()
