# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Usage: chain.py FRAMES WARM-UP ROUNDS

Works under so many different functions, and prints the nanoseconds that the rounds took. As in a
framework, each four have a file of their own, and no two share a page of memory.
"""
import itertools
import sys
import time

frames, warm_up, rounds = map(int, sys.argv[1:])


def work(count):
    """It allocates nothing, since the allocator's instructions differ from run to run."""
    total = 0
    for step in itertools.repeat(3, 1000 * count):
        total = total + step & 63
        total ^= 5


def timed():
    work(warm_up)
    start = time.monotonic_ns()
    work(rounds)
    print(time.monotonic_ns() - start)


modules = []
callee = timed
for module in range(frames // 4):
    names = {'step_0': callee}
    source = ''.join(f'def handle_request_{module}_{step}{n or ""}():\n    step_{step - 1}()\n'
                     f'step_{step} = handle_request_{module}_{step}\n'
                     for step in range(1, 5) for n in range(32))
    path = f'/srv/shop/venv/lib/python3/site-packages/framework/part_{module}.py'
    exec(compile(source, path, 'exec'), names)
    modules.append(names)
    callee = names['step_4']
callee()
