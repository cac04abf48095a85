# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Usage: disguise.py FILE SYMBOL VALUE

Overwrites one of the 32-bit constants that a copy of Node exports.
"""
import subprocess
import sys

from elftools.elf.elffile import ELFFile

path, symbol, value = sys.argv[1:]
listing = subprocess.check_output(['nm', '-D', path], text=True)
address = next(int(line.split()[0], 16) for line in listing.splitlines()
               if line.endswith(' ' + symbol))
with open(path, 'r+b') as file:
    file.seek(next(ELFFile(file).address_offsets(address)))
    file.write(int(value).to_bytes(4, 'little'))
