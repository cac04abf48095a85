# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Usage: subject.py SECONDS ACCOUNT

Spends about SECONDS in each of several shapes of stack, and writes its own account of them.
At each spot its thread is named after that, so each sample says which stack it should have.
"""
import asyncio
import ctypes
import hashlib
import itertools
import json
import os
import sys
import threading
import time
import traceback

seconds = float(sys.argv[1])
numbers = itertools.count()
spots = {}
libc = ctypes.CDLL(None)
PR_SET_NAME = 15
BLOCK = bytes(1 << 20)


def name_of(code):
    return getattr(code, 'co_qualname', code.co_name)


def spin():
    for _ in range(200):
        pass


def spot(shape, share=1.0, work=spin):
    caller = sys._getframe(1)
    names = [name_of(frame.f_code) for frame, _ in traceback.walk_stack(caller)]
    stack = [[name, frame.filename, frame.lineno]
             for name, frame in zip(reversed(names), traceback.extract_stack(caller))]
    name = f'{shape}.{next(numbers)}'
    spots[name] = stack
    end = time.thread_time() + seconds * share
    libc.prctl(PR_SET_NAME, name.encode())
    while time.thread_time() < end:
        work()
    libc.prctl(PR_SET_NAME, b'between')


class Basket:
    def __init__(self, is_slow=False):
        if is_slow:
            spot('init')

    @property
    def total(self):
        return spot('plain')

    def größe(self):
        return spot('plain', 0.5)


def build_baskets():
    # Until the call is specialised, which adds a frame that tracebacks leave out.
    for number in range(2000):
        Basket(number == 1999)


def inner_items():
    yield 1
    yield spot('generator')


def outer_items():
    yield from inner_items()


def catcher():
    try:
        yield
    except KeyError:
        yield spot('thrown')


def passer():
    yield from catcher()


def throw():
    generator = passer()
    next(generator)
    generator.throw(KeyError())


async def leaf_task():
    await asyncio.sleep(0)
    spot('coroutine', 0.5)


async def task():
    await leaf_task()


async def tasks():
    await asyncio.gather(task(), task())


def compare(left, right):
    sorted([1], key=lambda _: spot('callback'))
    return 0


def sort_in_c():
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    libc.qsort((ctypes.c_int * 2)(), 2, 4, callback)


def descend(levels):
    if levels:
        return descend(levels - 1)
    return spot('recursion')


def churn(count):
    """Each function is freed before the next is made, with strings of the same lengths."""
    for number in range(count):
        name, file = f'made_{number:03}', '<made>'
        if number >= count / 2:
            name, file = 'made', f'<made {number:03}>'
        names = {'spot': spot}
        exec(compile(f'def {name}():\n    spot("churn", {1 / count})', file, 'exec'), names)
        names.pop(name)()


def digest():
    spot('nogil', 0.5, lambda: hashlib.sha256(BLOCK))


def in_threads():
    threads = [threading.Thread(target=digest) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def in_child():
    if os.fork():
        os.wait()
        with open(sys.argv[2]) as account:
            spots.update(json.load(account)['spots'])
        return
    spot('fork')
    write_account({})
    os._exit(0)


def counted(count):
    yield from range(count)


class Item:
    def __init__(self):
        self.size = measure(1)

    def __lt__(self, other):
        return measure(self.size) < other.size


def measure(size):
    return size


def hurry():
    """Nothing but calls and returns, of every kind."""
    sorted(Item() for _ in counted(8))
    return sum(map(measure, counted(8)))


def in_a_hurry():
    """Returns each call that it makes, as the interpreter tells a profiler of them."""
    calls = set()

    def note(frame, event, _):
        if event == 'call':
            calls.add((name_of(frame.f_back.f_code), frame.f_back.f_lineno, name_of(frame.f_code)))

    sys.setprofile(note)
    hurry()
    sys.setprofile(None)
    spot('hurry', 3, hurry)
    return sorted(calls)


def write_account(calls):
    with open(sys.argv[2], 'w') as account:
        json.dump({'spots': spots, 'calls': calls}, account)


def main():
    Basket().total
    Basket().größe()
    build_baskets()
    list(outer_items())
    # 3.9 loses the callers of such a generator itself.
    (throw if sys.version_info >= (3, 10) else lambda: spot('thrown', 0.3))()
    asyncio.run(tasks())
    sort_in_c()
    descend(900)
    churn(100)
    in_threads()
    in_child()
    write_account(in_a_hurry())


main()
