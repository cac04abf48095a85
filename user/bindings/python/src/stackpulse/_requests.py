# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""A request's labels. Only its framework knows the route, so each is asked as it dispatches."""
from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from ._labels import labels

_METHODS = frozenset("CONNECT DELETE GET HEAD OPTIONS PATCH POST PUT QUERY TRACE WEBSOCKET".split())

# What goes before the framework's template. None where no middleware wants that template.
_prefix: ContextVar[str | None] = ContextVar("stackpulse.route_prefix", default=None)


def request_labels(method: str, route: str | None) -> labels:
    # A client can send any word, and the values of a label should be few.
    method = method if method in _METHODS else "OTHER"
    return labels(method=method) if route is None else labels(method=method, route=route)


@contextmanager
def asking_framework(is_wanted: bool) -> Iterator[None]:
    """The framework may enter a block for the route here, which the caller must unwind."""
    if is_wanted:
        _hook_imported_frameworks()
    with _prefixed("" if is_wanted else None):
        yield


@contextmanager
def _prefixed(prefix: str | None) -> Iterator[None]:
    token = _prefix.set(prefix)
    try:
        yield
    finally:
        try:
            _prefix.reset(token)
        except ValueError:
            pass  # the garbage collector is closing an abandoned request, in some other context


def _hook_flask(preprocess_request: Callable[..., Any]) -> Callable[..., Any]:
    def with_route(*args: Any, **kwargs: Any) -> Any:
        prefix = _prefix.get()
        if prefix is not None and (rule := sys.modules["flask"].request.url_rule):
            labels(route=prefix + rule.rule).__enter__()
        return preprocess_request(*args, **kwargs)

    return with_route


def _hook_django(resolve_request: Callable[..., Any]) -> Callable[..., Any]:
    def with_route(*args: Any, **kwargs: Any) -> Any:
        match, prefix = resolve_request(*args, **kwargs), _prefix.get()
        if prefix is not None and match.route is not None:
            labels(route=f"{prefix}/{match.route.removeprefix('^')}").__enter__()
        return match

    return with_route


def _hook_starlette(handle: Callable[..., Any]) -> Callable[..., Any]:
    async def with_route(route: Any, scope: Any, receive: Any, send: Any) -> Any:
        prefix = _prefix.get()
        if prefix is None:
            return await handle(route, scope, receive, send)
        # Later versions of FastAPI keep the prefixes of include_router() apart from the route.
        included = scope.get("fastapi", {}).get("effective_route_context")
        is_included = getattr(included, "original_route", None) is route
        template = (is_included and included.path_format) or route.path_format
        # A mount's template ends in /{path}, for which the application in it may have a route.
        inner = prefix + route.path if hasattr(route, "routes") else prefix
        with labels(route=prefix + template), _prefixed(inner):
            return await handle(route, scope, receive, send)

    return with_route


_unhooked = {
    ("flask", "Flask", "preprocess_request"): _hook_flask,
    ("django.core.handlers.base", "BaseHandler", "resolve_request"): _hook_django,
    ("starlette.routing", "Route", "handle"): _hook_starlette,
    ("starlette.routing", "WebSocketRoute", "handle"): _hook_starlette,
    ("starlette.routing", "Mount", "handle"): _hook_starlette,
    ("fastapi.routing", "APIRoute", "handle"): _hook_starlette,
}


def _hook_imported_frameworks() -> None:
    for place in _unhooked.copy():
        module, class_name, name = place
        owner = getattr(sys.modules.get(module), class_name, None)
        # Of several threads, only one gets the hook.
        if owner and (hook := _unhooked.pop(place, None)) and (method := vars(owner).get(name)):
            setattr(owner, name, functools.wraps(method)(hook(method)))
