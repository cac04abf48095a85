# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What is published while tasks, callbacks, threads and greenlets take turns."""
from __future__ import annotations

import asyncio
import contextvars
import random
import selectors
import subprocess
import sys
import textwrap
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import anyio.to_thread
import gevent
import greenlet
import uvloop
from published import published
from stackpulse import labels

TASKS = 10_000
SHARED = labels(shared="yes")


class Switches(unittest.TestCase):
    def setUp(self) -> None:
        self.checks: list[str] = []
        self.wrong: list[object] = []

    def check(self, place: str, expected: dict[str, str]) -> None:
        self.checks.append(place)
        if published() != expected:
            self.wrong.append((place, expected, published()))

    def tearDown(self) -> None:
        self.check("the end", {})
        self.assertEqual(self.wrong[:3], [], f"{len(self.wrong)} of {len(self.checks)} are wrong")

    async def child(self, inherited: dict[str, str]) -> None:
        self.check("child", inherited)
        with labels(child="yes"):
            await asyncio.sleep(0)
            self.check("child", {**inherited, "child": "yes"})

    async def task(self, number: int, chance: random.Random) -> None:
        loop, own = asyncio.get_running_loop(), {"task": str(number)}
        self.check("start", {})
        with labels(**own):
            loop.call_soon(self.check, "callback", own)
            loop.call_soon(self.check, "stranger", {}, context=contextvars.Context())
            child = loop.create_task(self.child(own))
            self.check("spawned", own)
            with SHARED:
                await asyncio.sleep(chance.choice([0, 0, 0.001, 0.01]))
                self.check("resumed", {**own, "shared": "yes"})
            if number % 20 == 0:
                await asyncio.to_thread(self.check, "thread", own)
                await anyio.to_thread.run_sync(self.check, "thread", own)
                await loop.run_in_executor(None, self.check, "pool", {})
            if number % 7 == 0:
                child.cancel()
            await asyncio.wait([child])
            self.check("joined", own)
        await asyncio.sleep(0)
        self.check("left", {})

    def interleave(self, loop: asyncio.AbstractEventLoop, count: int = TASKS) -> None:
        async def main() -> None:
            chance = random.Random(24)
            await asyncio.gather(*(self.task(number, chance) for number in range(count)))

        loop.run_until_complete(main())
        loop.run_until_complete(loop.shutdown_default_executor())
        loop.close()
        counts = Counter(self.checks)
        self.assertEqual([counts[place] for place in ("left", "callback", "stranger", "thread")],
                         [count, count, count, count // 10])

    def test_asyncio_and_its_idle_loop(self) -> None:
        check = self.check

        class Selector(selectors.EpollSelector):
            def select(self, timeout: float | None = None) -> Any:
                check("idle", {})
                return super().select(timeout)

        self.interleave(asyncio.SelectorEventLoop(Selector()))
        self.assertIn("idle", self.checks)

    def test_uvloop(self) -> None:
        self.interleave(uvloop.new_event_loop())

    @unittest.skipIf(sys.version_info < (3, 12), "eager tasks came with Python 3.12")
    def test_eager_tasks(self) -> None:
        loop = asyncio.new_event_loop()
        loop.set_task_factory(getattr(asyncio, "eager_task_factory"))
        self.interleave(loop, 1000)

    def test_threads_that_share_a_block_and_an_outer_context(self) -> None:
        def work(number: int) -> None:
            for _ in range(200):
                with SHARED, labels(n=number):
                    self.check("thread", {"outer": "yes", "shared": "yes", "n": str(number)})

        with labels(outer="yes"), ThreadPoolExecutor(4) as pool:
            for number in range(16):
                pool.submit(contextvars.copy_context().run, work, number)
        self.assertEqual(len(self.checks), 3200)

    def test_gevent(self) -> None:
        def work(number: int) -> None:
            self.check("start", {})
            with labels(n=number):
                gevent.get_hub().loop.run_callback(self.check, "hub", {})
                gevent.sleep(number % 3 / 1000)
                self.check("resumed", {"n": str(number)})

        with labels(main="yes"):
            gevent.joinall([gevent.spawn(work, number) for number in range(1000)], raise_error=True)
            self.check("main", {"main": "yes"})
        self.assertEqual(len(self.checks), 3001)

    def test_another_tracer_of_greenlets_still_runs(self) -> None:
        events = []
        self.addCleanup(greenlet.settrace, greenlet.settrace(lambda event, _: events.append(event)))
        with labels(a=1):
            greenlet.greenlet(self.check).switch("other", {})
            self.check("back", {"a": "1"})
        self.assertEqual(events, ["switch", "switch"])


class InNewProcesses(unittest.TestCase):
    def output_of(self, program: str, *options: str) -> list[str]:
        command = [sys.executable, *options, "-c", textwrap.dedent(program)]
        return subprocess.check_output(command, text=True, timeout=60).splitlines()

    def test_a_pool_keeps_no_labels_of_the_task_that_started_its_thread(self) -> None:
        self.assertEqual(self.output_of("""
            from concurrent.futures import ThreadPoolExecutor
            from published import published
            from stackpulse import labels
            with labels(a=1), ThreadPoolExecutor() as pool:
                print(pool.submit(published).result(), published())
        """, "-X", "thread_inherit_context=1"), ["{} {'a': '1'}"])

    def test_uvloop_and_greenlet_are_imported_later(self) -> None:
        self.assertEqual(self.output_of("""
            from contextvars import Context
            from published import published
            from stackpulse import labels
            with labels(a=1):
                import greenlet, uvloop
                print(greenlet.greenlet(published).switch())
                loop = uvloop.new_event_loop()
                loop.call_soon(lambda: print(published()), context=Context())
                loop.call_soon(loop.stop)
                loop.run_forever()
                print(published())
        """), ["{}", "{}", "{'a': '1'}"])

    def test_the_step_that_imports_the_package_leaves_nothing_on_the_loop(self) -> None:
        first, *rest = self.output_of("""
            import contextvars
            def step():
                global published
                from published import published
                from stackpulse import labels
                labels(a=1).__enter__()
                contextvars.Context().run(int)
                print(published())
            context = contextvars.Context()
            context.run(step)
            print(published())
            print(context.run(published))
        """)
        self.assertEqual(first, "{'a': '1'}" if sys.version_info >= (3, 14) else "{}")
        self.assertEqual(rest, ["{}", "{'a': '1'}"])
