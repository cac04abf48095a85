# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Keeps labels out of new threads, where Python would copy the context into them.

A pool starts a thread for whichever task first needs one, and then uses it for all the others.
"""
import functools
import sys
import threading
from contextvars import Context

from ._core import snapshot


def start_unlabelled() -> None:
    if not getattr(sys.flags, "thread_inherit_context", False):
        return
    start, no_labels = threading.Thread.start, Context().run(snapshot)

    @functools.wraps(start)
    def start_without_labels(thread: threading.Thread) -> None:
        with no_labels:
            start(thread)

    setattr(threading.Thread, "start", start_without_labels)
