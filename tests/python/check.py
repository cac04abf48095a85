# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Usage: check.py ACCOUNT PPROF

Compares a profile of subject.py, grouped by @comm, with the subject's own account.
"""
import collections
import json
import sys

from stacks import read_samples

SHAPES = 'plain init generator thrown coroutine callback recursion churn nogil fork hurry'.split()


def is_right(shape, expected, frames, calls):
    python = [frame for frame in frames if isinstance(frame, list)]
    own = python[len(expected):]
    if python[:len(expected)] != expected or not own or own[0][0] != 'spot':
        return False
    if not all(frame[2] for frame in own[:-1]):
        return False
    if shape == 'hurry':
        return all([caller[0], caller[2], callee[0]] in calls
                   for caller, callee in zip(own[1:], own[2:]))
    if shape == 'callback':
        names = [frame[0] if isinstance(frame, list) else frame for frame in frames]
        between = names[names.index('sort_in_c'):names.index('compare')]
        return any('qsort' in name for name in between)
    return True


def main():
    with open(sys.argv[1]) as file:
        account = json.load(file)
    counts = {shape: collections.Counter() for shape in SHAPES}
    for name, count, frames in read_samples(sys.argv[2]):
        if name not in account['spots']:
            continue
        shape = name.split('.')[0]
        if is_right(shape, account['spots'][name], frames, account['calls']):
            verdict = 'right'
        else:
            verdict = 'marked' if frames[0][:11] == '[incomplete' else 'wrong'
            print(verdict, name, count, frames[0], *frames[-8:], file=sys.stderr)
        counts[shape][verdict] += count
    total = sum(counts.values(), collections.Counter())
    print(f'{total["right"]} right, {total["marked"]} marked as incomplete, {total["wrong"]} wrong')
    unseen = [shape for shape in SHAPES if not counts[shape]['right']]
    if unseen:
        sys.exit(f'no sample of {unseen} is right')
    # The moment at which C calls Python cannot always be read, and that shape is all such moments.
    in_a_hurry = counts.pop('hurry')
    marked = total['marked'] - in_a_hurry['marked']
    if (total['wrong'] or marked > max(3, total['right'] / 1000)
            or in_a_hurry['marked'] > 3 + in_a_hurry['right'] / 30):
        sys.exit('too many are not right')


main()
