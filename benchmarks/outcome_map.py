"""How fast a large map is written, opens and sorts. The runs are simulated; it needs Chromium and playwright.

python -m benchmarks.outcome_map [ITEMS]    8 runs by 5,000 items by 8 attempts; exits 1 past 1.5 s to open and sort
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from tests.support.choosing import Contest, question

RUNS, ATTEMPTS, LOADS, MOST_SECONDS = 8, 8, 5, 1.5
WORKING = "The first step is to work out what is asked, and the second is to check it against the policy. " * 3
# Each ends once the browser has painted its result.
TIMED = """async step => {
  const start = step ? performance.now() : 0, [id, value] = step || [];
  if (value) Object.assign(document.getElementById(id), { value }).dispatchEvent(new Event("change"));
  else if (id) document.querySelector(id).click();
  await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  return (performance.now() - start) / 1000;
}"""
STEPS = {
    "open": None,
    "sort": ["sort", "every_time"],
    "stripes": ["cells", "stripes"],
    "open an item": ["#listed button"],
}


def write_map(root, items):
    desk, random = Contest(root), np.random.default_rng(0)
    desk.protocol([question(n) for n in range(items)], scorer={"type": "contains"})
    hardness, runs = random.normal(0, 4, items), []
    for run in range(RUNS):
        chances = 1 / (1 + np.exp(hardness + random.normal(1 - run / 3, 1.5, items)))
        rows = [
            {"id": f"q{n}", "output": f"Try {attempt}. {WORKING}{'yes' if random.random() < chance else 'no'}"}
            for n, chance in enumerate(chances)
            for attempt in range(ATTEMPTS)
        ]
        runs.append(desk.ran(f"model-{run}", rows, trials=ATTEMPTS))
    for label, options in (("map --json", ["--json"]), ("map -o", ["-o", "map.html"])):
        start = time.process_time()
        assert desk.cli("map", *runs, *options).code == 0
        print(f"{label}: {time.process_time() - start:.1f} s of CPU")
    print(f"the file: {(root / 'map.html').stat().st_size / 1e6:.1f} MB")
    return root / "map.html"


def time_page(path):
    """For each step, the median seconds on the clock and of the CPU of all Chromium's processes."""
    seconds = {name: [] for name in STEPS}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        system = browser.new_browser_cdp_session()

        def cpu():
            return {each["id"]: each["cpuTime"] for each in system.send("SystemInfo.getProcessInfo")["processInfo"]}

        page = browser.new_page(viewport={"width": 1280, "height": 900})
        for _ in range(LOADS):
            page.goto("about:blank")
            for name, step in STEPS.items():
                before = cpu()
                if step is None:
                    page.goto(path.as_uri())
                clock = page.evaluate(TIMED, step)
                seconds[name].append((clock, sum(used - before.get(process, 0) for process, used in cpu().items())))
            assert "Try 0." in page.inner_text("#item")
    return {name: np.median(times, axis=0).tolist() for name, times in seconds.items()}


def main():
    with tempfile.TemporaryDirectory() as folder:
        medians = time_page(write_map(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 5000))
    for name, (clock, cpu) in medians.items():
        print(f"{name}: {clock:.2f} s, and {cpu:.2f} s of CPU (medians of {LOADS})")
    return int(medians["open"][0] + medians["sort"][0] > MOST_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
