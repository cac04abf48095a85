# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The middleware around real frameworks. Each handler answers with what is published."""
from __future__ import annotations

import asyncio
import io
import json
import re
import socket
import unittest
from collections.abc import Iterator
from typing import Any
from wsgiref.util import FileWrapper, setup_testing_defaults

import django.conf
import django.core.asgi
import django.core.wsgi
import django.http
import django.urls
import fastapi
import flask
import starlette.applications
import uvicorn
import uvloop
from published import published
from stackpulse import asgi, labels, wsgi
from starlette.responses import JSONResponse, StreamingResponse
from starlette.routing import Mount, Route


def stream() -> Iterator[bytes]:
    yield b" "
    yield json.dumps(published()).encode()


async def django_later(request: Any) -> Any:
    await asyncio.sleep(0)
    return django.http.JsonResponse(published())


urlpatterns = [
    django.urls.path("shop/", django.urls.include([
        django.urls.path("<int:id>", lambda request, id: django.http.JsonResponse(published()))])),
    django.urls.path("later", django_later),
    django.urls.re_path("^stream/.*", lambda request: django.http.StreamingHttpResponse(stream())),
]
django.conf.settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"],
                               MIDDLEWARE=["django.middleware.common.CommonMiddleware"])


def flask_app() -> Any:
    app, shop = flask.Flask(__name__), flask.Blueprint("shop", __name__)
    shop.add_url_rule("/<int:id>", "item", lambda id: published(), methods=["GET", "POST"])
    app.register_blueprint(shop, url_prefix="/shop")
    app.add_url_rule("/stream/<name>", "stream", lambda name: stream())
    for status in 404, 405:
        app.register_error_handler(status, lambda error: published())
    return app


def fastapi_app() -> Any:
    app, shop, inner = fastapi.FastAPI(), fastapi.APIRouter(), fastapi.FastAPI()

    def plain() -> Any:
        return published()

    async def later() -> Any:
        await asyncio.sleep(0)
        return published()

    async def as_tenant(tenant: str, request: fastapi.Request) -> Any:
        with labels(**{tenant: "yes"}):
            await request.body()
            return JSONResponse(published())

    shop.add_api_route("/{id}", plain)
    shop.add_route("/bare/{id}", lambda request: JSONResponse(published()))
    inner.add_api_route("/items/{id}", later)
    app.include_router(shop, prefix="/shop")
    app.mount("/of/{tenant}", inner)
    app.add_api_route("/stream/{name}", lambda name: StreamingResponse(stream()))
    app.add_api_route("/as/{tenant}", as_tenant, methods=["POST"], response_model=None)
    app.add_exception_handler(404, lambda request, error: JSONResponse(published()))
    app.add_middleware(asgi.LabelMiddleware)
    return app


def get(route: str) -> dict[str, str]:
    return {"method": "GET", "route": route}


