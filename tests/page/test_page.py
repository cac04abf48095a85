# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Uses the page as a person would, and checks its figures against `spctl report`."""
import collections
import os
import pathlib
import re
import subprocess
import urllib.parse

from selenium.webdriver.common.keys import Keys

from support import MARKUP, WAITS, PageCase, browser, figures, folded, make, pick, spctl

KINDS = """100|0|0|1||main
100|0|0|1||store
100|0|0|1||kernel:0x10
100|0|0|1||jit:compiled
100|2|0|1||main
"""


class PageTest(PageCase):
    def record(self, output: str, *command: str) -> None:
        try:
            spctl("record", "--source=perf", "-e", "cpu-clock:u", "-o", output, "--", *command)
        except subprocess.CalledProcessError:
            self.skipTest("this machine does not allow perf events")

    def test_first_view(self) -> None:
        browser.open("shop.html")
        self.assertEqual(browser.text("#summary"), "1.00 s of CPU time in 1,000 samples")
        self.assertIn("7 of 1007 samples were lost", browser.text("#banner"))
        self.assertIn("60 of 1000 stacks are incomplete", browser.text("#banner"))
        self.assert_table_is("shop")
        for key in "user", "plan":
            values = collections.Counter()
            for stack, count in folded("shop", "--group-by", key):
                values[stack[0].split("=")[1]] += count
            self.assertCountEqual(browser.texts(f"[data-key={key}] .pick"),
                                  [f"{value} {figures(n, 1000)}" for value, n in values.items()])
        self.assertRegex(browser.hover(browser.box(2, 0.1)),
                         r"^serve Total 800 ms 80.0% Self 150 ms 15.0% .*<stdin>:2 .*program$")

    def test_filters(self) -> None:
        browser.open("shop.html")
        browser.click(pick("user=alice"))
        self.assert_table_is("shop", "--where", "user=alice")
        self.assertIn("400 samples, 40.0% of all", browser.text("#summary"))
        self.assertEqual(browser.text(pick("plan=free")), "free 300 ms 75.0%")
        browser.click(pick("user=bob"), shift=True)
        browser.click(pick("plan=paid"))
        self.assert_table_is("shop", "--where", "user~alice|bob", "--where", "plan=paid")
        browser.press(Keys.ESCAPE)
        browser.click('[data-id="drop user=bob"]')
        self.assert_table_is("shop", "--where", "user!=bob")
        browser.click(".chip")
        self.assert_table_is("shop")

    def test_grouping_zoom_and_inversion(self) -> None:
        browser.open("shop.html")
        browser.click('[data-id="group user"]')
        self.assertEqual(browser.hover(browser.box(1, 0.82)), "user=(none) Total 100 ms 10.0%")
        browser.click(browser.box(1, 0.5))
        self.assertRegex(browser.hover(browser.box(4, 0.6)), "^render Total 250 ms 25.0% Self 250")
        self.assertEqual(browser.hover(browser.box(4, 0.65)), "")
        browser.click('[data-id="group user"]')
        browser.click("#invert")
        self.assertRegex(browser.hover(browser.box(1, 0.1)), "^parse Total 500 ms 50.0%")
        self.assertRegex(browser.hover(browser.box(2, 0.1)), "^serve Total 460 ms 46.0%")

    def test_dragging_selects_a_range(self) -> None:
        browser.open("shop.html")
        self.assertRegex(browser.hover(browser.point("#timeline", 0.2)), r"in CPUs alice [01]")
        browser.drag(browser.point("#timeline", 0.6), browser.point("#timeline", 0.3))
        start, end = self.fragment()["from"], self.fragment()["to"]
        self.assertTrue(0.2 < float(start) < 0.35 and 0.5 < float(end) < 0.65, (start, end))
        self.assert_table_is("shop", "--from", f"{start}s", "--to", f"{end}s")
        browser.click("#timeline")
        self.assert_table_is("shop")

    def test_search(self) -> None:
        browser.open("shop.html")
        plain = browser.colour(browser.box(3, 0.2))
        browser.press("/")
        browser.press("PARSE|rend")
        matched = sum(count for _, count in folded("shop", "--focus", "parse|rend"))
        self.assertEqual(browser.text("#matched"), f"{matched / 10:.1f}% matched as a pattern")
        self.assertEqual(browser.texts("td.function"), ["parse", "render"])
        self.assertNotEqual(browser.colour(browser.box(3, 0.2)), plain)
        browser.press(Keys.BACKSPACE * 10, "[incomplete")
        self.assertEqual(browser.text("#matched"), "6.0% matched")

    def test_sorting_callers_and_callees(self) -> None:
        browser.open("shop.html")
        self.assertEqual(browser.texts("td.function")[:3], ["parse", "render", "serve"])
        browser.click('[data-id="sort total"]')
        self.assertEqual(browser.texts("td.function")[:3], ["main", "serve", "parse"])
        browser.click("tbody tr:nth-child(3)")
        self.assertEqual(browser.texts("[aria-label=Callers] .pick"),
                         ["serve 460 ms 46.0%", "main 40.0 ms 4.0%"])
        self.assertEqual(browser.texts("[aria-label=Callees] .pick"), ["serve 100 ms 10.0%"])
        browser.click('[data-id="sort total"]')
        self.assertEqual(browser.texts("td.function")[-1], "main")

    def test_keys(self) -> None:
        browser.open("shop.html")
        browser.press("g")
        browser.press(Keys.DOWN * 3, Keys.RIGHT)
        self.assertRegex(browser.text("#tip"), "^render ")
        browser.press(Keys.ENTER, "r")
        self.assertEqual(browser.text(".chip"), "zoom: render")
        browser.press(Keys.UP, Keys.LEFT)
        self.assertEqual(self.fragment()["from"], "0")
        self.assert_table_is("shop", "--to", "0.5005s")
        browser.press(Keys.ESCAPE * 3, "f")
        browser.press(Keys.DOWN)
        self.assertEqual(self.fragment(), {"selected": "render"})
        light = browser.colour(browser.box(0, 0.5))
        browser.press("t")
        self.assertLess(2 * sum(browser.colour(browser.box(0, 0.5))), sum(light))
        browser.press("?")
        self.assertIn("Invert the flame graph", browser.text("#help"))

    def test_the_address_holds_the_view(self) -> None:
        browser.open("shop.html")
        browser.click(pick("plan=paid"))
        browser.click('[data-id="group user"]')
        browser.click("#invert")
        browser.click(browser.box(2, 0.9))
        seen = browser.text("#page")
        browser.driver.back()
        browser.wait(lambda: "zoom" not in browser.text(".chip"))
        browser.driver.forward()
        browser.wait(lambda: "zoom: parse" in browser.text(".chip"))
        browser.open("shop.html", "#" + browser.driver.current_url.split("#")[1])
        self.assertEqual(browser.text("#page"), seen)
        browser.open("shop.html", "#zoom=zz.!&from=x&to=-1&metric=wall&sort=%&group=nothing&only=a")
        self.assert_table_is("shop")
        browser.open("shop.html", "#only=nothing=1")
        self.assertEqual(browser.text("#nothing"), "There are no samples in this view.")

    def test_options_set_the_first_view(self) -> None:
        spctl("report", "shop.spool", "-g", "plan", "-w", "user=alice", "--inverted", "-o",
              "a.html")
        browser.open("a.html")
        self.assert_table_is("shop", "--where", "user=alice")
        self.assertIn("only user=alice", browser.text("#facts"))
        self.assertEqual(browser.hover(browser.box(1, 0.1)), "plan=free Total 300 ms 75.0%")
        self.assertRegex(browser.hover(browser.box(2, 0.1)), "^parse ")
        browser.click("#invert")
        browser.open("a.html", "#" + browser.driver.current_url.split("#")[1])
        self.assertRegex(browser.hover(browser.box(2, 0.1)), "^main ")

    def test_kinds_of_frame_look_different(self) -> None:
        make("kinds", KINDS)
        browser.open("kinds.html")
        places = [browser.box(depth, 0.1 + fifth / 5) for depth in (1, 2) for fifth in range(5)]
        boxes = {browser.hover(place): browser.colour(place) for place in places}
        red, green, blue = (
            next(colour for tip, colour in boxes.items() if words in tip)
            for words in ("store Total", "Generated at run time", "Kernel code"))
        self.assertEqual([colour.index(max(colour)) for colour in (red, green, blue)], [0, 1, 2])
        inlined = next(colour for tip, colour in boxes.items() if re.match("check .*Inlined", tip))
        self.assertGreater(min(inlined), min(red) + 25)
        self.assertEqual(browser.text("#flame-key"), "native inlined kernel JIT incomplete")

    def test_many_values(self) -> None:
        make("many", "3000|0|0|1|id=most|main\n" + "".join(
            f"1|0|0|1|id=n{i}|main\n" for i in range(3000)))
        browser.open("many.html", "#group=id")
        self.assertEqual(browser.hover(browser.box(1, 0.75)),
                         "3,000 too narrow to show Total 3.00 s 50.0%")
        self.assertEqual(browser.text("[data-key=id] .link"), "2,993 more")
        browser.press("l")
        browser.press("N2999")
        browser.click(".value .pick")
        self.assert_table_is("many", "--where", "id=n2999")

    def test_waits(self) -> None:
        make("waits", WAITS)
        browser.open("waits.html")
        self.assert_table_is("waits")
        browser.click('[data-id="off-cpu"]')
        self.assert_table_is("waits", "--metric", "off-cpu", per_ms=1000)
        self.assertEqual(browser.text(pick("@state=runnable")), "runnable 20.0 ms 2.5%")
        browser.open("waits.html", "#metric=wall&from=0.05&to=0.25")
        self.assert_table_is("waits", "--metric=wall", "--from=50ms", "--to=250ms", per_ms=1000)
        browser.click(pick("@waker.user=bob"))
        self.assertIn("150 ms of wall time", browser.text("#summary"))

    def test_each_part_of_a_wait(self) -> None:
        make("parts", WAITS + "wait blocked=0 runnable=7000 preempted|0|0|2|user=bob|main;render\n"
             "wait blocked=4000 runnable=1000 weight=3|0|0|2|user=bob|main;parse\n")
        for fragment, options in [
                ("", []), ("only=@state=runnable", ["--where=@state=runnable"]),
                ("only=@state=blocked", ["--where=@state=blocked"]),
                ("from=0.385&to=0.395", ["--from=385ms", "--to=395ms"])]:
            with self.subTest(fragment):
                browser.open("parts.html", f"#metric=off-cpu&{fragment}")
                self.assert_table_is("parts", "--metric=off-cpu", *options, per_ms=1000)
                spctl("report", "parts.spool", *options, "-o", "part.html")
                browser.open("part.html", "#metric=off-cpu")
                self.assert_table_is("parts", "--metric=off-cpu", *options, per_ms=1000)

    def test_diff(self) -> None:
        spctl("diff", "shop.spool", "--where=user=alice", "--against=user=bob", "-o", "d.html")
        browser.open("d.html")
        self.assertIn("compared as totals", browser.text("#summary"))
        browser.click("#shares")
        self.assertIn("compared by share", browser.text("#summary"))
        self.assertEqual(browser.texts("#functions tbody tr")[:2], [
            "100.0% 0.0% −100.0 −100.0 parse program", "0.0% 62.5% +62.5 +62.5 render program"])
        self.assertEqual(browser.text(pick("plan=paid")), "paid 25.0% → 62.5%")
        less, more = browser.box(3, 0.25), browser.box(3, 0.65)
        self.assertRegex(browser.hover(more),
                         r"^render .*alice 0 ms 0.0% .*bob 250 ms 62.5% .*\+62.5")
        self.assertGreater(browser.colour(more)[0], browser.colour(more)[2] + 50)
        self.assertGreater(browser.colour(less)[2], browser.colour(less)[0] + 50)

    def test_diff_of_time(self) -> None:
        make("fast", "266|0|0|1|u=a|main;parse\n234|0|0|1|u=b|main;render\n")
        make("slow", "290|0|0|1|u=a|main;parse\n710|0|0|1|u=b|main;render\n")
        spctl("diff", "fast.spool", "slow.spool", "-o", "t.html")
        browser.open("t.html")
        self.assertEqual(browser.texts("#functions tbody tr"), [
            "234 ms 710 ms +476 ms +476 ms render program",
            "266 ms 290 ms +24.0 ms? +24.0 ms? parse program",
            "0 ms 0 ms 0 +500 ms main program"])
        self.assertEqual(browser.text(pick("u=a")), "a 266 ms → 290 ms")
        parse = browser.box(2, 0.9)
        self.assertRegex(browser.hover(parse), r"^parse .*266 ms .*290 ms .*Change \+24.0 ms")

        spctl("diff", "fast.spool", "slow.spool", "--compare=rate", "-o", "r.html")
        browser.open("r.html")
        self.assertIn("each second recorded (500 ms and 1.00 s)", browser.text("#summary"))
        self.assertIn("532 ms 290 ms −242 ms −242 ms parse program",
                      browser.texts("#functions tbody tr"))

        spctl("diff", "fast.spool", "slow.spool", "--compare=share", "-o", "p.html")
        browser.open("p.html")
        self.assertIn("53.2% 29.0% −24.2 −24.2 parse program", browser.texts("#functions tbody tr"))
        browser.press("s")
        self.assertIn("compared as totals", browser.text("#summary"))

    def test_diff_of_different_events(self) -> None:
        self.record("user.spool", "awk", "BEGIN { while (i < 3e6) i++ }")
        spctl("diff", "shop.spool", "user.spool", "-o", "u.html")
        browser.open("u.html")
        self.assertIn("one has time that the other leaves out", browser.text("#banner"))

    def test_spans(self) -> None:
        self.record("s.html", os.environ["STACKPULSE_BUILD"] + "/tests/spans/marks", "deep")
        log = spctl("report", "s.spool", "--format", "log")
        start, length = map(float, re.search(r"([\d.]+) +([\d.]+) +level {", log).groups())
        browser.open("s.html", f"#from={start / 1e6}&to={(start + length / 2) / 1e6}")
        first_lane = browser.point("#spans", 0.5, 28)
        self.assertRegex(browser.hover(first_lane), r"^level Start .*marks.c:\d+ A scope in thread")
        browser.click(first_lane)
        self.assertAlmostEqual(float(self.fragment()["to"]) * 1e6, start + length, 2)
        self.assertEqual(self.fragment()["only"], "@tid=" + re.search(r"Thread (\d+)", log)[1])

    def test_markup_and_escapes_stay_text(self) -> None:
        quoted = urllib.parse.quote(MARKUP + "\x1b[2J", safe="")
        make("odd", f"9|0|0|1|{quoted}={quoted}|jit:{MARKUP}\n1|0|0|1|__proto__=a%26b%23|main\n")
        browser.open("odd.html")
        browser.click("[data-key^='<'] .group")
        browser.click("[data-key^='<'] .pick")
        browser.click(browser.box(2, 0.5))
        browser.open("odd.html", "#" + browser.driver.current_url.split("#")[1])
        self.assertIn(MARKUP + r"\x1b[2J", browser.hover(browser.box(1, 0.5)))
        for part in "#keys", ".chip", "#timeline-key":
            self.assertIn(MARKUP + r"\x1b[2J", browser.text(part))
        for part in "td.function", "#neighbours h2":
            self.assertEqual(browser.text(part), MARKUP)
        self.assertEqual(browser.run("return document.querySelectorAll('img, script').length"), 2)

    def test_shortened_names_stay_distinct(self) -> None:
        names = [f"shop::Table<std::pair<{key}, shop::Customer> >::find" for key in ("int", "long")]
        make("alike", "".join(f"5|0|0|1||main;jit:{name}\n" for name in names))
        browser.open("alike.html")
        for key in "int", "long":
            self.assertIn(f"shop::Table<…>:: find ‹{key}›", browser.text("#functions"))

    def test_grouping_by_binary(self) -> None:
        make("binaries", "30|0|0|1||main;parse\n10|0|0|1||main;kernel:0x10\n")
        spctl("report", "binaries.spool", "--group-by=@binary", "-o", "b.html")
        browser.open("b.html")
        self.assertRegex(browser.hover(browser.box(1, 0.1)), r"^@binary=\S*program Total 30.0 ms")
        browser.click(pick("@binary=[kernel]"))
        self.assert_table_is("binaries", "--where=@binary=[kernel]")

    def test_source(self) -> None:
        path = pathlib.Path("cart.py").resolve()
        lines = [f"step_{number}()" for number in range(1, 100)]
        lines[49] = MARKUP
        path.write_text("\n".join(lines))
        make("cart", f"30|0|0|1||jit:total@{path}@50\n10|0|0|1||jit:total@{path}@20;parse\n")
        browser.open("cart.html", "#selected=total&source=1")
        self.assertEqual(browser.texts("#show-source, #source"), [])

        spctl("report", "cart.spool", "--embed-source", "--source-dir=.", "-o", "code.html")
        browser.open("code.html", "#selected=total")
        browser.click("[aria-label=Lines] .pick")
        self.assertEqual(browser.texts(".line.bar"),
                         ["0.0% 25.0% 20 step_20()", f"75.0% 75.0% 50 {MARKUP}"])
        self.assertEqual(browser.run("return document.querySelectorAll('img, script').length"), 2)
        held = browser.run("""return unpack(byId('data').textContent)
            .then(data => data.header().sources.flatMap(file => Object.keys(file.lines)))""")
        self.assertEqual(list(map(int, held)), [*range(12, 29), *range(42, 59)])
        browser.press(Keys.ESCAPE)
        self.assertRegex(browser.hover(browser.box(1, 0.5)), "^total ")

        path.write_text("\n".join(lines[:30]))
        spctl("diff", "cart.spool", "cart.spool", "--embed-source", "--source-dir=.", "-o",
              "stale.html")
        browser.open("stale.html", "#selected=total&source=1")
        self.assertEqual(browser.text(".warning").count("is not the file that was compiled"), 2)

    def test_the_policy_refuses_other_scripts(self) -> None:
        with open("shop.html") as page, open("changed.html", "w") as changed:
            changed.write(page.read() + "<script>document.title = 'changed'</script>")
        browser.visit("changed.html")
        self.assertNotEqual(browser.driver.title, "changed")
        self.assertIn("Content Security Policy", "".join(browser.errors()))

    def test_empty_and_narrow(self) -> None:
        make("empty", "")
        browser.open("empty.html")
        self.assertEqual(browser.text("#nothing"), "There are no samples in this view.")
        self.addCleanup(browser.resize, 1400, 900)
        browser.resize(380, 700)
        browser.open("shop.html", "#selected=parse")
        self.assertLessEqual(browser.run("return document.documentElement.scrollWidth"), 380)
