# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Usage: check.py ACCOUNT PPROF PERCENT

Compares a profile of Subject.java, grouped by @comm, with the stacks that StackWalker gave it.
No sample may be wrong, and that many in a hundred must be whole.
"""
import collections
import itertools
import os
import re
import sys

sys.path.insert(0, os.path.join(os.path.dirname(__file__), '../python'))
from stacks import read_locations  # noqa: E402

SHAPES = 'plain hurry recursion thrown faults library handle jni deoptimised'.split()
# In a short run, one pause can mark so many.
BY_CHANCE = 12
ESTIMATE = ' [estimate]'
Frame = tuple[str, str, int]


def is_own(name: str) -> bool:
    return name.startswith('Subject') and '$$Lambda' not in name


def is_work(name: str) -> bool:
    return is_own(name) and 'lambda$run' not in name


def frames_of(locations: list[tuple[str, list[Frame]]]) -> list[str | Frame]:
    """Java's with their files and lines, and the others by name."""
    frames: list[str | Frame] = []
    for mapping, lines in locations:
        if mapping == '[java]':
            frames += [(name, file, line) for name, file, line in lines]
        else:
            frames.append(lines[0][0])
    return frames


def from_work(frames: list[Frame]) -> tuple[Frame, ...]:
    """The program's own frames, from the start of a shape's work."""
    names = [frame[0] for frame in frames]
    start = names.index('Subject.work') if 'Subject.work' in names else len(names)
    return tuple(frame for frame in frames[start:] if is_own(frame[0]))


def read_account(path: str) -> set[tuple[tuple[Frame, ...], str]]:
    """Each method that can run, with its callers and their lines."""
    known = set()
    with open(path) as file:
        for line in file:
            words = [frame.split() for frame in reversed(line.split(';'))]
            stack = from_work([(name, source, int(number)) for name, source, number in words])
            known |= {(stack[:depth], stack[depth][0]) for depth in range(len(stack))}
    return known


def is_checked(frame: Frame) -> bool:
    """StackWalker is called from note(), and an estimate does not claim to be right."""
    return frame[0] != 'Subject.note' and not frame[0].endswith(ESTIMATE)


def is_right(known: set[tuple[tuple[Frame, ...], str]], frames: list[str | Frame]) -> bool:
    names = [frame if isinstance(frame, str) else frame[0] for frame in frames]
    own = from_work([frame for frame in frames if not isinstance(frame, str)])
    own = tuple(itertools.takewhile(is_checked, own))
    if not own or (own[:-1], own[-1][0]) not in known or own[-1][1] != 'Subject.java':
        return False
    if 'Subject.fromC' in names:
        order = r'Subject\.inC;Java_Subject_inC;.*\[call stub\];Subject\.fromC'
        return bool(re.search(order, ';'.join(names)))
    return 'java.lang.Thread.run' in names or 'jdk.internal.vm.Continuation.enter' in names


def begins_well(frames: list[str | Frame]) -> bool:
    """Native code calls only these parts of the code cache."""
    java = [frame[0] for frame in frames if not isinstance(frame, str)]
    return not java or bool(re.match(r'\[(call stub|StubRoutines|flush_icache|jni_fast)', java[0]))


def main() -> None:
    known = read_account(sys.argv[1])
    counts: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    estimates = 0
    for thread, count, locations in read_locations(sys.argv[2]):
        frames = frames_of(locations)
        names = [frame if isinstance(frame, str) else frame[0] for frame in frames]
        estimates += count * any(name.endswith(ESTIMATE) for name in names)
        is_marked = names[0].startswith('[incomplete')
        if thread.startswith('is.'):
            shape = thread[3:]
            # The thread is starting or ending.
            if not is_marked and not any(map(is_work, names)) and begins_well(frames):
                continue
        elif thread.startswith('ForkJoinPool') and any(map(is_work, names)):
            shape = 'virtual'
        else:
            continue
        if is_marked:
            verdict = 'moved' if names[0] == '[incomplete: virtual thread]' else 'marked'
        else:
            verdict = 'right' if is_right(known, frames) and begins_well(frames) else 'wrong'
        if verdict == 'wrong' or verdict == 'marked' and os.getenv('STACKPULSE_VERBOSE'):
            user = [frame for frame, name in zip(frames, names) if not name.endswith('_[k]')]
            print(verdict, shape, count, frames[0], *user[-8:], file=sys.stderr)
        counts[shape][verdict] += count
    total = sum(counts.values(), collections.Counter[str]())
    right, marked, wrong = total['right'], total['marked'], total['wrong']
    print(f'{right} right, {marked} marked as incomplete, {wrong} wrong, '
          f'{total["moved"]} of virtual threads cut, {estimates} with estimates')
    has_virtual = any(name == 'Subject.descend' for _, name in known)
    unseen = [shape for shape in SHAPES + ['virtual'] * has_virtual if not counts[shape]['right']]
    if unseen:
        sys.exit(f'no sample of {unseen} is right')
    if wrong or marked > max(BY_CHANCE, (right + marked) * (1 - int(sys.argv[3]) / 100)):
        sys.exit('too many are not right')


main()
