# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Usage: compare_methods.py FOLDED EVENTS

Compares the shares of the hot methods under Tomcat's requests with those in `jfr print`'s events.
"""
import collections
import math
import re
import sys

REQUEST = 'org.apache.catalina.connector.CoyoteAdapter.service'
HOT = 0.05
Stacks = collections.Counter[tuple[str, ...]]


def read_folded(path: str) -> Stacks:
    """JFR takes no samples in the VM, native code or the kernel, whose names have no package."""
    stacks = Stacks()
    with open(path) as file:
        for line in file:
            frames, count = line.replace(' [estimate]', '').rsplit(' ', 1)
            stack = tuple(frames.split(';'))
            if REQUEST in stack and re.fullmatch(r'[a-z]+\.[\w.$<>]+', stack[-1]):
                stacks[stack] += int(count)
    return stacks


def read_events(path: str) -> Stacks:
    with open(path) as file:
        events = file.read().split('jdk.ExecutionSample')
    frame = re.compile(r'^ +([\w.$<>]+)\(', re.MULTILINE)
    stacks = (tuple(reversed(frame.findall(event))) for event in events)
    return Stacks(stack for stack in stacks if REQUEST in stack)


def shares(stacks: Stacks) -> dict[str, float]:
    """Of each method's own time, and of all the time under the shop's methods."""
    found: dict[str, float] = collections.defaultdict(float)
    for stack, count in stacks.items():
        callers = {f'under {name}' for name in stack if name.startswith('shop.Basket.')}
        for name in {stack[-1]} | callers:
            found[name] += count / stacks.total()
    return found


def main() -> None:
    ours, theirs = read_folded(sys.argv[1]), read_events(sys.argv[2])
    print(f'{ours.total()} samples, and {theirs.total()} of JFR')
    if min(ours.total(), theirs.total()) < 100:
        sys.exit('too few samples')
    our_shares, their_shares = shares(ours), shares(theirs)
    differing = []
    for name in sorted(our_shares.keys() | their_shares.keys()):
        our, their = our_shares[name], their_shares[name]
        error = math.sqrt(max(our, their) * (1 / ours.total() + 1 / theirs.total()))
        if max(our, their) >= HOT:
            print(f'{our:6.1%} {their:6.1%}  {name}')
            differing += [name] * (abs(our - their) > 0.05 + 3 * error)
    if differing:
        sys.exit(f'{differing} differ')


main()
