# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Usage: check_successors.py PPROF

Checks that each sample of successors.py, grouped by @comm, has the function of its thread's number.
"""
import re
import sys

from stacks import read_samples

forms = set()
for number, _, frames in read_samples(sys.argv[1]):
    python = [frame for frame in frames if isinstance(frame, list)]
    if not number.isdigit() or frames[0][:11] == '[incomplete':
        continue
    made = ' '.join(python[2][:2])
    if re.findall(r'\d', made) != [number]:
        sys.exit(f'function {number} is shown as {made}')
    forms.add(made.replace(number, ''))
if len(forms) != 5:
    sys.exit(f'only these have samples: {forms}')
