# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What the page's tests share: one browser, a program, and recordings of it.

tests/cli/page.bats runs them in an empty folder, with spctl and write_spool on PATH. The browser is
Firefox if GECKODRIVER names its driver, and otherwise Chromium.
"""
import atexit
import collections
import os
import re
import subprocess
import unittest
import urllib.parse

from browser import Browser, Chromium, Firefox

SOURCE = """void main(void) {}
void serve(void) {}
void parse(void) {}
void render(void) {}
void lock(void) {}
static inline __attribute__((always_inline)) void check(int *p) { *(volatile int *)p = 1; }
void store(int *p) { check(p); }
"""
SHOP = """300|0|0|1|user=alice,plan=free|main;serve;parse
100|0|0|2|user=alice,plan=paid|main;serve;parse;serve;parse
250|0|0|2|user=bob,plan=paid|main;serve;render
150|0|0|2|user=bob|main;serve
40|0|0|1|user=carol|main;parse
100|0|0|1||main
60|2|1|1||serve;parse
"""
WAITS = """100|0|0|1|user=alice|main;parse
wait blocked=280000 runnable=20000 waker=2 waker-labels=user=bob|0|0|1|user=alice|main;lock
100|0|0|2|user=bob|main;render
wait blocked=500000 at=0|0|0|3||main;serve
"""
MARKUP = "</script><img src=x onerror=alert(1)><!--"


def spctl(*arguments: str) -> str:
    return subprocess.run(["spctl", *arguments], check=True, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL).stdout


def make(name: str, lines: str, *options: str) -> None:
    subprocess.run(["write_spool", *options, f"{name}.spool", "program"], input=lines, text=True,
                   check=True)
    spctl("report", f"{name}.spool", "-o", f"{name}.html")


def folded(name: str, *options: str) -> list[tuple[list[str], int]]:
    lines = spctl("report", f"{name}.spool", "--format", "folded", *options).splitlines()
    return [(line.rsplit(" ", 1)[0].split(";"), int(line.rsplit(" ", 1)[1])) for line in lines]


def figures(count: float, whole: float) -> str:
    """Of milliseconds under a thousand."""
    digits = 0 if not count or count >= 100 else 1 if count >= 10 else 2
    return f"{count:.{digits}f} ms {100 * count / whole:.1f}%"


def pick(value: str) -> str:
    return f'[data-id="pick {value}"]'


class PageCase(unittest.TestCase):
    def tearDown(self) -> None:
        self.assertEqual(browser.errors(), [])

    def assert_table_is(self, name: str, *options: str, per_ms: int = 1) -> None:
        """That the page's functions are those of `spctl report` with these options."""
        own, total, whole = collections.Counter(), collections.Counter(), 0.0
        for stack, count in folded(name, *options):
            own[stack[-1]] += count / per_ms
            total.update(dict.fromkeys(stack, count / per_ms))
            whole += count / per_ms
        self.assertTrue(whole)
        shown = [re.sub(r"~| (program|\[\w+\]|<stdin>(:\d+)?)$", "", row)
                 .replace("1.00 s", "1000 ms") for row in browser.texts("#functions tbody tr")]
        self.assertCountEqual([row.replace(" ", "") for row in shown], [
            f"{figures(own[f], whole)}{figures(total[f], whole)}{f}".replace(" ", "")
            for f in total])

    def fragment(self) -> dict[str, str]:
        return dict(urllib.parse.parse_qsl(urllib.parse.urlparse(browser.driver.current_url)[5]))


subprocess.run("gcc -w -g -O1 -fno-ipa-icf -shared -Wl,--build-id -x c - -o program".split(),
               input=SOURCE, text=True, check=True)
make("shop", SHOP, "--lost", "7")
browser: Browser = Firefox(os.environ["GECKODRIVER"]) if "GECKODRIVER" in os.environ else Chromium()
atexit.register(browser.driver.quit)
