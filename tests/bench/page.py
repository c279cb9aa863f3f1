"""Measures the HTML page of a trace of 200 threads and a million events."""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from bench.ratios import describe_ratio
from support.browser import Browser, chromium

HERE = Path(__file__).resolve().parent
TRIAL_SECONDS = 4

# Each frame pans, so the time between frames is that of a whole redraw, or else the screen's.
PAN = """
const press = (key) => arguments[0].dispatchEvent(new KeyboardEvent("keydown", { key }));
arguments[0].scrollIntoView();
for (const key of arguments[1]) press(key);
const times = [];
for (let frame = 0; frame <= 60; frame++) {
    press(frame % 8 < 4 ? "ArrowRight" : "ArrowLeft");
    await new Promise(requestAnimationFrame);
    times.push(performance.now());
}
return times.slice(1).map((time, i) => time - times[i]);
"""


def make_page(whoheld: Path, trace: Path, seconds: float) -> Any:
    """Writes TRACE.html, and returns the trace's report."""

    def run(*arguments: object) -> bytes:
        command = [str(word) for word in (whoheld, *arguments)]
        return subprocess.run(command, check=True, capture_output=True).stdout

    run("run", "-o", trace, sys.executable, HERE / "crowd.py", seconds)
    start = time.monotonic()
    run("export", trace, "--format", "html", "-o", trace.with_suffix(".html"))
    export_seconds = time.monotonic() - start
    report = json.loads(run("report", trace, "--json"))
    print(
        f"{trace.name}: {report['events']:,} events, {len(report['threads'])} threads; "
        f"{trace.with_suffix('.html').stat().st_size / 1e6:.1f} MB, made in {export_seconds:.1f} s",
        flush=True,
    )
    return report


def cpu_ms_to_reload(browser: Browser) -> float:
    """Of the page's own thread, which other work on the machine hardly changes."""
    browser.driver.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
    browser.driver.refresh()
    browser.settle()
    metrics = browser.driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    browser.driver.execute_cdp_cmd("Performance.disable", {})
    return 1000 * float(next(it["value"] for it in metrics if it["name"] == "TaskDuration"))


def measure(browser: Browser, page: Path) -> dict[str, float]:
    figures = {"ms to open": browser.open(page).evaluate("return performance.now()")}
    figures["ms of CPU to open"] = cpu_ms_to_reload(browser)
    for name, keys in (("wide", "0+"), ("close", "0" + "+" * 10)):
        frames = browser.evaluate(PAN, browser.find("#lanes"), keys)
        figures[f"ms a frame, {name}"] = statistics.median(frames)
    if faults := browser.faults():
        sys.exit(f"{page.name}: {faults}")
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench-page", description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build")
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    whoheld = options.build / "bin" / "whoheld"

    with tempfile.TemporaryDirectory(prefix="whoheld-page-") as folder:
        short, long = Path(folder, "short"), Path(folder, "long")
        rate = make_page(whoheld, short, TRIAL_SECONDS)["events"] / TRIAL_SECONDS
        make_page(whoheld, long, 1.15 * options.events / rate)
        with chromium() as browser:
            rounds = [
                [measure(browser, trace.with_suffix(".html")) for trace in (short, long)]
                for _ in range(options.rounds)
            ]
            print(browser.find("#merged").text or "Nothing was merged.")
    print(f"{'median':20}{'short':>8}{'long':>8}  ratio")
    for name in rounds[0][0]:
        shorts, longs = ([pair[side][name] for pair in rounds] for side in (0, 1))
        medians = f"{statistics.median(shorts):8.0f}{statistics.median(longs):8.0f}"
        print(f"{name:20}{medians}  {describe_ratio(longs, shorts)}")


if __name__ == "__main__":
    main()
