"""Renew docs/report.png, the README's picture of the demo's first page: `python -m scripts.report_picture`."""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from driftwatch.cli.root import run

TARGET = Path(__file__).resolve().parents[1] / "docs/report.png"
WIDTH, SHARPNESS, COLOURS = 1060, 1.25, 256


def photograph(report: Path) -> Image.Image:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 1600}, device_scale_factor=SHARPNESS)
        page.goto(report.as_uri())
        return Image.open(io.BytesIO(page.locator(".first").screenshot())).convert("RGB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        if run(["demo", folder]):
            raise SystemExit("The demo failed.")
        picture = photograph(Path(folder, "report.html"))
    picture.quantize(COLOURS, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE).save(TARGET, optimize=True)
    print(f"Wrote {TARGET}, {TARGET.stat().st_size // 1024} kB")
