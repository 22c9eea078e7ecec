"""Fills the templates of the comparison and the map."""

from collections.abc import Mapping
from datetime import datetime

from driftwatch import __version__
from driftwatch.base.templates import render
from driftwatch.base.text import count, day, listed
from driftwatch.reports.addressee import INTERNAL
from driftwatch.reports.blocks import COLOURS, TINTS
from driftwatch.wording import number_text


def render_template(template: str, values: Mapping[str, object]) -> str:
    shared = {"colours": COLOURS, "tints": TINTS, "words": number_text, "count": count, "day": day, "listed": listed}
    return render("driftwatch.reports", f"compare/{template}", shared | dict(values))


def render_page(template: str, now: datetime, values: Mapping[str, object]) -> bytes:
    return render_template(template, {"now": now, "version": __version__, "marking": INTERNAL, **values}).encode()


def cut_middle(text: str, limit: int) -> str:
    """Shorten a long text by removing its middle, since the answer is often at the end."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 2], text[len(text) - limit // 2 :]
    return f"{head}\n[… {count(len(text) - len(head) - len(tail), 'character')} left out …]\n{tail}"
