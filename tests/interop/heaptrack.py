#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Usage: heaptrack.py THEIRS OURS

Compares the leading stacks of two files of folded stacks, the first of them from heaptrack_print.
"""
import collections
import re
import sys

DEPTH = 3
LEADING = 5
TOLERANCE = 0.15  # of a stack's amount: about four standard errors of the smallest
NOT_COMPARED = re.compile(r'0x|\?\?|^\[|^$|^(operator new.*|[mc]alloc|realloc)$')


def plain(frame: str) -> str:
    """The two tools differ in how much of a C++ signature they show."""
    while (shorter := re.sub(r'<[^<>]*>|\([^()]*\)', '', frame)) != frame:
        frame = shorter
    words = [word for word in frame.split() if word != 'const']
    return frame.strip() if 'operator' in frame or not words else words[-1]


def read(path: str) -> collections.Counter[str]:
    """Each stack is known by its innermost named functions."""
    amounts: collections.Counter[str] = collections.Counter()
    with open(path) as lines:
        for line in lines:
            stack, amount = line.rsplit(' ', 1)
            names = [name for name in map(plain, stack.split(';')) if not NOT_COMPARED.search(name)]
            amounts[';'.join(names[-DEPTH:])] += int(amount)
    return amounts


def main() -> None:
    theirs, ours = read(sys.argv[1]), read(sys.argv[2])
    rows = [(stack, amount, ours[stack]) for stack, amount in theirs.most_common(LEADING)]
    rows.append(('all', theirs.total(), ours.total()))
    for stack, amount, own in rows:
        print(f'# {amount:11} by heaptrack, {own:11} here ({own / amount - 1:+6.1%}): {stack}')
    differs = any(abs(own - amount) > TOLERANCE * amount for _, amount, own in rows)
    sys.exit(differs or len(rows) <= LEADING)


if __name__ == '__main__':
    main()
