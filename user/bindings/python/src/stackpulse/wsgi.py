# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Middleware for WSGI applications, such as Flask's and Django's."""
from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ._labels import Steps
from ._requests import asking_framework, request_labels

__all__ = ["LabelMiddleware"]


class LabelMiddleware:
    """Labels each request with `method` and `route`, until its body is closed.

    `route` may name the route, given the environ. Where it returns None, the framework does.
    """

    def __init__(
        self,
        app: Callable[[dict[str, Any], Any], Iterable[bytes]],
        *,
        route: Callable[[dict[str, Any]], str | None] | None = None,
    ) -> None:
        if route is not None and not callable(route):
            raise TypeError(f"route must be a function of the environ, not {route!r}")
        self.app = app
        self._route = route

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        route = self._route(environ) if self._route else None
        steps = Steps(request_labels(environ.get("REQUEST_METHOD", ""), route))
        with steps, asking_framework(route is None):
            body = self.app(environ, start_response)
        # The server must see these as they are, to count the length or to use sendfile().
        if type(body) in (list, tuple, environ.get("wsgi.file_wrapper")):
            return body
        return _Body(body, steps)


class _Body:
    def __init__(self, body: Iterable[bytes], steps: Steps) -> None:
        self._body = body
        self._steps = steps
        self._chunks: Iterator[bytes] | None = None

    def __iter__(self) -> Iterator[bytes]:
        return self

    def __next__(self) -> bytes:
        with self._steps:
            if self._chunks is None:
                self._chunks = iter(self._body)
            return next(self._chunks)

    def close(self) -> None:
        if hasattr(self._body, "close"):
            with self._steps:
                self._body.close()
