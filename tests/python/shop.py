# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""A service with three routes, for Flask under gunicorn and for FastAPI under uvicorn."""
import json

import numpy
import stackpulse.asgi
import stackpulse.wsgi

SALES = numpy.random.default_rng(1).random(150000)


class Basket:
    def __init__(self, size):
        self.items = [{'name': f'item {n}', 'price': n % 97} for n in range(size)]

    def total(self):
        total = 0
        for _ in range(12):
            total += sum(map(abs, range(8000)))
        return total

    def export(self):
        return json.dumps(self.items * 40)


def best_sales():
    return numpy.sort(SALES, kind='stable')[-1]


def flask_app():
    import flask
    app = flask.Flask('shop')
    app.wsgi_app = stackpulse.wsgi.LabelMiddleware(app.wsgi_app)

    @app.get('/baskets/<int:size>')
    def basket(size):
        return str(Basket(size).total())

    @app.get('/export')
    def export():
        return str(len(Basket(100).export()))

    @app.get('/sales')
    def sales():
        return str(best_sales())

    return app


def fastapi_app():
    import fastapi
    app = fastapi.FastAPI()
    app.add_middleware(stackpulse.asgi.LabelMiddleware)

    @app.get('/baskets/{size}')
    async def basket(size: int):
        return Basket(size).total()

    @app.get('/export')
    async def export():
        return len(Basket(100).export())

    @app.get('/sales')
    def sales():
        return best_sales()

    return app
