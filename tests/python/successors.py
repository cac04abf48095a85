# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Runs functions that take each other's places in memory, and differ only in a name or a file.

Each has a number in that, and the thread is named after the number.
"""
import ctypes
import marshal
import sys
import time
import types

libc = ctypes.CDLL(None)
PR_SET_NAME = 15
FORMS = [('made_{}', '<made>'), ('made', '<made_{}>'), ('größe_{}', '<made>'),
         ('関数_{}', '<made>'), ('made', '<\U0001f9ea_{}>')]


def spin(number):
    end = time.thread_time() + 0.02
    libc.prctl(PR_SET_NAME, number)
    while time.thread_time() < end:
        sum(range(1000))
    libc.prctl(PR_SET_NAME, b'between')


def stored(name, file):
    module = compile(f'def {name}(number):\n    spin(number)', file, 'exec')
    return marshal.dumps(module.co_consts[0])


def run(blob, number):
    code = marshal.loads(blob)
    types.FunctionType(code, globals())(number)
    lines = code.co_linetable if sys.version_info >= (3, 10) else code.co_lnotab
    return hash((id(code), id(lines)))


for form in FORMS:
    jobs = [(stored(*(text.format(n) for text in form)), b'%d' % n) for n in range(8)]
    places = [0] * len(jobs)
    for index, job in enumerate(jobs):
        places[index] = run(*job)
    if len(set(places)) == len(places):
        sys.exit(f'no function of {form} took the place of another')
