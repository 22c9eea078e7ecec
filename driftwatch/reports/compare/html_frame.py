"""What the comparison's and the map's HTML files share."""

from collections.abc import Mapping
from datetime import datetime

from driftwatch import __version__
from driftwatch.base.templates import render
from driftwatch.base.text import count, day, listed
from driftwatch.reports.marking import INTERNAL
from driftwatch.reports.palette import COLOURS, TINTS
from driftwatch.wording import number_text


def filled(template: str, values: Mapping[str, object]) -> str:
    shared = {"colours": COLOURS, "tints": TINTS, "words": number_text, "count": count, "day": day, "listed": listed}
    return render("driftwatch.reports", f"compare/{template}", shared | dict(values))


def draw_page(template: str, now: datetime, values: Mapping[str, object]) -> bytes:
    return filled(template, {"now": now, "version": __version__, "marking": INTERNAL, **values}).encode()


def cut(text: str, limit: int) -> str:
    """A long text loses its middle, since the answer is often at the end."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 2], text[len(text) - limit // 2 :]
    return f"{head}\n[… {count(len(text) - len(head) - len(tail), 'character')} left out …]\n{tail}"
