"""Finds the numbers in a contract's sentence, in digits or words, that can be scores, and the benchmark of each."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product

from driftwatch.base.number_words import DIGIT_WORD, NUMBER_IN_WORDS
from driftwatch.cards.facets import find_phrases
from driftwatch.cards.names import Mention
from driftwatch.spec.periods import read_count

_PER_CENT = r"(?P<share> ?(?:%|per ?cent\b))?"
_DIGITS = re.compile(
    r"(?<![\w.,@^/$€£§#-])(?P<digits>\d{1,3}(?:,\d{3})+|\d{1,4}(?:[.,]\d{1,4})?|\.\d{1,4})"
    rf"(?:/100?\b| out of 100?\b|(?![\w/-]|[.,]\d))(?:[)\]](?= ?(?:%|per ?cent\b)))?{_PER_CENT}",
    re.IGNORECASE,
)
_DIGIT = rf"{DIGIT_WORD}\b"
_FRACTIONS = {"half": 2, "quarter": 4, "tenth": 10}
_WORDS = re.compile(
    rf"(?<![\w-])(?P<whole>{NUMBER_IN_WORDS})\b(?!-)"
    rf"(?: point(?P<decimals>(?: {_DIGIT}){{1,4}})"
    rf"| and (?P<parts>a|{_DIGIT})[ -](?P<of>{'|'.join(_FRACTIONS)})s?\b)?{_PER_CENT}",
    re.IGNORECASE,
)
_IN_DIGITS_TOO = re.compile(r"\.? ?\(\.?\d[\d.,]* ?(?:%|per ?cent\.?)?\)")
_SOLVED = re.compile(
    r"\b(?:solv|pass|answer|resolv)\w* (?:[a-z-]+ ){0,8}\(?(\d{1,5})\)? (?:out )?of (?:the |its |all )?(\d[\d,]{0,6})"
    r"(?= (?:\S+ )?(?:problems|questions|items|tasks|test cases)\b)"
)

_REACH = 110
"""The number of characters before a figure in which its cue is looked for."""
_BOUND = (
    r"at least|at or above|less than|lower than|more than|higher than|greater than|at most|minimum|maximum|below|above"
    r"|worse than|equal to"
    r"|exceed\w*|[≥≤>=]|scor\w+|achiev\w+|accuracy|rating|rate|threshold|target|floor|result|pass ?@ ?\d+"
)
_IN_WORDS = r"(?:[a-z .-]{0,50}\(|\[)?$"
"""What stands between a cue and the digits in "at least eighty-four per cent. (84%)"."""
_IN_ITS_CELL = rf"[^:;]{{0,40}}: (?:[≥≤<>=]+ ?)?{_IN_WORDS}"
"""What stands between a word of a column's heading and the figure under it."""
_CUE_BEFORE = re.compile(
    rf"(?i)(?:{_BOUND})(?: \(%\))?(?: of| is|:| at)? ?{_IN_WORDS}"
    rf"|\b(?:{_BOUND}|min\b|max\b|commit|guarante|warrant|require|level|baseline|publish|current){_IN_ITS_CELL}"
)
_CUE_AFTER = re.compile(r"(?i)\)? (?:or (?:more|higher|better|above|greater|less|lower)|on\b)")
_AFTER_ITS_NAME = re.compile(rf"(?: pass ?@ ?\d+| ?\([^()]*\))*(?::| ?[;,=–—-]) {_IN_WORDS}")
_ENDS_ITS_ITEM = re.compile(r"\)?(?:$|[;.]|,? (?:and|or)\b|, [A-Z])")
_NOT_BEFORE = re.compile(
    r"(?i)(?:\b(?:table|top|version|within|USD|EUR|GBP|temperature(?: of)?"
    r"|by(?: \w+ than)?|(?:credit|refund|discount|tolerance|margin|uptime|availability|confidence(?: level)?)s?"
    r"(?: of| equal to|:)?(?: at least)?"
    r"|(?:weight(?:ing)?|tokens|attempts|samples|shots|runs|trials|temperature|version|latency|size|items|section)"
    rf"(?: \([^()]*\))?:)|±|\+/-) ?{_IN_WORDS}"
    r"|\b(?:sections?|clauses?|articles?|paragraphs?|paras?\.?|schedules?|exhibits?|annex|parts?|items?)"
    r" (?:[\d.]+(?:\(\w+\))*(?:,|,? and|,? or| to| through) )*(?!.)(?<!% )"
)
_NOT_AFTER = re.compile(
    r"(?i)\)? ?(?:(?:business |calendar |consecutive )?(?:days?|weeks?|months?|years?|hours?|seconds?)|confidence|CI\b"
    r"|(?:service )?credit|uptime|availability|of (?:[\w'’]+ ){0,4}(?:fees?|charges?)"
    r"|of (?:the |all )?(?:(?:weekly|monthly|daily) \w+|evaluations|measurements|weeks|months|time)\b"
    r"|(?:\w+ )?tokens|percentage points?|shots?|problems|items|tasks|questions|samples|attempts|runs|trials"
    r"|jan|feb|mar(?:ch)?\b|apr|may \d|jun|jul|aug|sep|oct|nov|dec(?:ember)?\b)"
)
_CEILING = re.compile(
    r"(?i)\b(?:at most|(?:no|not)(?: be)? (?:more|higher|greater) than|not exceed"
    r"|(?:shall|must|will) (?:be|stay|remain) (?:below|under|less than)|max(?:imum)?|or (?:less|lower))\b|≤"
)
_OTHER_LIMIT = re.compile(
    r"(?i)\b(?:maximum of|at most|(?:no|not) more than) \S+ (?:\(\d+\) )?(?:\w+ )?[a-z]+(?:,| and)"
)
_LOWER_IS_BETTER = re.compile(
    r"(?i:\b(?:error|hallucination|failure|toxicity|attack success|false (?:positive|negative|refusal)) rate)"
    r"|[Pp]erplexity|\b[WC]ER\b"
)
_JUST_BEFORE = rf"(?: (?:an? )?(?:\w+ ){{0,2}}?of| is| at| \(%\))?:? ?[“\"]?{_IN_WORDS}"
_FORMER = re.compile(
    r"(?i)\b(?:previously|formerly|originally|was|instead of|in place of|replacing|deleting|striking"
    rf"|(?:amend|rais|increas|reduc|lower|chang|revis)\w*(?: \S+){{0,6}} from){_JUST_BEFORE}"
)
_COMMITTED = re.compile(
    r"(?i)(?:\b(?:at least|at most|at or above|(?:no|not)(?: \w+){0,2} (?:(?:less|lower|more|higher) than|below|exceed)"
    r"|(?:min(?:imum)?|max(?:imum)?|floor|threshold|required|guaranteed|committed|warranted)(?: score| level)?"
    rf"|maintain|between)|[≥≤]){_JUST_BEFORE}"
    rf"|\b(?:min(?:imum)?\b|max(?:imum)?\b|floor|require|guarante|commit|warrant|maintain){_IN_ITS_CELL}"
)
_CURRENT = re.compile(
    rf"(?i)\b(?:scores|scored|achieves|achieved|(?:current|reported|published|baseline)(?:ly)?(?: \w+)?){_JUST_BEFORE}"
    rf"|\b(?:current|reported|published|baseline|effective date|at signing){_IN_ITS_CELL}"
)
_LISTED = re.compile(r"(?: ?\([^()]*\))?(?:,|,? and|,? or| ?/) ?(?:on |the )*")


