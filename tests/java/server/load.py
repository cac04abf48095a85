# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Usage: load.py PORT

Asks the shop for each endpoint in turn until it is killed, and says when the shop is warm.
"""
import http.client
import itertools
import sys

connection = http.client.HTTPConnection('127.0.0.1', int(sys.argv[1]))
for count, path in enumerate(itertools.cycle(['/total', '/search', '/sorted'])):
    connection.request('GET', path)
    response = connection.getresponse()
    if response.status != 200 or not response.read():
        sys.exit(f'{path} gave {response.status}')
    if count == 300:
        print('warm', flush=True)
