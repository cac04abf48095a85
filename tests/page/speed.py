# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Times the page of big_spool's recording. Each figure is a median, up to the next paint."""
import os
import statistics
import sys

from browser import Browser

ROUNDS = 5
PAINTED = "const painted = then => requestAnimationFrame(() => setTimeout(then));"
OPENED = PAINTED + """
new MutationObserver((_, observer) => {
    if (document.querySelector('#status[hidden]')) {
        observer.disconnect();
        painted(() => window.openedAt = performance.now());
    }
}).observe(document, {attributes: true, subtree: true});
"""
CLICK = "document.querySelector('%s').click()"
ONE_PLAN = CLICK % "[data-key=plan] .pick"
ONE_USER = CLICK % "[data-key=user] .pick"
# A name, the view to start from, and a move.
MOVES = [
    ("filter by one of 4 values", "", ONE_PLAN),
    ("filter by one of 10,000 values", "", ONE_USER),
    ("leave out one of 10,000 values", "", CLICK % "[data-key=user] .drop"),
    ("clear a filter", "#only=@cpu=1", CLICK % ".chip"),
    ("filter while grouped", "#group=user", ONE_PLAN),
    ("select a range", "", "document.querySelector('#timeline')"
     ".dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowUp'}))"),
    ("group by 10,000 values", "", CLICK % "[data-key=user] .group"),
    ("group by 4 values", "", CLICK % "[data-key=plan] .group"),
    ("invert", "", CLICK % "#invert"),
    ("search", "", "const box = document.querySelector('#search'); box.value = '12';"
     "box.dispatchEvent(new Event('input'))"),
]


def show(name: str, figure: float, unit: str, goal: int) -> None:
    verdict = "met" if figure <= goal else "MISSED"
    print(f"{name:32} {figure:7.1f} {unit} (goal {goal}: {verdict})", flush=True)


def time_opening(browser: Browser, path: str) -> float:
    browser.visit(path)
    return browser.wait(lambda: browser.run("return window.openedAt"))


def time_move(browser: Browser, start: str, move: str) -> float:
    timed = PAINTED + """const done = arguments[0], start = performance.now();
        %s; painted(() => done(performance.now() - start))"""
    browser.driver.execute_async_script(timed % f"location.hash = '{start}'")
    before = browser.driver.current_url
    elapsed = browser.driver.execute_async_script(timed % move)
    assert browser.driver.current_url != before and not browser.errors()
    return elapsed


def main(path: str) -> None:
    show("page", os.path.getsize(path) / 1e6, "MB", 15)
    with Browser() as browser:
        browser.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": OPENED})
        times = [time_opening(browser, path) for _ in range(ROUNDS)]
        show("open", statistics.median(times), "ms", 2000)
        for name, start, move in MOVES:
            times = [time_move(browser, start, move) for _ in range(ROUNDS)]
            show(name, statistics.median(times), "ms", 200)


main(sys.argv[1])