class Wsgi(unittest.TestCase):
    def start(self, app: Any, path: str, method: str = "GET") -> Any:
        environ = {"PATH_INFO": path, "REQUEST_METHOD": method, "wsgi.file_wrapper": FileWrapper}
        setup_testing_defaults(environ)
        return app(environ, lambda *arguments: None)

    def ask(self, app: Any, path: str, method: str = "GET") -> Any:
        body, text = self.start(app, path, method), b""
        for chunk in body:
            self.assertEqual(published(), {})
            text += chunk
        body.close()
        self.assertEqual(published(), {})
        return json.loads(text)

    def test_flask(self) -> None:
        app = flask_app()
        app.wsgi_app = wsgi.LabelMiddleware(app.wsgi_app)
        self.assertEqual(self.ask(app, "/shop/7"), get("/shop/<int:id>"))
        self.assertEqual(self.ask(app, "/shop/7", "POST")["method"], "POST")
        self.assertEqual(self.ask(app, "/stream/secret"), get("/stream/<name>"))
        self.assertEqual(self.ask(app, "/secret"), {"method": "GET"})
        self.assertEqual(self.ask(app, "/shop/7", "SECRET"), {"method": "OTHER"})
        self.assertEqual(self.ask(flask_app(), "/shop/7"), {})

    def test_django(self) -> None:
        app = wsgi.LabelMiddleware(django.core.wsgi.get_wsgi_application())
        self.assertEqual(self.ask(app, "/shop/7"), get("/shop/<int:id>"))
        self.assertEqual(self.ask(app, "/later"), get("/later"))
        self.assertEqual(self.ask(app, "/stream/secret"), get("/stream/.*"))

    def test_a_function_names_the_route_or_leaves_it_to_the_framework(self) -> None:
        app = wsgi.LabelMiddleware(flask_app(), route=lambda e: {"/shop/1": "one"}.get(
            e["PATH_INFO"]))
        self.assertEqual(self.ask(app, "/shop/1"), get("one"))
        self.assertEqual(self.ask(app, "/shop/2"), get("/shop/<int:id>"))

    def test_lists_and_files_reach_the_server_as_they_are(self) -> None:
        for body in [b"x"], FileWrapper(io.BytesIO()):
            self.assertIs(self.start(wsgi.LabelMiddleware(lambda *_: body), "/"), body)

    def test_a_failure_leaves_no_label(self) -> None:
        app = flask_app()
        app.testing = True
        app.add_url_rule("/fail", "fail", lambda: 1 / 0)
        self.assertRaises(ZeroDivisionError, self.start, wsgi.LabelMiddleware(app), "/fail")
        self.assertEqual(published(), {})


class Asgi(unittest.TestCase):
    def converse(self, app: Any, *requests: str, body: bytes = b"") -> list[Any]:
        """Sends the requests to uvicorn on uvloop, all at once over one connection."""
        async def main(listener: socket.socket) -> bytes:
            server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_level="warning"))
            serving = asyncio.create_task(server.serve([listener]))
            reader, writer = await asyncio.open_connection(*listener.getsockname())
            for left, request in enumerate(requests, 1 - len(requests)):
                writer.write(f"{request} HTTP/1.1\r\nHost: test\r\nContent-Length: {len(body)}\r\n"
                             f"Connection: {'keep-alive' if left else 'close'}\r\n\r\n".encode())
                writer.write(body)
            text = await asyncio.wait_for(reader.read(), 30)
            writer.close()
            server.should_exit = True
            await serving
            return text

        with socket.create_server(("127.0.0.1", 0)) as listener:
            text = uvloop.run(main(listener))
        return [json.loads(answer) for answer in re.findall(rb'\{".*?"\}', text)]

    def test_fastapi(self) -> None:
        self.assertEqual(
            self.converse(fastapi_app(), "GET /shop/7", "GET /shop/bare/7", "GET /of/acme/items/7",
                          "GET /stream/secret", "GET /secret"),
            [get("/shop/{id}"), get("/shop/bare/{id}"), get("/of/{tenant}/items/{id}"),
             get("/stream/{name}"), {"method": "GET"}])

    def test_a_request_inherits_nothing_from_the_last_on_its_connection(self) -> None:
        answers = self.converse(fastapi_app(), "POST /as/a", "POST /secret", "POST /as/b",
                                body=bytes(300_000))
        both = {"method": "POST", "route": "/as/{tenant}"}
        self.assertEqual(answers, [{**both, "a": "yes"}, {"method": "POST"}, {**both, "b": "yes"}])

    def test_starlette_and_a_function_that_names_the_route(self) -> None:
        item = Route("/{id:int}", lambda request: JSONResponse(published()))
        app = asgi.LabelMiddleware(
            starlette.applications.Starlette(routes=[Mount("/shop", routes=[item])]),
            route=lambda scope: {"/shop/1": "one"}.get(scope["path"]))
        self.assertEqual(self.converse(app, "GET /shop/1", "GET /shop/2"),
                         [get("one"), get("/shop/{id}")])

    def test_django(self) -> None:
        app = asgi.LabelMiddleware(django.core.asgi.get_asgi_application())
        self.assertEqual(self.converse(app, "GET /shop/7", "GET /later"),
                         [get("/shop/<int:id>"), get("/later")])
