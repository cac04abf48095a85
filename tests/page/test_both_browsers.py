# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""What depends on a browser's layout, history, focus and clock, and so runs in Firefox too."""
import os
import re
import time

from selenium.webdriver.common.keys import Keys

from browser import ROW
from support import WAITS, PageCase, browser, make, pick, spctl

ARGUMENTS = ", ".join(["std::vector<std::pair<shop::Key, std::function<void (int)> > >"] * 12)
TABLE = f"shop::storage::indexes::detail::concurrent::PartitionedTable<{ARGUMENTS}>"
# Each with the function's own name.
NAMES = {
    f"{TABLE}::lookup<{ARGUMENTS}>": "lookup",
    f"{TABLE}::operator()<{ARGUMENTS}>": "operator()",
    f"{TABLE}::operator->": "operator->",
    f"shop::operator< <{ARGUMENTS}>": "operator<",
    f"shop::operator<< <{ARGUMENTS}>(std::ostream&, {TABLE} const&)": "operator<<",
    f"{TABLE}::operator std::string": "operator std::string",
    f"(anonymous namespace)::walk({TABLE}&)::{{lambda(shop::Key)#1}}::visit": "visit",
    "<alloc::vec::Vec<fn(u8) -> core::option::Option<u8>> as core::ops::Drop>::drop": "drop",
    "example.org/shop/internal/storage/indexes/table.(*Table).Get": "table.(*Table).Get",
}


def is_whole(selector: str) -> list[bool]:
    """For each element, whether neither it nor anything around it cuts off its text."""
    return browser.run("""return [...document.querySelectorAll(arguments[0])].map(one => {
        const { left, right, width } = one.getBoundingClientRect();
        for (let up = one; up !== document.body; up = up.parentElement) {
            const box = up.getBoundingClientRect();
            if (left < box.left - 1 || right > box.right + 1)
                return false;
        }
        return width > 0 && one.scrollWidth <= one.clientWidth &&
            one.scrollHeight <= one.clientHeight + 1;
    })""", selector)


def focused() -> str:
    return browser.run("const one = document.activeElement; return one.dataset.id || one.id")


def diff(before: str, after: str, *options: str) -> None:
    make("before", before)
    make("after", after)
    spctl("diff", "before.spool", "after.spool", *options, "-o", "diff.html")
    browser.open("diff.html")


