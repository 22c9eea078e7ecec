"""The numbers in a contract's sentence that can be promised scores, and the benchmark that each is for."""

import re
from collections.abc import Sequence
from itertools import pairwise, product

from driftwatch.cards.facets import find_phrases
from driftwatch.cards.names import Mention
from driftwatch.spec.periods import plain_words, read_count

_NUMBER = re.compile(
    r"(?<![\w.,@^/$€£§#-])(\d{1,3}(?:,\d{3})+|\d{1,4}(?:[.,]\d{1,4})?)(?![\w/-]|[.,]\d)( ?(?:%|per ?cent\b))?"
)
_WORDED = re.compile(r"(?i)\b((?:[a-z]+ty[ -])?[a-z]+) per ?cent\b(?! ?\()")
_BOUND = (
    r"at least|at or above|less than|lower than|more than|higher than|greater than|at most|minimum|maximum|below|above"
    r"|exceed\w*|[≥≤>=]|scor\w+|achiev\w+|accuracy|rating|rate|threshold|target|floor|result|pass ?@ ?\d+"
)
_CUE_BEFORE = re.compile(rf"(?i)(?:{_BOUND})(?: \(%\))?(?: of| is|:| at)? ?(?:[a-z -]{{0,30}}\()?$")
_CUE_AFTER = re.compile(r"(?i)\)? (?:or (?:more|higher|better|above|greater|less|lower)|on\b)")
_NOT_BEFORE = re.compile(
    r"(?i)(?:\b(?:sections?|clause|article|schedule|exhibit|annex|table|top|version|within"
    r"|USD|EUR|GBP|temperature(?: of)?"
    r"|by(?: \w+ than)?|(?:credit|refund|discount|tolerance|margin|uptime|availability|confidence(?: level)?)s?"
    r"(?: of| equal to|:)?(?: at least)?)|±|\+/-) ?(?:[a-z -]{0,30}\()?$"
)
_NOT_AFTER = re.compile(
    r"(?i)\)? ?(?:(?:business |calendar |consecutive )?(?:days?|weeks?|months?|years?|hours?|seconds?)|confidence|CI\b"
    r"|(?:service )?credit|uptime|availability|of (?:[\w'’]+ ){0,4}(?:fees?|charges?)"
    r"|percentage points?|shots?|problems|items|tasks|questions|samples|attempts|runs|trials|tokens"
    r"|jan|feb|mar(?:ch)?\b|apr|may \d|jun|jul|aug|sep|oct|nov|dec(?:ember)?\b)"
)
_CEILING = re.compile(
    r"(?i)\b(?:at most|(?:no|not)(?: be)? (?:more|higher|greater) than|not exceed"
    r"|(?:shall|must|will) (?:be|stay|remain) (?:below|under|less than)|maximum|or (?:less|lower))\b|≤"
)
_JUST_BEFORE = r"(?: (?:an? )?(?:\w+ ){0,2}?of| is| at| \(%\))?:? ?(?:[a-z -]{0,30}\()?$"
_FORMER = re.compile(
    r"(?i)\b(?:previously|formerly|originally|was|instead of|in place of|replacing"
    rf"|(?:amend|rais|increas|reduc|lower|chang|revis)\w*(?: \S+){{0,6}} from){_JUST_BEFORE}"
)
_COMMITTED = re.compile(
    r"(?i)(?:\b(?:at least|at most|at or above|(?:no|not)(?: \w+){0,2} (?:(?:less|lower|more|higher) than|below|exceed)"
    r"|(?:min(?:imum)?|max(?:imum)?|floor|threshold|required|guaranteed|committed|warranted)(?: score| level)?"
    rf"|maintain)|[≥≤]){_JUST_BEFORE}"
)
_CURRENT = re.compile(
    rf"(?i)\b(?:scores|scored|achieves|achieved|(?:current|reported|published|baseline)(?:ly)?(?: \w+)?){_JUST_BEFORE}"
)
_LISTED = re.compile(r"(?: ?\([^()]*\))?(?:,|,? and|,? or| ?/) ?(?:on |the )*")


