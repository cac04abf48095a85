# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Debian's browsers, headless, with no network, and the moves that a user of the page makes."""
import abc
import pathlib
from typing import TypeVar

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.remote.webdriver import WebDriver
from selenium.webdriver.support.ui import WebDriverWait

CHROMIUM_FLAGS = [
    "--headless",
    "--no-sandbox",  # which Chromium demands of root
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
ROW = 19  # of the flame graph, in pixels

AnyBrowser = TypeVar("AnyBrowser", bound="Browser")


class Browser(abc.ABC):
    def __init__(self, driver: WebDriver) -> None:
        self.driver = driver
        self.driver.set_script_timeout(300)
        self.resize(1400, 900)

    def __enter__(self: AnyBrowser) -> AnyBrowser:
        return self

    def __exit__(self, *_: object) -> None:
        self.driver.quit()

    @abc.abstractmethod
    def resize(self, width: int, height: int) -> None:
        """Sets the size of the page, without the window's frame."""

    @abc.abstractmethod
    def hover(self, point: dict) -> str:
        """Returns the tooltip."""

    @abc.abstractmethod
    def drag(self, start: dict, end: dict, shift: bool = False) -> None:
        """With the left button."""

    @abc.abstractmethod
    def errors(self) -> list[str]:
        """Those since the last call, which include what the page's policy refused."""

    def run(self, script: str, *arguments: object):
        return self.driver.execute_script(script, *arguments)

    def wait(self, condition):
        return WebDriverWait(self.driver, 120, 0.02, [StaleElementReferenceException]).until(
            lambda _: condition())

    def visit(self, path: str, fragment: str = "") -> None:
        self.driver.get("about:blank")
        self.driver.get(pathlib.Path(path).resolve().as_uri() + fragment)

    def open(self, path: str, fragment: str = "") -> None:
        self.visit(path, fragment)
        self.wait(lambda: not self.text("#status").startswith("Opening"))

    def texts(self, selector: str) -> list[str]:
        """Of the elements that show, with a single space between their parts."""
        found = self.run("""return [...document.querySelectorAll(arguments[0])]
            .filter(one => one.checkVisibility()).map(one => one.innerText)""", selector)
        return [" ".join(text.split()) for text in found]

    def text(self, selector: str) -> str:
        return " ".join(self.texts(selector))

    def point(self, selector: str, across: float = 0.5, down: float | None = None) -> dict:
        """A fraction of the way across an element, and some pixels down or in its middle."""
        box = self.run("""const one = document.querySelector(arguments[0]);
            one.scrollIntoView({block: 'nearest'});
            return one.getBoundingClientRect().toJSON()""", selector)
        return {"x": box["x"] + across * box["width"],
                "y": box["y"] + (box["height"] / 2 if down is None else down)}

    def box(self, depth: int, across: float) -> dict:
        return self.point("#flame canvas", across, (depth + 0.5) * ROW)

    def click(self, target: str | dict, shift: bool = False) -> None:
        point = self.point(target) if isinstance(target, str) else target
        self.drag(point, point, shift)

    def press(self, *keys: str) -> None:
        self.driver.switch_to.active_element.send_keys(*keys)

    def colour(self, point: dict) -> tuple[int, ...]:
        """The red, green and blue of the canvas there."""
        return tuple(self.run("""const {x, y} = arguments[0];
            const canvas = document.elementFromPoint(x, y), box = canvas.getBoundingClientRect();
            const copy = new OffscreenCanvas(1, 1).getContext('2d');
            copy.drawImage(canvas, Math.round(box.x - x), Math.round(box.y - y));
            return [...copy.getImageData(0, 0, 1, 1).data]""", point)[:3])


class Chromium(Browser):
    driver: webdriver.Chrome

    def __init__(self, *flags: str) -> None:
        options = webdriver.ChromeOptions()
        for flag in CHROMIUM_FLAGS + list(flags):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        service = webdriver.chrome.service.Service("/usr/bin/chromedriver")
        super().__init__(webdriver.Chrome(service=service, options=options))

    def resize(self, width: int, height: int) -> None:
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def mouse(self, kind: str, point: dict, **more: object) -> None:
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": kind, **point, **more})

    def hover(self, point: dict) -> str:
        self.mouse("mouseMoved", point)
        return self.text("#tip")

    def drag(self, start: dict, end: dict, shift: bool = False) -> None:
        held = {"button": "left", "clickCount": 1, "modifiers": 8 * shift}
        self.mouse("mousePressed", start, **held)
        if end != start:
            self.mouse("mouseMoved", end, button="left")
        self.mouse("mouseReleased", end, **held)

    def errors(self) -> list[str]:
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] == "SEVERE"]


class Firefox(Browser):
    def __init__(self, geckodriver: str) -> None:
        options = webdriver.FirefoxOptions()
        options.binary_location = "/usr/bin/firefox-esr"
        options.add_argument("-headless")
        options.set_preference("network.dns.disabled", True)
        options.set_preference("dom.ipc.processPrelaunch.enabled", False)
        self.log = pathlib.Path("firefox.log")
        self.lines_read = 0
        service = webdriver.firefox.service.Service(geckodriver, log_path=str(self.log))
        super().__init__(webdriver.Firefox(service=service, options=options))

    def resize(self, width: int, height: int) -> None:
        frame = self.run("return [outerWidth - innerWidth, outerHeight - innerHeight]")
        self.driver.set_window_size(width + frame[0], height + frame[1])

    def move(self, actions: webdriver.ActionChains, point: dict) -> webdriver.ActionChains:
        actions.w3c_actions.pointer_action.move_to_location(point["x"], point["y"])
        actions.w3c_actions.key_action.pause()
        return actions

    def hover(self, point: dict) -> str:
        self.move(webdriver.ActionChains(self.driver, duration=0), point).perform()
        return self.text("#tip")

    def drag(self, start: dict, end: dict, shift: bool = False) -> None:
        actions = self.move(webdriver.ActionChains(self.driver, duration=0), start)
        if shift:
            actions.key_down(Keys.SHIFT)
        self.move(actions.click_and_hold(), end).release()
        if shift:
            actions.key_up(Keys.SHIFT)
        actions.perform()

    def errors(self) -> list[str]:
        lines = self.log.read_text().splitlines()[self.lines_read:]
        self.lines_read += len(lines)
        return [line for line in lines if line.startswith("JavaScript error: file:")]
