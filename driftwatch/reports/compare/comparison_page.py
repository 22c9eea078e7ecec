"""Renders a comparison, with its memo if it has one, as one HTML or Markdown file."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path

from driftwatch import __version__
from driftwatch.base.text import as_text, day, listed, one_line
from driftwatch.compare.result_types import ItemChange, RunComparison
from driftwatch.reports.addressee import INTERNAL
from driftwatch.reports.blocks import BulletsBlock, ParagraphBlock, QuoteBlock, ReportBlock, Section
from driftwatch.reports.compare import comparison_blocks, memo_blocks
from driftwatch.reports.formats import markdown
from driftwatch.reports.output_files import require_suffix
from driftwatch.reports.page_templates import cut_middle, render_template

_MAX_IN_HTML, _MAX_IN_MARKDOWN = 1000, 20
_LONGEST_IN_HTML, _LONGEST_IN_MARKDOWN = 6000, 1000


def renderer_for(path: Path) -> Callable[[RunComparison, datetime], bytes]:
    renderers = {".html": as_html, ".htm": as_html, ".md": as_markdown, ".markdown": as_markdown}
    return renderers[require_suffix(path, *renderers)]


def as_html(compared: RunComparison, now: datetime) -> bytes:
    """Render a page that loads nothing and runs no script."""
    values = {
        "compared": compared,
        "comparison_blocks": comparison_blocks,
        "memo_blocks": memo_blocks,
        "max_items": _MAX_IN_HTML,
        "shortened": lambda value: cut_middle(as_text(value), _LONGEST_IN_HTML),
        "one_line": one_line,
    }
    return render_template("compare/compare.html", {"now": now, **values}).encode()


def as_markdown(compared: RunComparison, now: datetime) -> bytes:
    parts: dict[str, list[Section]] = {}
    if memo := compared.memo:
        reasons = [*memo.reasons, memo_blocks.saving(memo), *compared.notes]
        summary = _summary(memo.headline, memo_blocks.choice(memo), reasons)
        parts["Decision memo"] = [summary, *memo_blocks.sections(memo, comparison_blocks.heads(compared))]
    points = [comparison_blocks.byline(compared), *compared.notes]
    summary = _summary(comparison_blocks.verdict(compared), comparison_blocks.figures(compared), points)
    parts["Comparison"] = [summary, *comparison_blocks.sections(compared)]
    for title, changes in comparison_blocks.item_lists(compared).items():
        parts[f"{title}: {len(changes):,}"] = list(_changes(compared, changes))
    title = markdown.inline(one_line(f"{compared.b.name} against {compared.a.name}"))
    blocks = [f"# {title}", f"Written on {day(now)} by driftwatch {__version__}.", f"**{INTERNAL}**"]
    for heading, sections in parts.items():
        blocks += [f"## {heading}", *markdown.sections(sections)]
    return ("\n\n".join(filter(None, blocks)) + "\n").encode()


def _summary(title: str, text: str, points: Sequence[str]) -> Section:
    return Section(title=title, blocks=(ParagraphBlock(text=text), BulletsBlock(items=tuple(filter(None, points)))))


def _changes(compared: RunComparison, changes: Sequence[ItemChange]) -> Iterator[Section]:
    for change in changes[:_MAX_IN_MARKDOWN]:
        texts = {"Asked": change.input, "Expected": as_text(change.expected)}
        for side, answer in ((compared.a, change.a), (compared.b, change.b)):
            prohibited = f", prohibited: {listed(answer.prohibited)}" if answer.prohibited else ""
            texts[f"{side.name}, {comparison_blocks.standing(answer)}{prohibited}"] = answer.output or "(no text)"
        quotes: list[ReportBlock] = [
            QuoteBlock(label=label, pieces=(("same", cut_middle(text, _LONGEST_IN_MARKDOWN)),))
            for label, text in texts.items()
            if text
        ]
        yield Section(title=f"Item {change.id}", note=change.slice or "", blocks=tuple(quotes))
    if rest := changes[_MAX_IN_MARKDOWN:]:
        ids = listed((each.id for each in rest), _MAX_IN_HTML)
        yield Section(title="The others", blocks=(ParagraphBlock(text=ids),))
