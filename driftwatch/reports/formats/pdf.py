"""Writes the report as a PDF. Typst gets it as data, so no text of a card or model is ever read as markup."""

import json
import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typst

from driftwatch.reports.blocks import COLOURS, TINTS, PictureBlock, Section
from driftwatch.reports.formats import Warn
from driftwatch.reports.view import Report


def write_pdf(report: Report, warn: Warn) -> bytes:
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
    try:
        # Typst prints a box for a missing glyph and says nothing, unless it is writing PDF/A.
        foreign = re.sub(r"[ -~]+", " ", text)
        typst.compile(b"#sys.inputs.text", font_paths=fonts, sys_inputs={"text": foreign}, pdf_standards="a-2b")
    except typst.TypstError:
        notice = "The fonts of the machine that wrote this PDF lack some of its characters, which show as boxes."
        warn(f"{notice} Install a font that has them, such as Noto Sans CJK or Noto Emoji, or write .html.")
    source = (files("driftwatch.reports") / "templates/report.typ").read_bytes()
    inputs = {"report": text, "notice": notice, "palette": json.dumps({"colours": COLOURS, "tints": TINTS})}
    with TemporaryDirectory() as folder:
        for name, data in {"report.typ": source, **pictures}.items():
            Path(folder, name).write_bytes(data)
        return typst.compile(Path(folder, "report.typ"), font_paths=fonts, sys_inputs=inputs)


def _pictures(sections: list[Section], dumped: list[dict[str, Any]]) -> Iterator[tuple[PictureBlock, dict[str, Any]]]:
    """Yield each picture, with its entry in the dumped sections."""
    for section, data in zip(sections, dumped, strict=True):
        for block, entry in zip(section.blocks, data["blocks"], strict=True):
            if isinstance(block, PictureBlock):
                yield block, entry


WRITER = write_pdf
