"""Headless Chromium, with the HTML report open in it."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-sync",
)
LAPTOP = (1280, 800)


class Browser:
    def __init__(self, driver: Any) -> None:
        self.driver = driver
        self.address = ""

    def open(
        self, page: Path, scheme: str = "light", size: tuple[int, int] = LAPTOP, view: str = ""
    ) -> Browser:
        """`view` is what follows the # of an address."""
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.driver.get("about:blank")
        self._set_size(*size)
        self.driver.execute_cdp_cmd(
            "Input.dispatchMouseEvent", {"type": "mouseMoved", "x": 0, "y": 0}
        )
        self.faults()
        self.address = page.as_uri()
        self.driver.get(f"{self.address}#{view}" if view else self.address)
        self.settle()
        return self

    def _set_size(self, width: int, height: int) -> None:
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)

    def resize(self, width: int, height: int) -> None:
        self._set_size(width, height)
        self.settle()

    def faults(self) -> list[str]:
        """Console messages, and requests for anything but the page, since the last call."""
        events = [json.loads(it["message"])["message"] for it in self.driver.get_log("performance")]
        requests = [
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
        ]
        messages = [entry["message"] for entry in self.driver.get_log("browser")]
        return messages + [url for url in requests if url != self.address]

    def evaluate(self, body: str, *arguments: object) -> Any:
        """Runs the body of an async function."""
        script = f"return (async function () {{ {body} }})(...arguments)"
        return self.driver.execute_script(script, *arguments)

    def settle(self) -> None:
        self.evaluate("await new Promise(requestAnimationFrame);" * 2)

    def find(self, selector: str) -> Any:
        return self.driver.find_element("css selector", selector)

    def each(self, selector: str, expression: str = "it.textContent") -> Any:
        body = f"return [...document.querySelectorAll(arguments[0])].map((it) => {expression})"
        return self.evaluate(body, selector)

    def click(self, selector: str) -> None:
        element = self.find(selector)
        self.evaluate("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()
        self.settle()

    def choose(self, selector: str, text: str) -> None:
        self.find(selector).find_element("xpath", f"option[. = '{text}']").click()

    def press(self, *keys: str) -> None:
        """Types into the timeline."""
        self.find("#lanes").send_keys(*keys)
        self.settle()

    def mouse(self, kind: str, x: float, y: float, **fields: object) -> None:
        event = {"type": f"mouse{kind}", "x": x, "y": y, **fields}
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", event)
        self.settle()

    def drag(self, x: float, y: float, pixels: float = 0) -> None:
        """Without `pixels`, it is a click."""
        self.mouse("Pressed", x, y, button="left", buttons=1, clickCount=1)
        self.mouse("Moved", x + pixels, y, button="left", buttons=1)
        self.mouse("Released", x + pixels, y, button="left", clickCount=1)

    def time_range(self) -> tuple[float, float]:
        start, end = self.each("#canvas", "[+it.dataset.start, +it.dataset.end]")[0]
        return start, end

    def point(self, lane: str, time_ns: float) -> tuple[float, float]:
        """Scrolls to a lane, and says where in the window a moment of it is."""
        label = self.find("#labels").find_element("xpath", f"div[bdi = '{lane}']")
        row, canvas = self.evaluate(
            "arguments[0].scrollIntoView({block: 'center'});"
            "return [...arguments].map((it) => it.getBoundingClientRect().toJSON())",
            label,
            self.find("#canvas"),
        )
        self.settle()
        start, end = self.time_range()
        x = canvas["x"] + canvas["width"] * (time_ns - start) / (end - start)
        return x, row["y"] + row["height"] / 2

    def tip(self, lane: str, time_ns: float, down: float = 0) -> str:
        x, y = self.point(lane, time_ns)
        self.mouse("Moved", x, y + down)
        return str(self.find("#tip").text)

    def arrows(self) -> int:
        return int(self.find("#canvas").get_attribute("data-arrows"))

    def blame(self) -> dict[tuple[str, str], int]:
        """What "Who blocked whom" shows, by holder and waiter."""
        cells = self.each(".matrix [title]", "[it.title, +it.dataset.value]")
        named = [(re.split(" kept | waiting, ", title), time) for title, time in cells]
        return {(words[0], words[1]): time for words, time in named}

    def table(self, selector: str) -> list[dict[str, str]]:
        """Each row's exact values, by the title of their column."""
        titles = self.each(f"{selector} thead th")
        rows = self.each(f"{selector} tbody tr", "[...it.cells].map((cell) => cell.dataset.value)")
        return [dict(zip(titles, row)) for row in rows]


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    options: Any = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    # Chromium's sandbox refuses root.
    for flag in FLAGS + (("--no-sandbox",) if os.geteuid() == 0 else ()):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    driver = webdriver.Chrome(service=Service(str(shutil.which("chromedriver"))), options=options)
    try:
        yield Browser(driver)
    finally:
        driver.quit()
