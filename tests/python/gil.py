# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""One thread keeps the GIL, and another wants it after each of its naps."""
import ctypes
import threading
import time

is_done = False


def rename(name):
    ctypes.CDLL(None).prctl(15, name)


def hog():
    rename(b'hog')
    while not is_done:
        pass


def nap():
    rename(b'napper')
    for _ in range(100):
        time.sleep(0.002)


threading.Thread(target=hog).start()
nap()
is_done = True