class BothBrowsersTest(PageCase):
    def resize(self, width: int) -> None:
        self.addCleanup(browser.resize, 1400, 900)
        browser.resize(width, 900)

    def back_to(self, **fields: str) -> None:
        before = self.fragment()
        browser.driver.back()
        browser.wait(lambda: self.fragment() != before)
        self.assertEqual(self.fragment(), fields)

    def test_a_functions_own_name_is_visible(self) -> None:
        make("names", "".join(f"{20 - i}|0|0|1||jit:{name};parse\n"
                              for i, name in enumerate(NAMES)))
        browser.open("names.html", "#selected=parse")
        owns = list(NAMES.values())
        for part, expected in ("td", ["parse", *owns]), ("[aria-label=Callers]", owns):
            self.assertEqual(browser.texts(f"{part} .own"), expected)
            self.assertEqual(is_whole(f"{part} .own"), [True] * len(expected))
        self.assertNotIn("std::pair", browser.text("#functions"))
        browser.hover(browser.box(1, 0.2))
        self.assertEqual(browser.text("#tip .own"), "operator()")
        self.assertEqual(is_whole("#tip .own"), [True])

    def test_lines_are_those_of_the_report(self) -> None:
        make("lines", "".join(f"{5 * n}|0|0|1||main;jit:work@w.c@{n}\n" for n in range(1, 7)) +
             "90|0|0|1||main;jit:work@w.c@2;jit:leaf\n5|0|0|1||main;jit:work@w.c@9;jit:leaf\n"
             "1|0|0|1||main;jit:work@w.c@9\n"
             "wait blocked=70000|0|0|1||main;jit:work@w.c@9;kernel:0x10\n")
        for metric in "cpu", "wall":
            report = spctl("report", "lines.spool", "--format=lines", f"--metric={metric}",
                           "--min-percent=0")
            lines = [f"{place} {own} {total}" for own, total, place in
                     re.findall(r"([\d.]+%) .* ([\d.]+%) +(w\.c:\d+)", report)]
            self.assertEqual(len(lines), 7)
            browser.open("lines.html", f"#selected=work&metric={metric}")
            browser.hover(browser.box(2, 0.5))
            self.assertEqual(browser.texts("#tip .lines .row")[1:], lines)
            self.assertEqual(browser.texts("[aria-label=Lines] .pick"), lines)
            self.assertEqual(browser.text("[aria-selected=true] .binary"), lines[0].split()[0])
        browser.open("lines.html", "#inverted=1")
        self.assertIn("w.c:6 14.9% 14.9% w.c:5", browser.hover(browser.box(1, 0.1)))
        self.assertIn("w.c:2 0.0% 44.8% w.c:9", browser.hover(browser.box(2, 0.9)))

    def test_chance_is_grey(self) -> None:
        for basis in "total", "share":
            diff("500|0|0|1||parse\n400|0|0|1||render\n10|0|0|1||lock\n",
                 "520|0|0|1||parse\n380|0|0|1||render\n90|0|0|1||lock\n", f"--compare={basis}")
            parse, render, lock = (browser.colour(browser.box(1, x)) for x in (0.3, 0.7, 0.995))
            self.assertEqual(len({*parse, *render}), 1)
            self.assertGreater(lock[0], lock[2] + 50)
            self.assertEqual(["?" in row for row in browser.texts("tbody tr")], [False, True, True])

    def test_waits_on_one_side_give_a_warning(self) -> None:
        diff("100|0|0|1||main;parse\n", WAITS)
        self.assertEqual(browser.text("#banner"), "")
        browser.click('[data-id="wall"]')
        self.assertIn("A has no waits recorded", browser.text("#banner"))
        self.assertEqual(browser.texts(".larger"), [])
        self.assertEqual(len(set(browser.colour(browser.box(1, 0.3)))), 1)

    def test_a_diff_of_waits_begins_with_the_largest_changes(self) -> None:
        waits = ("wait blocked=900000|0|0|1|u=a|serve;kernel:0x10\n"
                 "wait blocked={}|0|0|1|u=a|lock;kernel:0x10\n"
                 "wait blocked={}|0|0|1|u=a|parse;kernel:0x10\n")
        diff(waits.format(1000, 90000), waits.format(81000, 20000), "--metric=off-cpu")
        self.assertEqual(browser.texts("td.function")[:2], ["lock", "parse"])

    def test_narrow_windows_keep_names_and_shares_whole(self) -> None:
        diff("50|0|0|1||main;parse\n", "90|0|0|1||main;parse\n")
        for width in 1100, 820, 600:
            self.resize(width)
            for page in "diff.html", "shop.html":
                browser.open(page, "#selected=parse")
                self.assertEqual(set(is_whole(".own, td.amount, #flame-key > *")), {True})

    def test_back_undoes_one_step(self) -> None:
        browser.open("shop.html")
        browser.click(pick("plan=paid"))
        browser.press("/")
        browser.press("rend")
        browser.click("tbody tr")
        browser.click("[aria-label=Callers] .pick")
        self.back_to(only="plan=paid", search="rend", selected="render")
        self.back_to(only="plan=paid", search="rend")
        self.back_to(only="plan=paid")
        browser.wait(lambda: not browser.text("#matched"))

    def test_long_values_are_readable(self) -> None:
        query = "SELECT name FROM customers JOIN orders USING (id) WHERE total > $1"
        make("queries", f"5|0|0|1|q={query}|main\n4|0|0|1|q={query * 3}|main\n")
        browser.open("queries.html")
        self.assertEqual(is_whole(".value .name"), [True, False])
        edge = browser.point("#divider")
        browser.drag(edge, {**edge, "x": 700})
        self.assertEqual(is_whole(".value .name"), [True, True])
        wide = browser.point("#divider")["x"]
        browser.press(Keys.LEFT)
        self.assertLess(browser.point("#divider")["x"], wide)

    def test_search_goes_from_match_to_match(self) -> None:
        deep = ";".join(["serve", "render"] * 30)
        make("hidden", "9000|0|0|1||main;lock\n900|0|0|1||main;jit:read_[k]\n"
             f"1|0|0|1||main;{deep};jit:write_[k]\n")
        browser.open("hidden.html")
        browser.press("/")
        browser.press("[k]")
        self.assertEqual(browser.texts("td.function"), ["read_[k]", "write_[k]"])
        for move, step, name in [(lambda: browser.press(Keys.ENTER), 1, "read_[k]"),
                                 (lambda: browser.press(Keys.ENTER), 2, "write_[k]"),
                                 (lambda: browser.click("#previous"), 1, "read_[k]"),
                                 (lambda: browser.press("N"), 2, "write_[k]")]:
            move()
            self.assertEqual(browser.texts("#step, #tip .title"), [f"{step} of 2", name])
        scrolled = browser.run("return document.querySelector('#flame').scrollTop")
        deepest = browser.point("#flame", 0.5, 62.5 * ROW - scrolled)
        self.assertRegex(browser.hover(deepest), "^write")
        browser.open("shop.html", "#search=[k]")
        self.assertEqual(browser.text("#matched"), "0.0% matched")

    def test_a_folder_has_clock_times(self) -> None:
        start = int(time.mktime((2024, 5, 17, 2, 54, 40, 0, 0, -1)))
        os.mkdir("always")
        for i in range(3):
            make(f"always/{i}", "1500|0|0|1||main\n", f"--start={start + 60 * i}")
            os.remove(f"always/{i}.html")
        spctl("report", "always", "-o", "always.html")
        browser.open("always.html", "#from=20&to=80")
        browser.run("""window.written = [];
            const { prototype } = CanvasRenderingContext2D, { fillText } = prototype;
            prototype.fillText = function (...all) {
                written.push(all[0]);
                fillText.apply(this, all);
            }""")
        self.assertEqual(browser.text(".chip"), "02:55:00.0 to 02:56:00.0 (60.00 s)")
        browser.click(".chip")
        self.assertLessEqual({"02:55:00", "02:56:00"}, set(browser.run("return written")))
        self.assertRegex(browser.hover(browser.point("#timeline", 0.4)), r"^02:55:\d\d")

    def test_inverting_keeps_the_zoom(self) -> None:
        browser.open("shop.html", "#group=user")
        browser.click(browser.box(1, 0.5))
        browser.click(browser.box(4, 0.3))
        zoomed = self.fragment()
        browser.press("i")
        self.assertEqual(browser.texts(".chip"), ["by user", "within: render", "zoom: user=bob"])
        self.assertRegex(browser.hover(browser.box(2, 0.99)), "^render Total 250 ms 25.0%")
        browser.press("i")
        self.assertEqual(self.fragment(), zoomed)

    def test_a_stale_zoom_leaves_the_address(self) -> None:
        browser.open("shop.html", "#zoom=zz.1&within=zz&search=a")
        self.assertEqual(self.fragment(), {"search": "a"})
        browser.click(browser.box(1, 0.99))
        self.assertIn("zoom", self.fragment())
        browser.click(pick("user=bob"))
        self.assertNotIn("zoom", self.fragment())

    def test_a_click_keeps_the_focus(self) -> None:
        browser.open("shop.html", "#selected=render&only=user=bob&only=plan=paid")
        browser.click("[aria-label=Callers] .pick")
        self.assertRegex(focused(), "^Callers ")
        browser.click(".chip")
        self.assertEqual(focused(), "plan = paid")
        browser.press(Keys.ENTER)
        self.assertEqual(focused(), "flame")
        browser.click("tbody tr")
        browser.press(Keys.DOWN)
        self.assertEqual(self.fragment(), {"selected": "render"})
