# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""speedscope.py INDEX FILE...

Opens each file in speedscope, and writes FILE.seen: the total share, self share and name of each
function in its sandwich view.
"""
import os
import re
import sys

from browser import Chromium

SOFTWARE_WEBGL = ("--use-angle=swiftshader", "--enable-unsafe-swiftshader")


def functions(browser: Chromium, index: str, path: str) -> list[str]:
    browser.visit(index)
    browser.wait(lambda: browser.driver.find_elements("id", "file"))[0].send_keys(path)
    browser.wait(lambda: browser.driver.title != "speedscope")
    browser.wait(lambda: browser.press("3") or "Symbol Name" in browser.text("body"))
    rows = browser.wait(lambda: browser.texts("tr:has(td)"))
    return sorted(" ".join(re.match(r".*?\((.*?)%\).*?\((.*?)%\) (.*)", row).groups())
                  for row in rows)


with Chromium(*SOFTWARE_WEBGL) as chromium:
    chromium.resize(800, 300)  # it draws every pixel in software
    for name in sys.argv[2:]:
        with open(f"{name}.seen", "w") as seen:
            print(*functions(chromium, sys.argv[1], os.path.abspath(name)), sep="\n", file=seen)
