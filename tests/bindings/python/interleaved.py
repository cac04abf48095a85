# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""10,000 tasks of three kinds take turns.

Each kind spends its time in a C function of its own, so a sample's stack tells which label it must
have. The third kind sets none.
"""
import asyncio
import zlib
from collections.abc import Callable

from stackpulse import labels

DATA = bytes(16_000)
RAW = -zlib.MAX_WBITS  # with no checksum
PACKED = zlib.compress(DATA, wbits=RAW)
KINDS: list[tuple[labels, Callable[[bytes], object]]] = [
    (labels(kind="adler"), zlib.adler32),
    (labels(kind="crc"), zlib.crc32),
    (labels(), lambda data: zlib.decompress(PACKED, RAW)),
]


async def task(number: int) -> None:
    block, work = KINDS[number % 3]
    with block:
        await asyncio.sleep(0)
        work(DATA)


async def main() -> None:
    await asyncio.gather(*map(task, range(10_000)))


asyncio.run(main())