def numerals_in(text: str) -> list[Mention]:
    """Return the numbers in order, each named as in "84.5%". Of "eighty-four percent (84%)", the digits count."""
    shares = list(_shares(text))
    matches = _DIGITS.finditer(text)
    written = [Mention(*match.span(), _digits(match["digits"]) + "%" * bool(match["share"])) for match in matches]
    others = (match for match in (*written, *_worded(text, written)) if not overlaps(match, shares))
    return sorted([*shares, *others], key=lambda match: match.start)


def overlaps(span: Mention, others: Iterable[Mention]) -> bool:
    return any(span.start < other.end and other.start < span.end for other in others)


def value_of(numeral: Mention) -> float:
    return float(numeral.name.rstrip("%"))


def _digits(written: str) -> str:
    return written.replace(",", "" if re.fullmatch(r"[1-9]\d{0,2}(?:,\d{3})+", written) else ".")


def _shares(text: str) -> Iterator[Mention]:
    """Turn "solve 138 of the 164 problems" into per cent, rounded down so that exactly that many meet it."""
    for match in _SOLVED.finditer(text):
        solved, total = int(match[1]), int(match[2].replace(",", ""))
        if 0 < solved <= total:
            yield Mention(*match.span(1), f"{10_000 * solved // total / 100:g}%")


