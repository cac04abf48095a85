# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Usage: check.py ACCOUNT PPROF

Compares a profile of subject.py, grouped by @comm, with the subject's own account.
"""
import collections
import gzip
import json
import os
import sys

sys.path.insert(0, os.path.join(os.path.dirname(__file__), '../push'))
from decode import Message  # noqa: E402

SHAPES = 'plain init generator coroutine callback recursion churn nogil fork hurry'.split()


def read_samples(path):
    """Yields each thread's name, count and frames, outermost first, as [name, file, line]."""
    with gzip.open(path) as file:
        profile = Message(file.read())
    strings = [text.decode() for text in profile.fields[6]]
    mappings = {m.number(1): strings[m.number(5)] for m in map(Message, profile.fields[3])}
    functions = {f.number(1): [strings[f.number(2)].split(' [')[0], strings[f.number(4)]]
                 for f in map(Message, profile.fields[5])}
    frames = {}
    for location in map(Message, profile.fields[4]):
        line = Message(location.fields[4][-1])
        name, file = functions[line.number(1)]
        is_python = mappings.get(location.number(2)) == '[python]'
        frames[location.number(1)] = [name, file, line.number(2)] if is_python else name
    for sample in map(Message, profile.fields[2]):
        labels = {strings[label.number(1)]: strings[label.number(2)] for label in map(Message, sample.fields[3])}
        yield labels['@comm'], sample.numbers(2)[0], [frames[n] for n in reversed(sample.numbers(1))]


def is_right(shape, expected, frames, calls):
    python = [frame for frame in frames if isinstance(frame, list)]
    own = python[len(expected):]
    if python[:len(expected)] != expected or not own or own[0][0] != 'spot' or not all(f[2] for f in own[:-1]):
        return False
    if shape == 'hurry':
        return all([caller[0], caller[2], callee[0]] in calls for caller, callee in zip(own[1:], own[2:]))
    if shape == 'callback':
        names = [frame[0] if isinstance(frame, list) else frame for frame in frames]
        return any('qsort' in name for name in names[names.index('sort_in_c'):names.index('compare')])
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
    if total['wrong'] or marked > max(3, total['right'] / 1000) or in_a_hurry['marked'] > 3 + in_a_hurry['right'] / 30:
        sys.exit('too many are not right')


main()
