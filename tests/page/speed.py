# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""speed.py PAGE METRIC

Times the page of big_spool's recording. Each figure is a median, up to the next paint.

The CPU time of the page's process stands beside it, since other work on the machine spares that.
"""
import os
import statistics
import sys

from browser import Chromium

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
    ("clear a filter", "only=@cpu=1", CLICK % ".chip"),
    ("filter while grouped", "group=user", ONE_PLAN),
    ("select a range", "", "document.querySelector('#timeline')"
     ".dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowUp'}))"),
    ("group by 10,000 values", "", CLICK % "[data-key=user] .group"),
    ("group by 4 values", "", CLICK % "[data-key=plan] .group"),
    ("invert", "", CLICK % "#invert"),
    ("search", "", "const box = document.querySelector('#search'); box.value = '12';"
     "box.dispatchEvent(new Event('input'))"),
    ("select a function", "", CLICK % "tbody tr"),
]


verdicts: list[bool] = []


def verdict(figure: float, goal: int) -> str:
    verdicts.append(figure <= goal)
    return f"(goal {goal}: {'met' if figure <= goal else 'MISSED'})"


def show(name: str, rounds: list[tuple[float, float]], goal: int) -> None:
    elapsed, cpu = map(statistics.median, zip(*rounds))
    print(f"{name:32} {elapsed:5.0f} ms {verdict(elapsed, goal):20} {cpu:5.0f} ms of CPU")


def cpu_ms(browser: Chromium) -> float:
    browser.driver.execute_cdp_cmd("Performance.enable", {})
    metrics = browser.driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return 1000 * next(one["value"] for one in metrics if one["name"] == "ProcessTime")


def time_opening(browser: Chromium, path: str) -> tuple[float, float]:
    """In a tab of its own, which has a new process."""
    browser.driver.switch_to.new_window("tab")
    browser.resize(1400, 900)
    browser.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": OPENED})
    browser.visit(path)
    times = browser.wait(lambda: browser.run("return window.openedAt")), cpu_ms(browser)
    browser.driver.close()
    browser.driver.switch_to.window(browser.driver.window_handles[0])
    return times


def time_move(browser: Chromium, start: str, move: str) -> tuple[float, float]:
    timed = PAINTED + """const done = arguments[0], start = performance.now();
        %s; painted(() => done(performance.now() - start))"""
    browser.driver.execute_async_script(timed % f"location.hash = '{start}'")
    before, cpu_before = browser.driver.current_url, cpu_ms(browser)
    times = browser.driver.execute_async_script(timed % move), cpu_ms(browser) - cpu_before
    assert browser.driver.current_url != before and not browser.errors()
    return times


def main(path: str, metric: str) -> None:
    size = os.path.getsize(path) / 1e6
    print(f"{'page':32} {size:5.1f} MB {verdict(size, 15)}")
    with Chromium() as browser:
        show("open", [time_opening(browser, path) for _ in range(ROUNDS)], 2000)
        browser.open(path)
        for name, start, move in MOVES:
            show(name, [time_move(browser, f"#metric={metric}&{start}", move)
                        for _ in range(ROUNDS)], 200)
    sys.exit(not all(verdicts))


main(*sys.argv[1:])
