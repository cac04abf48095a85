#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Usage: spctl report --format folded --group-by @exe | check.py [INCOMPLETE-PERCENT]

Compares every sample with the chains in ./PROGRAM.chains, one a line, from the root to the leaf.
The functions that a program's chains name must appear in a stack exactly as in the start of one
chain. Other functions may come before, after, and where the chain has "*". Each chain must also
be seen whole, except for one function at its end for each "?" that follows it.
"""
import collections
import pathlib
import re
import sys

# musl has no CFI, and no return leads from these to their callers.
MUSL_DEAD_ENDS = {"__dls2b", "__dls3", "exit", "pthread_exit"}
# What tells a function from its namesakes in the other programs.
BINARY = re.compile(r"(\(\)| \[[^]]+\]| #\d+)+$")


def links(frames, known):
    """The known functions among the frames, each with whether others lie just before it."""
    result, gap = [], False
    for frame in frames:
        if frame in known:
            result.append((frame, gap and bool(result)))
        gap = frame not in known
    return result


class Program:
    def __init__(self, path):
        lines = path.read_text().splitlines()
        chains = [line.rstrip("?").split(";") for line in lines]
        self.known = {frame for chain in chains for frame in chain} - {"*"}
        self.chains = [links(chain, self.known) for chain in chains]
        needed = {line: len(chain) - line.count("?") for line, chain in zip(lines, self.chains)}
        self.unseen = {line: count for line, count in needed.items() if count}
        self.lines = lines

    def agrees(self, frames):
        found = links(frames, self.known)
        agreed = not found
        for line, chain in zip(self.lines, self.chains):
            if len(found) <= len(chain) and all(
                name == true_name and gap <= may_gap
                for (name, gap), (true_name, may_gap) in zip(found, chain)
            ):
                agreed = True
                if len(found) >= self.unseen.get(line, 0):
                    self.unseen.pop(line, None)
        return agreed


def main():
    allowed = float(sys.argv[1]) if len(sys.argv) > 1 else 0.1
    programs = {path.stem: Program(path) for path in pathlib.Path().glob("*.chains")}
    incomplete, faults, total = collections.Counter(), [], 0

    for line in sys.stdin:
        stack, count = line.rsplit(" ", 1)
        key, *frames = (frame for frame in stack.split(";") if not frame.endswith("_[k]"))
        name = key.removeprefix("@exe=").rsplit("/")[-1]
        if name not in programs or frames[0] == "[no user stack]":
            continue
        plain = [BINARY.sub("", frame) for frame in frames]
        never_returns = name.startswith("musl") and MUSL_DEAD_ENDS & set(plain)
        if frames[0].startswith("[incomplete") and never_returns:
            continue
        total += int(count)
        text = ";".join([name] + frames)
        if frames[0].startswith("[incomplete"):
            incomplete[text] += int(count)
        elif not programs[name].agrees(plain):
            faults.append(f"wrong: {text}")

    for name, program in programs.items():
        faults += [f"never seen: {name};{line}" for line in program.unseen]
        if not program.chains:
            faults.append(f"no chains: {name}")
    # A handful are allowed, so that a short run does not fail by chance.
    if incomplete.total() > total * allowed / 100 + 3:
        faults += [f"{count} times: {text}" for text, count in incomplete.most_common(25)]
    print(f"{total - incomplete.total()} of {total} whole in {len(programs)} programs")
    for fault in faults[:60]:
        print(fault if len(fault) < 400 else f"{fault[:200]} ... {fault[-200:]}")
    return bool(faults) or not total


sys.exit(main())
