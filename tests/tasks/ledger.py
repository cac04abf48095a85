# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Four tenants share an asyncio.Lock. They begin once the file `go` exists.

It prints how long each request took, from within its labels and from without.
"""
import asyncio
import os
import random
import time

import stackpulse


async def serve(lock, exports):
    start = time.monotonic_ns()
    with stackpulse.labels(step="ledger"):
        async with lock:
            if exports:
                await asyncio.sleep(0.04)
    return time.monotonic_ns() - start


async def run_tenant(tenant, lock):
    chance = random.Random(tenant)
    for number in range(1, 61):
        before = time.monotonic_ns()
        with stackpulse.labels(tenant=tenant, request=f"{tenant}-{number}", step="start"):
            wall = await serve(lock, tenant == "initech" and number % 4 == 0)
        print("request", f"{tenant}-{number}", wall, time.monotonic_ns() - before)
        await asyncio.sleep(chance.uniform(0.01, 0.03))


async def main():
    print("ready", flush=True)
    while not os.path.exists("go"):
        await asyncio.sleep(0.02)
    lock = asyncio.Lock()
    tenants = ("initech", "acme", "globex", "hooli")
    await asyncio.gather(*(run_tenant(name, lock) for name in tenants))


asyncio.run(main())
