"""Makes text safe to show, and formats counts, dates, lists and money."""

import difflib
import json
import re
from collections.abc import Iterable, Iterator
from datetime import date

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_FENCED = re.compile(r"\s*+```[a-zA-Z]*+(.*)```\s*+", re.DOTALL)


def printable(text: str) -> str:
    """Replace the characters that could drive a terminal or reorder what a reader sees, or that XML cannot hold."""
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def printable_json(text: str) -> str:
    """Write the characters that `printable` would replace as JSON escapes, which keeps the meaning."""
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def one_line(text: str, limit: int | None = None) -> str:
    """Return the text as one printable line, cut to `limit` characters with an ellipsis."""
    line = printable(" ".join(text.split()))
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def unfenced(text: str) -> str:
    """Return the content of a text that is one Markdown code block, or else the text. Grades rest on this."""
    fenced = _FENCED.fullmatch(text)
    return fenced[1] if fenced else text


def lowered(text: str) -> str:
    """Put the first letter in lower case, so that the text can stand in the middle of a sentence."""
    return text[:1].lower() + text[1:]


def as_cell(text: str) -> str:
    """Make text safe for a CSV file: printable, and with an apostrophe before what would run as a formula."""
    text = printable(text)
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not re.fullmatch(r"[+-]?\d+(\.\d+)?", text)
    return f"'{text}" if is_formula else text


def count(number: int, noun: str) -> str:
    """Write a number with its noun, as in "1 trial" and "1,319 items"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def day(moment: date) -> str:
    """Write a date as in "5 Mar 2027"."""
    return f"{moment.day} {moment:%b %Y}"


def listed(names: Iterable[str], limit: int = 8) -> str:
    """Join names as in "a, b and c", or past the limit as in "a, b and 40 more"."""
    parts = list(names)
    if len(parts) > limit:
        parts[limit:] = [f"{len(parts) - limit:,} more"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def cost_text(amount: float, list_price: bool) -> str:
    """Write a cost, and say so where it rests on list prices and not on the user's own."""
    return money(amount) + " USD at list prices" * list_price


def money(amount: float) -> str:
    """Write an amount with two decimals, or as many as it takes to show a small one."""
    return f"{amount:,.2f}" if amount >= 0.1 or not amount else f"{amount:.6f}".rstrip("0").ljust(4, "0")


def closest(given: str, known: Iterable[str]) -> str | None:
    """Return the known name that `given` is probably a misspelling of, if there is one."""
    folded = {name.casefold(): name for name in sorted(known)}
    matches = difflib.get_close_matches(given.casefold(), folded, n=1, cutoff=0.7)
    return folded[matches[0]] if matches else None


def suggest(given: str, known: Iterable[str]) -> str:
    """Return the sentence that helps with an unknown name: the closest known one, or else a list of them all."""
    names = sorted(known)
    if name := closest(given, names):
        return f"Did you mean '{name}'?"
    return f"Use one of: {', '.join(names)}." if names else "None is defined yet."


def texts_in(value: object) -> Iterator[str]:
    """Yield each string in a JSON value, at any depth. Keys are left out."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)


def as_text(value: object) -> str:
    """Return a string as it is, None as the empty string, and any other value as JSON."""
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
