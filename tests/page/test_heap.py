# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""The page of a recording with heap blocks."""
import os
import subprocess

from support import PageCase, browser, spctl

# Two spools of ten seconds. Alice keeps 2 MB throughout, and bob holds 8 MB from 8 s to 12 s.
FIRST = """3|0|0|1|user=alice|main
block size=2000000 at=1000000|0|0|1|user=alice|main;parse
block size=8000000 at=8000000|0|0|1|user=bob|main;render
"""
SECOND = """block size=2000000 at=1000000 carried|0|0|1|user=alice|main;parse
block size=8000000 at=8000000 carried freed=12000000|0|0|1|user=bob|main;render
resident at=19500000 anonymous=3000000 shared=1000000
"""


class HeapTest(PageCase):
    @classmethod
    def setUpClass(cls) -> None:
        os.mkdir("heap")
        for start, lines in (0, FIRST), (10**7, SECOND):
            subprocess.run(["write_spool", f"--from={start}", f"--until={start + 10**7}",
                            f"heap/{start}.spool", "program"], input=lines, text=True, check=True)
        spctl("report", "heap", "--metric", "live", "-o", "heap.html")

    def test_the_graphs_have_what_is_live_at_the_end_of_the_range(self) -> None:
        for fragment, total in (("", "2.00 MB of live bytes at the end"),
                                ("#from=9&to=11", "10.0 MB of live bytes at the end of the range"),
                                ("#to=5", "2.00 MB"), ("#metric=allocated", "10.0 MB of allocated"),
                                ("#metric=live-objects&to=9", "2 live objects")):
            browser.open("heap.html", fragment)
            self.assertIn(total, browser.text("#summary"))
        self.assertRegex(browser.text("#heap"), r"peak was ~10.0 MB.*Resident: 4.00 MB")

    def test_the_timeline_has_the_live_bytes(self) -> None:
        browser.open("heap.html")
        self.assertEqual(browser.text("#timeline-unit"), "Live bytes by")
        for across, has_bob in (0.25, False), (0.47, True), (0.56, True), (0.98, False):
            tip = browser.hover(browser.point("#timeline", across))
            self.assertRegex(tip, r"alice\s*2,000,000")
            self.assertEqual("8,000,000" in tip, has_bob)

    def test_a_diff_compares_two_moments(self) -> None:
        spctl("diff", "heap", "-m", "live", "--to", "5s", "--against-to", "peak", "-o", "diff.html")
        browser.open("diff.html")
        self.assertRegex(browser.text("#summary"), "2.00 MB.* in A and 10.0 MB in B.*end of each")
