#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Prints a running process's labelled samples: read_reader.py PID

spctl steers the capture, and this program read()s the device until the
process exits. The layouts are those of <stackpulse/abi.h>.
"""
import os
import struct
import subprocess
import sys
from collections.abc import Iterator

DEVICE = "/dev/stackpulse"
MAX_RECORD_SIZE = (1 << 20) + (64 << 10)
RECORD_SAMPLE = 1
SECTION_LABELS = 3

HEADER = struct.Struct("=II")  # type and size, of a record or a section
SAMPLE = struct.Struct("=8xQ16xII24xH")  # time, tid, cpu, sections
LABEL = struct.Struct("=HH")  # key_size, value_size


def round_up(size: int, unit: int) -> int:
    return (size + unit - 1) // unit * unit


def samples(device: int) -> Iterator[bytes]:
    while records := os.read(device, MAX_RECORD_SIZE):
        at = 0
        while at < len(records):
            kind, size = HEADER.unpack_from(records, at)
            if kind == RECORD_SAMPLE:
                yield records[at:at + size]
            at += size


def sections(sample: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    while at < len(sample):
        kind, size = HEADER.unpack_from(sample, at)
        at += HEADER.size
        yield kind, sample[at:at + size]
        at += round_up(size, 8)


def escaped(text: bytes) -> str:
    """Labels are any bytes that the target chose."""
    return "".join(chr(b) if 32 < b < 127 else f"\\x{b:02x}" for b in text)


def labels(section: bytes) -> Iterator[str]:
    at = 0
    while at < len(section):
        key_size, value_size = LABEL.unpack_from(section, at)
        at += LABEL.size
        pair = section[at:at + key_size + value_size]
        yield f"{escaped(pair[:key_size])}={escaped(pair[key_size:])}"
        at += round_up(len(pair), 4)


def follow(pid: str) -> int:
    device = os.open(DEVICE, os.O_RDWR)
    command = ["spctl", "attach", "--device-fd", str(device), "--pid", pid]
    with subprocess.Popen(command, pass_fds=[device],
                          stdout=subprocess.PIPE) as spctl:
        # Without "ready", spctl has said what went wrong.
        if spctl.stdout and spctl.stdout.readline():
            for sample in samples(device):
                time, tid, cpu, first = SAMPLE.unpack_from(sample)
                for kind, body in sections(sample, first):
                    if kind == SECTION_LABELS and body:
                        print(f"{time} cpu={cpu} tid={tid}", *labels(body))
    return spctl.returncode


if __name__ == "__main__":
    if len(sys.argv) != 2:
        print(f"usage: {sys.argv[0]} PID", file=sys.stderr)
        sys.exit(2)
    try:
        sys.exit(follow(sys.argv[1]))
    except OSError as error:
        sys.exit(f"{error}; `spctl doctor` says what to do")
