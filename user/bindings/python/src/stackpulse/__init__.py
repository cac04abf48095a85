# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Labels for the stackpulse profiler, which follow contextvars.

    with stackpulse.labels(tenant="acme"):
        await serve(request)
"""
from . import _extensions, _threads, asgi, wsgi
from ._labels import labels

__all__ = ["asgi", "labels", "wsgi"]

_extensions.follow()
_threads.start_unlabelled()
