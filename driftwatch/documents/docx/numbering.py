"""Works out the numbers that Word puts before paragraphs. A file holds only the rules for them."""

import re
from collections import defaultdict

from lxml import etree

_LEVELS = 9
_ROMAN = ((100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i"))


def attribute(element: etree._Element | None, name: str) -> str | None:
    pairs = element.attrib.items() if element is not None else ()
    return next((str(value) for key, value in pairs if str(key).rpartition("}")[2] == name), None)


def child_of(element: etree._Element | None, *path: str) -> etree._Element | None:
    return None if element is None else element.find("/".join(f"{{*}}{name}" for name in path))


def setting(element: etree._Element | None, *path: str) -> str | None:
    return attribute(child_of(element, *path), "val")


def int_or(written: str | None, default: int) -> int:
    return int(written) if written and re.fullmatch(r"[0-9]{1,3}", written) else default


class Numbering:
    """The counters of a document's lists. Call `label` once for each paragraph, in order."""

    def __init__(self, numbering: etree._Element | None, styles: etree._Element | None) -> None:
        def by(root: etree._Element | None, tag: str, key: str) -> dict[str | None, etree._Element]:
            return {
                attribute(element, key): element for element in (() if root is None else root.iterfind(f"{{*}}{tag}"))
            }

        self._lists, self._styles = by(numbering, "num", "numId"), by(styles, "style", "styleId")
        self._levels = {
            key: by(element, "lvl", "ilvl") for key, element in by(numbering, "abstractNum", "abstractNumId").items()
        }
        self._counts: defaultdict[str | None, dict[int, int]] = defaultdict(dict)

    def label(self, paragraph: etree._Element) -> str:
        """Return the paragraph's number, as in "7.2" or "(a)", or "" if it has none."""
        name, depth = self._place(paragraph)
        if (used := self._lists.get(name)) is None:
            return ""
        levels, counts = (
            self._levels.get(setting(used, "abstractNumId"), {}),
            self._counts[setting(used, "abstractNumId")],
        )
        for override in used.findall("{*}lvlOverride"):  # It restarts the list at its first use.
            if start := setting(override, "startOverride"):
                counts[int_or(attribute(override, "ilvl"), 0)] = int_or(start, 1) - 1
            used.remove(override)
        for level in range(_LEVELS):
            first = int_or(setting(levels.get(str(level)), "start"), 1)
            if level > depth:
                counts.pop(level, None)
            else:
                counts[level] = counts[level] + (level == depth) if level in counts else first
        own = levels.get(str(depth))
        if setting(own, "numFmt") == "bullet":
            return "•"

        def number(match: re.Match[str]) -> str:
            level = int(match[1]) - 1
            style = None if child_of(own, "isLgl") is not None else setting(levels.get(str(level)), "numFmt")
            return _written(counts.get(level, 1), style or "decimal")

        return re.sub(r"%([1-9])", number, (setting(own, "lvlText") or "")[:60])

    def _place(self, paragraph: etree._Element) -> tuple[str | None, int]:
        """Return the paragraph's list and level: its own, or else those of its style or of a style's base."""
        sources: list[etree._Element | None] = [paragraph, self._styles.get(setting(paragraph, "pPr", "pStyle") or "")]
        while len(sources) < _LEVELS and sources[-1] is not None:
            sources.append(self._styles.get(setting(sources[-1], "basedOn") or ""))
        name, depth = (
            next(filter(None, (setting(element, "pPr", "numPr", key) for element in sources)), "")
            for key in ("numId", "ilvl")
        )
        return name, min(int_or(depth, 0), _LEVELS - 1)


def _written(number: int, style: str) -> str:
    text = f"{number:02}" if style == "decimalZero" else str(number)
    if style.endswith("Letter"):
        text = chr(ord("a") + (number - 1) % 26) * min((number + 25) // 26, 4)
    elif style.endswith("Roman") and number < 400:
        text = ""
        for worth, letters in _ROMAN:
            text, number = text + letters * (number // worth), number % worth
    return text.upper() if style.startswith("upper") else text
