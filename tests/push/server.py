# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""A loopback stand-in for Pyroscope, Parca and an OTLP receiver, with Pyroscope's default limits.

It works in the current folder. It writes its port to `port`, a line of JSON to `requests` for each
request, and one to `samples` for each sample that it accepts. Each request takes a line from the
file `faults`, if there is any, and fails as that says: see Handler.misbehave().
With STACKPULSE_DECODER, that program must read each profile just as decode.py does.
"""
import argparse
import email.utils
import gzip
import http.server
import json
import os
import re
import ssl
import subprocess
import threading
import time
import urllib.parse
from pathlib import Path

import decode
from decode import Message, Profile, require

PATHS = {'/push.v1.PusherService/Push': ('pyroscope', 'application/proto'),
         '/parca.profilestore.v1alpha1.ProfileStoreService/WriteRaw':
             ('parca', 'application/grpc-web+proto'),
         '/v1development/profiles': ('otlp', 'application/x-protobuf')}
NOT_IN_SERIES = {'span_id', 'trace_id', 'link'}

parser = argparse.ArgumentParser()
parser.add_argument('--tls', help='a file with the key and the certificate')
parser.add_argument('--authorization', help='the value that this header must have')
parser.add_argument('--max-body', type=int, default=32 << 20)
parser.add_argument('--dead', action='store_true', help='listen only once `alive` exists')
options = parser.parse_args()
lock = threading.Lock()
moments: dict[tuple[str, str], set[int]] = {}  # of each series


def read(kind: str, data: bytes) -> list[Profile]:
    require(len(data) <= 4 << 20, 'the profile exceeds the size limit')
    profiles = decode.pprof(data) if kind == 'pprof' else decode.otlp(data)
    if decoder := os.environ.get('STACKPULSE_DECODER'):
        other = subprocess.run([decoder, kind], input=data, capture_output=True)
        require(not other.returncode, other.stderr.decode())
        require(json.loads(other.stdout) == profiles, 'the two decoders disagree')
    return profiles


def read_series(labels: list[Message], series: Message) -> Profile:
    profile, = read('pprof', gzip.decompress(series.child(2).raw(1)))
    profile['resource'] = decode.unique([(label.raw(1).decode(), label.raw(2).decode())
                                         for label in labels])
    require(profile['resource'].get('__name__'), 'invalid metric name')
    return profile


def read_request(protocol: str, body: bytes) -> list[Profile]:
    if protocol == 'otlp':
        return read('otlp', body)
    if protocol == 'pyroscope':
        return [read_series(series.children(1), series) for series in Message(body).children(1)]
    require(body[:5] == frame(0, body[5:])[:5], 'malformed gRPC frame')
    return [read_series(series.child(1).children(1), series)
            for series in Message(body[5:]).children(2)]


def series_of(protocol: str, profile: Profile, own: dict[str, str]) -> str:
    require(not any(name.startswith('__') for name in own), 'reserved label name')
    labels = decode.unique([(name.replace('.', '_') if protocol == 'otlp' else name, value)
                            for name, value in [*profile['resource'].items(), *own.items()]])
    require(labels.get('service_name'), 'service name is not provided')
    require(len(labels) <= 30, 'too many label names')
    for name, value in labels.items():
        require(re.fullmatch('[a-zA-Z_][a-zA-Z0-9_]{0,1023}', name), f'invalid label name {name}')
        require(0 < len(value.encode()) <= 2048, 'label value empty or too long')
    return str([profile['types'], sorted(i for i in labels.items() if i[0] not in NOT_IN_SERIES)])


def admit(protocol: str, profile: Profile) -> None:
    require(len(profile['samples']) <= 16000, 'the profile exceeds the samples count limit')
    require(-600 < time.time() - profile['time_ms'] / 1000 < 3600, 'outside of ingestion window')
    require(not any('-' in kind for kind in profile['types']), 'sample type contains -')
    for sample in profile['samples']:
        require(len(sample['values']) == len(profile['types']), 'values do not match types')
        require(len(sample['stack']) <= 1000, 'the stack would be truncated')
    sets = {str(sample['labels']): sample['labels'] for sample in profile['samples']}
    for series in {series_of(protocol, profile, labels) for labels in sets.values()}:
        seen = moments.setdefault((protocol, series), set())
        require(profile['time_ms'] not in seen, 'the profile would be dropped as a duplicate')
        seen.add(profile['time_ms'])
    require(sum(key[0] == protocol for key in moments) <= 5000, 'active series limit exceeded')


def store(protocol: str, profiles: list[Profile]) -> None:
    with open('samples', 'a') as out:
        for profile in profiles:
            for sample in profile['samples']:
                stack = ';'.join(name for place in sample['stack'][::-1] for name in place[::-1])
                print(json.dumps({'protocol': protocol, 'resource': profile['resource'],
                                  'labels': sample['labels'], 'stack': stack,
                                  **dict(zip(profile['types'], sample['values']))}), file=out)


def take_fault() -> list[str]:
    faults = Path('faults')
    if not faults.exists():
        return []
    first, _, rest = faults.read_text().partition('\n')
    faults.write_text(rest)
    return first.split()


def frame(flags: int, data: bytes) -> bytes:
    return bytes([flags]) + len(data).to_bytes(4, 'big') + data


def short_field(number: int, data: bytes) -> bytes:
    return bytes([number << 3 | 2, len(data[:127])]) + data[:127]


class Handler(http.server.BaseHTTPRequestHandler):
    protocol = content_type = ''

    def answer(self, status: int, body: bytes = b'', **headers: str) -> None:
        self.send_response(status)
        for name, value in {'Content_Type': self.content_type, **headers}.items():
            self.send_header(name.replace('_', '-'), value)
        self.send_header('Content-Length', str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def fail(self, status: int, grpc_status: int, text: str, **headers: str) -> None:
        if self.protocol == 'parca' and grpc_status:
            self.answer(200, Grpc_Status=str(grpc_status), Grpc_Message=urllib.parse.quote(text))
        elif self.protocol == 'otlp':
            self.answer(status, short_field(2, text.encode()), **headers)
        else:
            self.answer(status, json.dumps({'message': text}).encode(),
                        Content_Type='application/json', **headers)

    def misbehave(self, fault: list[str]) -> None:
        match fault:
            case ['close']:
                pass
            case ['hang']:
                self.rfile.read()
            case ['page']:
                self.answer(200, b'<html>Log in</html>', Content_Type='text/html')
            case ['empty']:
                self.answer(200)
            case ['partial']:
                self.answer(200, short_field(1, b'\x08\x01' + short_field(2, b'one is odd')))
            case ['redirect']:
                self.answer(307, Location=self.path)
            case ['grpc', code]:
                self.fail(200, int(code), 'out of sorts')
            case [status, 'until', seconds]:
                date = email.utils.formatdate(time.time() + int(seconds), usegmt=True)
                self.fail(int(status), 0, 'out of sorts', Retry_After=date)
            case [status, 'for', seconds]:
                self.fail(int(status), 0, 'out of sorts', Retry_After=seconds)
            case _:
                self.fail(int(fault[0]), 0, 'out of sorts')

    def ingest(self, body: bytes) -> None:
        try:
            profiles = read_request(self.protocol, body)
            with lock:
                for profile in profiles:
                    admit(self.protocol, profile)
                store(self.protocol, profiles)
        except (ValueError, LookupError, OSError) as problem:
            return self.fail(400, 3, repr(problem))
        trailers = frame(0, b'') + frame(0x80, b'grpc-status: 0\r\n')
        self.answer(200, trailers if self.protocol == 'parca' else b'')

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers['Content-Length']))
        if self.headers['Content-Encoding'] == 'gzip':
            body = gzip.decompress(body)
        with lock, open('requests', 'a') as out:
            fault = take_fault()
            print(json.dumps({'time': time.time(), 'headers': dict(self.headers)}), file=out)
        self.protocol, self.content_type = PATHS.get(self.path, ('', ''))
        if not self.protocol:
            self.fail(404, 0, 'page not found')
        elif self.headers['Content-Type'] != self.content_type:
            self.fail(415, 0, 'unsupported media type')
        elif self.headers['Authorization'] != options.authorization:
            self.fail(401, 16, f'who is {self.headers["Authorization"]}?')
        elif fault and fault != ['ok']:
            self.misbehave(fault)
        elif len(body) > options.max_body:
            self.fail(413, 8, 'grpc: received message larger than max')
        else:
            self.ingest(body)


def main() -> None:
    server = http.server.ThreadingHTTPServer(('127.0.0.1', 0), Handler, bind_and_activate=False)
    server.server_bind()
    if options.tls:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(options.tls)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    if not options.dead:
        server.server_activate()
    Path('port').write_text(str(server.server_port))
    while options.dead and not Path('alive').exists():
        time.sleep(0.02)
    server.server_activate()
    server.serve_forever()


main()
