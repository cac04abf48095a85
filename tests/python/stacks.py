# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Reads the stacks of a pprof file that spctl wrote."""
import gzip
import os
import re
import sys

sys.path.insert(0, os.path.join(os.path.dirname(__file__), '../push'))
from decode import Message  # noqa: E402

# What tells a function from others of its name.
PLACE = re.compile(r' \[(?!estimate).*')


def read_locations(path):
    """Yields each thread's name, count and locations, outermost first.

    A location is the name of its mapping and its lines, outermost first, as [name, file, line].
    """
    with gzip.open(path) as file:
        profile = Message(file.read())
    strings = [text.decode() for text in profile.fields[6]]
    mappings = {m.number(1): strings[m.number(5)] for m in map(Message, profile.fields[3])}
    functions = {f.number(1): [PLACE.sub('', strings[f.number(2)]), strings[f.number(4)]]
                 for f in map(Message, profile.fields[5])}
    locations = {}
    for location in map(Message, profile.fields[4]):
        lines = [functions[line.number(1)] + [line.number(2)]
                 for line in map(Message, reversed(location.fields[4]))]
        locations[location.number(1)] = mappings.get(location.number(2)), lines
    for sample in map(Message, profile.fields[2]):
        labels = {strings[label.number(1)]: strings[label.number(2)]
                  for label in map(Message, sample.fields.get(3, []))}
        stack = [locations[number] for number in reversed(sample.numbers(1))]
        yield labels.get('@comm'), sample.numbers(2)[0], stack


def read_samples(path):
    """Likewise with frames: Python's as [name, file, line], and the others by name."""
    for name, count, stack in read_locations(path):
        yield name, count, [lines[0] if mapping == '[python]' else lines[0][0]
                            for mapping, lines in stack]
