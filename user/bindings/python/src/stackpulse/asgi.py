# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Middleware for ASGI applications, such as FastAPI's, Starlette's and Django's."""
from __future__ import annotations

from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from ._core import snapshot
from ._labels import Steps
from ._requests import asking_framework, request_labels

__all__ = ["LabelMiddleware"]


class LabelMiddleware:
    """Labels each request and WebSocket with `method` and `route`.

    `route` may name the route, given the scope. Where it returns None, the framework does.
    """

    def __init__(
        self,
        app: Callable[[Any, Any, Any], Awaitable[None]],
        *,
        route: Callable[[MutableMapping[str, Any]], str | None] | None = None,
    ) -> None:
        if route is not None and not callable(route):
            raise TypeError(f"route must be a function of the scope, not {route!r}")
        self.app = app
        self._route = route

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] not in ("http", "websocket"):
            return await self.app(scope, receive, send)

        # In these calls a server resumes reading, or starts the connection's next request. That
        # request inherits the context, so the context must not have this one's labels then.
        outside = snapshot()

        async def receive_outside() -> Any:
            with outside:
                return await receive()

        async def send_last_outside(message: Any) -> Any:
            if message.get("more_body") or message["type"] == "websocket.send":
                return await send(message)
            with outside:
                return await send(message)

        route = self._route(scope) if self._route else None
        method = scope.get("method", "WEBSOCKET")
        with Steps(request_labels(method, route)), asking_framework(route is None):
            await self.app(scope, receive_outside, send_last_outside)