def overlaps(span: Mention, others: Sequence[Mention]) -> bool:
    return any(span.start < other.end and other.start < span.end for other in others)


def figures_in(text: str, names: Sequence[Mention]) -> list[Mention]:
    """The numbers that can be scores, each spelt as in "84.5%"."""
    taken = [*names, *(Mention(phrase.start, phrase.end, "") for phrase in find_phrases(text))]
    spans = [Mention(*match.span(), _digits(match[1]) + "%" * bool(match[2])) for match in _NUMBER.finditer(text)]
    worded = ((match, read_count(plain_words(match[1]))) for match in _WORDED.finditer(text))
    spans += [Mention(*match.span(), f"{number}%") for match, number in worded if number]
    figures = []
    for span in sorted(spans, key=lambda span: span.start):
        before = text[max(0, span.start - 70) : span.start]
        if overlaps(span, taken) or _NOT_BEFORE.search(before) or _NOT_AFTER.match(text, span.end):
            continue
        is_labelled = any(text[name.end : span.start] == ": " for name in names)
        is_cued = is_labelled or _CUE_BEFORE.search(before) or _CUE_AFTER.match(text, span.end)
        is_section = re.match(r"\.? [A-Z][a-z]+\b", text[span.end :][:30])
        if is_cued or "%" in span.name or ("." in span.name and not is_section):
            figures.append(span)
    return figures


def _digits(written: str) -> str:
    return written.replace(",", "" if re.fullmatch(r"[1-9]\d{0,2}(?:,\d{3})+", written) else ".")


def _after(cue: re.Pattern[str], text: str, figures: Sequence[Mention]) -> list[Mention]:
    return [one for one in figures if cue.search(text[max(0, one.start - 70) : one.start])]


def promised(text: str, figures: Sequence[Mention], wanted: int) -> list[Mention]:
    """Of more figures than benchmarks, not one that is replaced, nor one that only describes."""
    left = list(figures)
    for cue, keep in ((_FORMER, False), (_COMMITTED, True), (_CURRENT, False)):
        cued = _after(cue, text, left) if len(left) > wanted else []
        if cued and len(chosen := [one for one in left if (one in cued) == keep]) >= wanted:
            left = chosen
    return left


def reported(text: str, figures: Sequence[Mention]) -> Mention | None:
    """The figure that the model is said to score now."""
    return next(iter(_after(_CURRENT, text, figures)), None)


def paired(text: str, names: Sequence[Mention], figures: Sequence[Mention]) -> list[Mention | None]:
    """Each name's figure. Names share one only where they stand in a list, as in "70% on both A and B"."""
    if len(figures) == len(names):
        return list(figures)
    lists = [[names[0]]]
    for before, name in pairwise(names):
        if not _LISTED.fullmatch(text, before.end, name.start):
            lists.append([])
        lists[-1].append(name)
    spans = [Mention(group[0].start, group[-1].end, "") for group in lists]
    chosen = dict(zip(spans, figures, strict=True)) if len(spans) == len(figures) else {}
    for span, figure in sorted(product(spans, figures), key=lambda pair: _gap(*pair)):
        if span not in chosen and figure not in chosen.values():
            chosen[span] = figure
    return [chosen.get(span) for span, group in zip(spans, lists, strict=True) for _ in group]


def _gap(one: Mention, other: Mention) -> int:
    return max(one.start - other.end, other.start - one.end)


def is_ceiling(text: str, figure: Mention) -> bool:
    """Whether the figure is the most that is allowed, as for an error rate."""
    before = text[max(0, figure.start - 50) : figure.start].rpartition(" and ")[2]
    return bool(_CEILING.search(before + text[figure.start :][:20]))
