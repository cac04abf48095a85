# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Usage: compare_functions.py FOLDED CPUPROFILE

Compares how spctl and --cpu-prof divide the time among shop.js's hot functions, with their callees.
"""
import collections
import json
import math
import sys
from typing import Counter

# As spctl names them. V8's profiler leaves out the class.
HOT = ['Basket.total', 'exportSales', 'bestSales']


def read_folded(path: str) -> Counter[str]:
    counts: Counter[str] = collections.Counter()
    with open(path) as file:
        for stack, count in (line.rsplit(' ', 1) for line in file):
            counts.update({name: int(count) for name in HOT if name in stack.split(';')})
    return counts


def read_cpuprofile(path: str) -> Counter[str]:
    """Of its second half, when the functions have been optimised as in spctl's recording."""
    with open(path) as file:
        profile = json.load(file)
    short = {name.split('.')[-1]: name for name in HOT}
    within = {}
    for node in profile['nodes']:
        name = within.get(node['id']) or short.get(node['callFrame']['functionName'])
        within.update(dict.fromkeys([node['id'], *node.get('children', [])], name))
    hot = [within[node] for node in profile['samples'] if within[node]]
    return collections.Counter(hot[len(hot) // 2:])


def main() -> None:
    ours, theirs = read_folded(sys.argv[1]), read_cpuprofile(sys.argv[2])
    our_total, their_total = sum(ours.values()), sum(theirs.values())
    # Four standard errors, and what differs between two runs.
    margin = 0.08 + 4 * math.sqrt(0.25 / our_total + 0.25 / their_total)
    differences = []
    for name in HOT:
        ratios = ours[name] / our_total, theirs[name] / their_total
        print(f'# {name}: {ratios[0]:.1%} of {our_total}, and {ratios[1]:.1%} of {their_total}')
        differences.append(abs(ratios[0] - ratios[1]))
    if max(differences) > margin or min(our_total, their_total) < 100:
        sys.exit(f'there are too few samples, or the shares differ by more than {margin:.0%}')


main()