def _worded(text: str, written: list[Mention]) -> Iterator[Mention]:
    repeats = {numeral.end + 2 for numeral in written if text[numeral.end : numeral.end + 2] == " ("}
    for match in _WORDS.finditer(text):
        value = float(read_count(match["whole"]) or 0)
        if match["decimals"]:
            value += float("0." + "".join(str(read_count(word)) for word in match["decimals"].lower().split()))
        if match["parts"]:
            value += (read_count(match["parts"].lower()) or 0) / _FRACTIONS[match["of"].lower()]
        # A bare "one" or "five" counts things.
        is_score = match["share"] or value >= 20 or value % 1
        if is_score and match.start() not in repeats and not _IN_DIGITS_TOO.match(text, match.end()):
            yield Mention(*match.span(), f"{value:g}" + "%" * bool(match["share"]))


def figures_in(text: str, names: Sequence[Mention]) -> list[Mention]:
    """Return the numbers that can be scores, each named as in "84.5%"."""
    settings = [Mention(phrase.start, phrase.end, "") for phrase in find_phrases(text)]
    figures = []
    for span in numerals_in(text):
        before = text[max(0, span.start - _REACH) : span.start]
        taken = names if "%" in span.name else [*names, *settings]
        if overlaps(span, taken) or _NOT_BEFORE.search(before) or _NOT_AFTER.match(text, span.end):
            continue
        is_cued = _is_labelled(text, span, names) or _CUE_BEFORE.search(before) or _CUE_AFTER.match(text, span.end)
        is_section = re.match(r"\.? [A-Z][a-z]+\b", text[span.end :][:30])
        if is_cued or "%" in span.name or ("." in span.name and not is_section):
            figures.append(span)
    return figures


def _is_labelled(text: str, figure: Mention, names: Sequence[Mention]) -> bool:
    """Return whether a name labels the figure, as in "MMLU: 86" and "HumanEval (pass@1), eighty-four (84);"."""
    gaps = [text[name.end : figure.start] for name in names if 0 < figure.start - name.end < _REACH]
    return ": " in gaps or (any(map(_AFTER_ITS_NAME.match, gaps)) and bool(_ENDS_ITS_ITEM.match(text, figure.end)))


def _after(cue: re.Pattern[str], text: str, figures: Sequence[Mention]) -> list[Mention]:
    return [figure for figure in figures if cue.search(text[max(0, figure.start - _REACH) : figure.start])]


def promised(text: str, figures: Sequence[Mention], wanted: int) -> list[Mention]:
    """Narrow the figures towards `wanted`, dropping those that are replaced or only describe the present score."""
    left = list(figures)
    for cue, keep in ((_FORMER, False), (_COMMITTED, True), (_CURRENT, False)):
        cued = _after(cue, text, left) if len(left) > wanted else []
        if cued and len(chosen := [figure for figure in left if (figure in cued) == keep]) >= wanted:
            left = chosen
    return left


def reported(text: str, figures: Sequence[Mention]) -> Mention | None:
    """Return the figure that the model is said to score now."""
    return next(iter(_after(_CURRENT, text, figures)), None)


def paired(text: str, names: Sequence[Mention], figures: Sequence[Mention]) -> list[Mention | None]:
    """Return each name's figure. Names share one only where they stand in a list, as in "70% on both A and B"."""
    if len(figures) == len(names):
        return list(figures)
    lists = [[names[0]]]
    for before, name in pairwise(names):
        if name.start != before.start and not _LISTED.fullmatch(text, before.end, name.start):
            lists.append([])
        lists[-1].append(name)
    spans = [Mention(group[0].start, group[-1].end, "") for group in lists]
    chosen = dict(zip(spans, figures, strict=True)) if len(spans) == len(figures) else {}
    for span, figure in sorted(product(spans, figures), key=lambda pair: _gap(*pair)):
        if span not in chosen and figure not in chosen.values():
            chosen[span] = figure
    return [chosen.get(span) for span, group in zip(spans, lists, strict=True) for _ in group]


def _gap(first: Mention, second: Mention) -> int:
    return max(first.start - second.end, second.start - first.end)


def is_ceiling(text: str, figure: Mention, since: int) -> bool:
    """Return whether the figure is the most allowed, as for an error rate. Its promise begins at index `since`."""
    before = _OTHER_LIMIT.sub("", text[since : figure.start])
    after = re.split(r"[;,]| and | or (?!less|lower)", text[figure.end :][:_REACH])[0]
    near = re.split(r"; | and (?![a-z -]+\($)", before)[-1][-80:]
    is_floor = re.search(rf"(?i)(?:at least|(?:no|not) (?:less|lower) than|minimum(?: of)?|≥) ?{_IN_WORDS}", near)
    return not is_floor and bool(_CEILING.search(near + after[:20]) or _LOWER_IS_BETTER.search(before + after))
