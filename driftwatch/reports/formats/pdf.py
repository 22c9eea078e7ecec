"""The report as a PDF. Typst gets the view model as data, so no text of a card or model is ever read as markup."""

import json
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typst

from driftwatch.base.text import count
from driftwatch.reports import Warn
from driftwatch.reports.blocks import PictureBlock, Section
from driftwatch.reports.formats.glyphs import undrawable
from driftwatch.reports.palette import COLOURS, TINTS
from driftwatch.reports.view import Report


def draw(report: Report, warn: Warn) -> bytes:
    pictures: dict[str, bytes] = {}
    content = report.model_dump(mode="json", exclude={"clauses": {"__all__": {"result", "panels", "caveats"}}})
    for page, data in zip(report.clauses, content["clauses"], strict=True):
        data["id"] = page.result.id
        for picture, block in _pictures([*page.summary, *page.evidence], data["summary"] + data["evidence"]):
            if picture.png:
                block["png"] = f"{len(pictures)}.png"
                pictures[block["png"]] = picture.png
            else:
                block["svg"] = picture.svg
    fonts = typst.Fonts()
    text, notice = json.dumps(content, ensure_ascii=False), ""
    if missing := undrawable(text, fonts):
        text = text.translate({ord(character): f"[U+{ord(character):04X}]" for character in missing})
        notice = (
            f"No font on the machine that wrote this PDF has {count(len(missing), 'character')} of the report, "
            f"so each stands as its code, as in [U+{ord(min(missing)):04X}]."
        )
        warn(f"{notice} Install a font that has them, such as Noto Sans CJK or Noto Emoji, or write .html.")
    source = (files("driftwatch.reports") / "templates/report.typ").read_bytes()
    inputs = {"report": text, "notice": notice, "palette": json.dumps({"colours": COLOURS, "tints": TINTS})}
    with TemporaryDirectory() as folder:
        for name, data in {"report.typ": source, **pictures}.items():
            Path(folder, name).write_bytes(data)
        return typst.compile(Path(folder, "report.typ"), font_paths=fonts, sys_inputs=inputs)


def _pictures(sections: list[Section], dumped: list[dict[str, Any]]) -> Iterator[tuple[PictureBlock, dict[str, Any]]]:
    """Each picture, with its entry in the dumped sections."""
    for section, data in zip(sections, dumped, strict=True):
        for block, entry in zip(section.blocks, data["blocks"], strict=True):
            if isinstance(block, PictureBlock):
                yield block, entry
