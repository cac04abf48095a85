# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Blocks and decorators, in one thread at a time."""
from __future__ import annotations

import asyncio
import contextvars
import gc
import inspect
import os
import sys
import sysconfig
import threading
import tracemalloc
import unittest
from collections.abc import AsyncGenerator, Generator
from typing import Any

from published import published
from stackpulse import labels


class Blocks(unittest.TestCase):
    def tearDown(self) -> None:
        self.assertEqual(published(), {})

    def test_inner_adds_to_outer_until_it_ends_by_any_way(self) -> None:
        with labels(a="1", b="2"):
            with self.assertRaises(KeyError), labels(b="3", c="4"), labels():
                self.assertEqual(published(), {"a": "1", "b": "3", "c": "4"})
                raise KeyError
            self.assertEqual(published(), {"a": "1", "b": "2"})

    def test_any_value_becomes_bytes(self) -> None:
        with labels(n=42, raw=b"\xff\0", empty="", odd="\udc80", **{"é.x": "ü" * 999}):
            self.assertEqual(published(), {"n": "42", "raw": "\udcff\0", "empty": "",
                                           "odd": "\\udc80", "é.x": "ü" * 999})

    def test_misuse_is_explained(self) -> None:
        untyped: Any = labels
        with self.assertRaisesRegex(TypeError, "only keywords"):
            untyped("tenant", "acme")
        with self.assertRaisesRegex(TypeError, "decorates functions"):
            labels(a=1)(Blocks)

    def test_context_run_keeps_its_results_and_errors(self) -> None:
        run: Any = contextvars.Context().run
        with labels(a=1):
            self.assertEqual(run(published), {})
            self.assertEqual(run(dict, [("x", 1)], y=2), {"x": 1, "y": 2})
            self.assertRaises(ValueError, run, int, "x")
            self.assertRaises(TypeError, run)
            self.assertRaises(RuntimeError, run, run, int)
            self.assertEqual(published(), {"a": "1"})

    def test_blocks_that_end_out_of_order_or_in_another_context(self) -> None:
        first = labels(a=1)
        first.__enter__()
        with labels(b=2):
            contextvars.copy_context().run(first.__exit__)
            self.assertEqual(published(), {"a": "1", "b": "2"})
            first.__exit__()
            self.assertEqual(published(), {"b": "2"})

    def test_a_long_line_of_contexts_holds_no_memory(self) -> None:
        def spawn() -> contextvars.Context:
            with labels(a=1):
                return contextvars.copy_context()

        context = spawn()
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        for _ in range(10_000):
            context = context.run(spawn)
        self.assertLess(tracemalloc.get_traced_memory()[0], 50_000)

    def test_blocks_that_are_never_left_end_with_their_thread(self) -> None:
        counts = []

        def pile_up() -> None:
            for number in range(100_000):
                labels(a=number).__enter__()
            counts.append(published())

        thread = threading.Thread(target=pile_up)
        thread.start()
        thread.join()
        self.assertEqual(counts, [{"a": "99999"}])

    def test_a_forked_child_has_the_labels_and_can_change_them(self) -> None:
        with labels(a=1):
            if not (child := os.fork()):
                with labels(b=2):
                    inner = published()
                os._exit((inner, published()) != ({"a": "1", "b": "2"}, {"a": "1"}))
        self.assertEqual(os.waitpid(child, 0)[1], 0)

    @unittest.skipUnless(sysconfig.get_config_var("Py_GIL_DISABLED"), "this Python has a GIL")
    def test_the_gil_stays_off(self) -> None:
        self.assertFalse(getattr(sys, "_is_gil_enabled")())

    def test_decorated_functions_keep_their_kind(self) -> None:
        class Shop:
            @labels(a=1)
            def plain(self) -> dict[str, str]:
                return published()

            @labels(a=2)
            @staticmethod
            async def later() -> dict[str, str]:
                await asyncio.sleep(0)
                return published()

        self.assertEqual((Shop.plain.__name__, Shop().plain()), ("plain", {"a": "1"}))
        self.assertTrue(inspect.iscoroutinefunction(Shop.later))
        self.assertEqual(asyncio.run(Shop().later()), {"a": "2"})

    def test_a_generator_keeps_its_labels_from_its_consumer(self) -> None:
        seen = []

        @labels(a=1)
        def produce() -> Generator[object, object, str]:
            try:
                with labels(b=2):
                    seen.append((yield published()))
                    yield published()
            except KeyError:
                yield published()
            finally:
                seen.append(published())
            return "end"

        generator = produce()
        self.assertEqual((next(generator), published()), ({"a": "1", "b": "2"}, {}))
        with labels(c=3):
            self.assertEqual(contextvars.copy_context().run(generator.send, "sent"),
                             {"a": "1", "b": "2", "c": "3"})
        self.assertEqual(generator.throw(KeyError()), {"a": "1"})
        with self.assertRaisesRegex(StopIteration, "end"):
            next(generator)
        closed = produce()
        next(closed)
        closed.close()
        self.assertEqual(seen, ["sent", {"a": "1"}, {"a": "1"}])

    def test_so_does_an_asynchronous_one_that_is_abandoned(self) -> None:
        seen: list[object] = []
        kept = []

        @labels(a=1)
        async def produce() -> AsyncGenerator[object, object]:
            try:
                with labels(b=2):
                    await asyncio.sleep(0)
                    seen.append((yield published()))
                    yield published()
            finally:
                await asyncio.sleep(0)
                seen.append(published())

        async def consume() -> None:
            asyncio.get_running_loop().set_exception_handler(lambda _, error: seen.append(error))
            kept.append(generator := produce())
            seen.extend([await generator.asend(None), published()])
            seen.append(await generator.asend("sent"))

        asyncio.run(consume())
        gc.collect()
        both = {"a": "1", "b": "2"}
        self.assertEqual(seen, [both, {}, "sent", both, {"a": "1"}])
