# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Four tenants share an asyncio.Lock. It prints how long each request took."""
import asyncio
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


async def run_tenant(tenant, lock, end):
    chance, number = random.Random(tenant), 0
    while time.monotonic() < end:
        number += 1
        with stackpulse.labels(tenant=tenant, request=f"{tenant}-{number}", step="start"):
            wall = await serve(lock, tenant == "initech" and number % 4 == 0)
        print("request", f"{tenant}-{number}", wall)
        await asyncio.sleep(chance.uniform(0.01, 0.03))


async def main():
    # Time for the recorder to find the extension.
    await asyncio.sleep(1)
    lock, end = asyncio.Lock(), time.monotonic() + 2
    tenants = ("initech", "acme", "globex", "hooli")
    await asyncio.gather(*(run_tenant(name, lock, end) for name in tenants))


asyncio.run(main())
