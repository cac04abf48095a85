#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Usage: craft.py perf|pprof

Fills the current folder with small profiles that the real tools cannot be made to write on demand.
"""
import gzip
import pathlib
import sys
from struct import pack

MMAP2, LOST, COMM, FORK, SAMPLE = 10, 2, 3, 7, 9
ATTR, ROUND, FEATURE, COMPRESSED, COMPRESSED_SIZED = 64, 68, 80, 81, 83
KERNEL, USER, EXEC = 1, 2, 1 << 13
# The address, thread, time, callers, period, registers, stack and identifier.
SAMPLE_TYPE = 0x1 | 0x2 | 0x4 | 0x20 | 0x100 | 0x1000 | 0x2000 | 0x10000
IN_KERNEL, IN_USER = 2**64 - 128, 2**64 - 512
EVENTS = [(b"cpu_core/cycles/P", 0, 4 << 32), (b"cpu_atom/cycles/P", 0, 8 << 32),
          (b"page-faults", 1, 2)]


def padded(text: bytes) -> bytes:
    return text + bytes(8 - len(text) % 8)


def sized(text: bytes) -> bytes:
    return pack("<I", len(padded(text))) + padded(text)


def record(kind: int, body: bytes, misc: int = 0) -> bytes:
    return pack("<IHH", kind, misc, 8 + len(body)) + body


def change(kind: int, time: int, body: bytes, misc: int = USER) -> bytes:
    return record(kind, body + pack("<IIQQ", 0, 0, time, 1), misc)


def mapping(time: int, pid: int, start: int, size: int, path: bytes) -> bytes:
    return change(MMAP2, time, pack("<II3Q32x", pid, pid, start, size, 0) + padded(path))


def sample(event: int, time: int, pid: int, period: int, *chain: int) -> bytes:
    """Without a chain, it has registers and a stack."""
    address = chain[1] if chain else 0x1010
    state = pack("<2Q", 0, 0) if chain else pack("<5Q16xQ", 2, 0x7000, 0x7000, address, 16, 16)
    body = pack(f"<2Q2I3Q{len(chain)}Q", event, address, pid, pid, time, period, len(chain), *chain)
    return record(SAMPLE, body + state, KERNEL if chain and chain[0] == IN_KERNEL else USER)


def attr(kind: int, config: int) -> bytes:
    at_frequency_with_ids = 1 << 10 | 1 << 18
    return pack("<II5Q32xQI36x", kind, 128, config, 4000, SAMPLE_TYPE, 0, at_frequency_with_ids,
                0x1c0, 16)


def rounds() -> list[bytes]:
    """The first has samples of a child, whose parent's exec and mappings only the second has."""
    return [
        sample(1, 50, 8, 1000, IN_USER, 0x1010, 0x3021, 0x9999, 0x1021)
        + sample(2, 60, 8, 234, IN_USER, 0x2010)
        + sample(3, 61, 8, 7, IN_USER, 0x2010),
        change(COMM, 10, pack("<II", 7, 7) + padded(b"shop"), USER | EXEC)
        + mapping(20, 7, 0x1000, 0x3000, b"/absent/shop")
        + mapping(21, 7, 0x2000, 0x1000, b"/absent/plugin.so")
        + change(FORK, 30, pack("<4IQ", 8, 7, 8, 7, 30))
        + sample(1, 70, 7, 30, IN_KERNEL, 0xffff0010, 0xffff0021, IN_USER, 0x1010)
        + sample(1, 80, 7, 5)
        + change(LOST, 90, pack("<2Q", 1, 4)),
    ]


def compressed(data: bytes, is_first: bool) -> bytes:
    """Blocks that are stored as they are, which end in the middle of records."""
    result = b""
    for at in range(0, len(data), 100):
        part = data[at:at + 100]
        block = pack("<I", len(part) << 3)[:3] + part
        if is_first and not at:
            block = b"\x28\xb5\x2f\xfd\0\0" + block
        result += (record(COMPRESSED, block) if is_first
                   else record(COMPRESSED_SIZED, pack("<Q", len(block)) + padded(block)))
    return result


def perf_files() -> dict[str, bytes]:
    names = pack("<II", len(EVENTS), 128) + b"".join(
        attr(kind, config) + pack("<I", 0) + sized(name) for name, kind, config in EVENTS)
    build_id = pack("<i24s", -1, b"0123456789abcdefghij")
    build_ids = record(0, build_id + padded(b"/absent/shop"), USER)
    features = {2: build_ids, 3: sized(b"elsewhere"), 11: pack("<I", 1) + sized(b"perf"), 12: names}
    data = b"".join(part + record(ROUND, b"") for part in rounds())
    packed = b"".join(compressed(part, not i) + record(ROUND, b"")
                      for i, part in enumerate(rounds()))

    pipe = b"PERFILE2" + pack("<Q", 16)
    pipe += b"".join(record(ATTR, attr(*event[1:]) + pack("<Q", i + 1))
                     for i, event in enumerate(EVENTS))
    pipe += b"".join(record(FEATURE, pack("<Q", key) + body) for key, body in features.items())

    ids = pack("<3Q", 1, 2, 3)
    attrs = b"".join(attr(*event[1:]) + pack("<2Q", 104 + 8 * i, 8)
                     for i, event in enumerate(EVENTS))
    start = 104 + len(ids) + len(attrs)
    header = b"PERFILE2" + pack("<9Q24x", 104, 144, 104 + len(ids), len(attrs), start, len(data),
                                0, 0, sum(1 << key for key in features))
    table, at = b"", start + len(data) + 16 * len(features)
    for body in features.values():
        table += pack("<2Q", at, len(body))
        at += len(body)
    return {"file.data": header + ids + attrs + data + table + b"".join(features.values()),
            "pipe.data": pipe + data, "packed.data": pipe + packed}


def number(value: int) -> bytes:
    value %= 2**64
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)


def message(*fields: tuple[int, int | bytes]) -> bytes:
    return b"".join(number(key << 3) + number(value) if isinstance(value, int)
                    else number(key << 3 | 2) + number(len(value)) + value for key, value in fields)


def pprof(value: int, location: int = 2) -> bytes:
    strings = b",samples,count,cpu,milliseconds,inner,outer,a.c,/absent/shop,abcd,user,ann,size"
    labels = (3, message((1, 10), (2, 11))), (3, message((1, 12), (3, 64)))
    return message(
        (1, message((1, 1), (2, 2))), (1, message((1, 3), (2, 4))),
        (2, message((1, 1), (1, location), (2, 3), (2, value), *labels)),
        (3, message((1, 1), (2, 0x1000), (3, 0x2000), (5, 8), (6, 9))),
        (4, message((1, 1), (2, 1), (3, 0x1010),
                    (4, message((1, 1), (2, 5))), (4, message((1, 2))))),
        (4, message((1, 2), (2, 1), (3, 0x1020))),
        (5, message((1, 1), (2, 5), (4, 7))), (5, message((1, 2), (2, 6), (4, 7))),
        (11, message((1, 3), (2, 4))), (12, 10), *((6, text) for text in strings.split(b",")))


def pprof_files() -> dict[str, bytes]:
    return {"plain.pb": pprof(31), "packed.pb.gz": gzip.compress(pprof(31), mtime=0),
            "negative.pb": pprof(-31), "dangling.pb": pprof(31, 9)}


for file_name, contents in {"perf": perf_files, "pprof": pprof_files}[sys.argv[1]]().items():
    pathlib.Path(file_name).write_bytes(contents)
