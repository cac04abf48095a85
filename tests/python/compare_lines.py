# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Usage: compare_lines.py PPROF PY-SPY-RAW

Charges each sample to its innermost line of shop.py, and compares the two profilers' shares.
"""
import collections
import math
import re
import sys

from stacks import read_samples

ours, theirs = collections.Counter(), collections.Counter()
for _, count, frames in read_samples(sys.argv[1]):
    lines = [frame[2] for frame in frames
             if isinstance(frame, list) and frame[1].endswith('/shop.py')]
    if lines:
        ours[lines[-1]] += count
with open(sys.argv[2]) as raw:
    for stack in raw:
        lines = re.findall(r'shop\.py:(\d+)\)', stack)
        if lines:
            theirs[int(lines[-1])] += int(stack.split()[-1])

assert theirs.total() > 50, theirs
hot = {line for counts in (ours, theirs) for line in counts if counts[line] > counts.total() / 10}
assert len(hot) > 1, (ours, theirs)
for line in sorted(hot):
    our_share, their_share = ours[line] / ours.total(), theirs[line] / theirs.total()
    print(f'# line {line}: {our_share:.1%} of {ours.total()},',
          f'and py-spy {their_share:.1%} of {theirs.total()}')
    # py-spy counts time on the clock, which a busy host stretches unevenly.
    assert abs(our_share - their_share) < 0.08 + 4 * math.sqrt(0.25 / theirs.total())
