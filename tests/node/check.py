# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Usage: check.py ACCOUNT PPROF PERCENT

Compares a profile of subject.js, grouped by @comm, with the subject's own Error.stack. No sample
may be wrong unless it is marked, and PERCENT of them must be whole and right.
"""
import collections
import json
import os
import re
import sys
from typing import Dict, List, NamedTuple

sys.path.insert(0, os.path.join(os.path.dirname(__file__), '../python'))
from stacks import read_locations  # noqa: E402

# What the subject does between two calls, and so is in no account.
CHORES = {'enter', 'between'}
TRACE_LINE = re.compile(
    r' +at (?:(?P<name>.*?)(?: \[as .*\])? \()?(?P<file>.*):(?P<line>\d+):\d+\)?')


class Frame(NamedTuple):
    name: str
    file: str
    line: int


def parse(stack: str) -> List[Frame]:
    """Outermost first, without builtins and those that await, and with spin() for account()."""
    matches = [TRACE_LINE.fullmatch(line) for line in stack.split('\n') if ' at async ' not in line]
    frames = [Frame(m['name'] or '<anonymous>', m['file'], int(m['line'])) for m in matches if m]
    return frames[:0:-1] + [Frame('spin', frames[0].file, 0)]


def has_name(ours: str, expected: Frame) -> bool:
    """A trace takes a class from the receiver, and may name a function by the key that held it."""
    theirs = expected.name
    if ours.startswith('<anonymous>'):
        return theirs.endswith('<anonymous>') or expected.file.startswith('node:')
    if theirs.startswith(('Basket.', 'Legacy.', 'new ')):
        return ours == theirs
    return ours.split('.')[-1] == theirs.split('.')[-1]


def is_same(ours: Frame, expected: Frame) -> bool:
    return (has_name(ours.name, expected) and ours.file == expected.file
            and ours.line in (expected.line, 0))


def is_right(ours: List[Frame], expected: List[Frame]) -> bool:
    """The sample may have come anywhere on the way to the spot."""
    names = [frame.name for frame in ours]
    if 'spot' not in names:
        return False
    below = names.index('spot') + 1
    if names[below:] and (names[below] in CHORES or ours[below].file.startswith('node:')):
        ours = ours[:below]
    return (len(ours) <= len(expected)
            and all(map(is_same, ours[:-1] + [ours[-1]._replace(line=0)], expected)))


def is_in_order(shape: str, names: List[str]) -> bool:
    """What is not JavaScript lies between the right frames."""
    between = {'addon': 'call_from_c', 'builtin': 'sort'}.get(shape)
    return not between or 'leaf' not in names or (
        between in names[names.index('spot'):names.index('leaf')])


def main() -> None:
    with open(sys.argv[1]) as file:
        spots = {name: parse(stack) for name, stack in json.load(file).items()}
    counts: Dict[str, 'collections.Counter[str]'] = {
        name.split('.')[0]: collections.Counter() for name in spots}
    shown: 'collections.Counter[str]' = collections.Counter()
    for name, count, locations in read_locations(sys.argv[2]):
        if name not in spots:
            continue
        shape = name.split('.')[0]
        names = [line[0] for _, lines in locations for line in lines]
        ours = [Frame(*line) for mapping, lines in locations for line in lines
                if mapping == '[javascript]' and line[1]]
        if names[0].startswith('[incomplete'):
            verdict = 'marked'
        elif is_right(ours, spots[name]) and is_in_order(shape, names):
            verdict = 'right'
        else:
            verdict = 'wrong'
        counts[shape][verdict] += count
        if verdict == 'right':
            counts[shape]['deep'] += count * ('leaf' in names)
            counts[shape]['lineless'] += count * any(
                not frame.line for frame in ours[:-1] if not frame.file.startswith('node:'))
        else:
            tail = [f'{line[0]}:{line[2]}' for _, lines in locations for line in lines][-9:]
            tail[:0] = [f'{a} for {b}' for a, b in zip(ours[:-1], spots[name])
                        if verdict == 'wrong' and not is_same(a, b)][:1]
            shown[' '.join([verdict, name, names[0], '...', *tail])] += count
    for text, count in sorted(shown.items(), key=lambda item: (item[0][0] != 'w', -item[1]))[:12]:
        print(count, text, file=sys.stderr)

    total = sum(counts.values(), collections.Counter())
    print(f'{total["right"]} right, {total["marked"]} marked as incomplete, '
          f'{total["wrong"]} wrong; {total["deep"]} reach the leaf, '
          f'{total["lineless"]} lack a caller\'s line')
    unseen = [shape for shape, count in counts.items() if not count['right']]
    if unseen:
        sys.exit(f'no sample of {unseen} is right')
    least = float(sys.argv[3]) / 100 * (total['right'] + total['marked'])
    if total['wrong'] or total['right'] < least:
        sys.exit('too many are not right')
    if total['deep'] < total['right'] / 3 or total['lineless'] > total['right'] / 5:
        sys.exit('too many are right only by saying little')


main()
