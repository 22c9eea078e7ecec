"""Reads the scores that sentences give, as in "Acme 2 scores 84.0 on HumanEval"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from driftwatch.cards.extract.card_models import PROPER_NAME, CardModels, name_in_title
from driftwatch.cards.extract.footnote_marks import split_markers
from driftwatch.cards.extract.outline import Outline
from driftwatch.cards.extract.raw_score import RawScore
from driftwatch.cards.extract.tables.cell_scores import to_number
from driftwatch.cards.extract.tables.labels import read_label
from driftwatch.cards.extract.tables.vocabulary import METRIC
from driftwatch.cards.facets import Facets, add_facets, find_phrases, without_facets
from driftwatch.cards.names import Benchmarks, Mention, model_likeness, name_key
from driftwatch.cards.sentences import split_sentences
from driftwatch.documents.document import Paragraph

_NUMBER = re.compile(
    r"(?:(?<![\w.,@^+−/$=#-])(?<!\d–)|(?<= \d\d\.\d/)(?=\d\d\.\d))(\d{1,4}(?:\.\d{1,6})?)(?:\s?(%|percent\b))?"
    r"(?![\w×-]|/(?!\d\d\.\d)|[.,–]\d)(?:\s?±\s?(\d*\.?\d+)%?)?"
)
_NOT_BEFORE = re.compile(
    r"(?i)(?:\b(?:by|from|than|over|within|table|figure|fig\.|section"
    r"|appendix|version|v|top|vs\.?|versus|about|nearly|up to|around"
    r"|(?:improvement|gain|increase|drop|decrease|margin|gap|lead|temperature"
    r"|threshold|weight|ratio)s? of|compared (?:to|with))|[+~<>≥≤§])\s*$"
)
_NOT_AFTER = re.compile(
    r"(?i)\s*(?:of\b|→|(?:absolute|relative|percentage|more|less|fewer"
    r"|higher|lower|better|worse|faster|improvement|gain|increase|drop"
    r"|points? (?:higher|lower|better|above|below|over|gain|ahead)"
    r"|pp|times|x|[bm]illion|trillion|tokens|problems|questions|tasks"
    r"|samples|examples|languages|shots?|hours|seconds|GB|params|parameters|subjects|runs|trials)\b)"
)
_VERB = (
    r"(?:scor(?:e[sd]?|ing)|achiev\w+|reach\w*|attain\w*|obtain\w*|gets?"
    r"|got|hits?|post(?:s|ed)|solv\w+|resolv\w+|deliver\w*|record\w*)"
)
_SOLVES = re.compile(r"(?i)\b(?:solv|resolv|complet|pass|answer)(?:e[sd]?|s|ing) (?:correctly )?$")
_SAYS_SCORE = re.compile(rf"(?i)\b{_VERB}\b|\b{METRIC}\b|\bresults?\b|得分|达到|取得")
_THEN_BENCHMARK = re.compile(
    r"(?i)[*†‡\s]*(?:\([^()]*\)\s*|(?!and\b|while\b|but\b)[\w@+-]+\s+){0,4}?"
    r"(?:on|in|for|at|of)\s+(?:the\s+)?(?:[\w-]+\s+){0,2}"
)
_AFTER_BENCHMARK = re.compile(
    rf"(?i)[*†‡]*(?:\s*\([^()]*\))?(?:\s+(?:benchmark|test|set|\d+-shot|CoT|{METRIC}))*\s*(?:[:：=(（–—-]"
    r"|:? ?[\d.]+%? ?→|from [\d.]+%? to|of|is|was|at|with|to|得分为?|上?达到了?)?\s*(?:an? (?:\w+ )?of )?"
)
_BEATS = r"surpass|outperform|beat|exceed|ahead of|improving on"
_BEFORE_RIVAL = re.compile(
    r"(?i)(?:than|over|surpass\w*|outperform\w*|beat\w*|(?:based|built) on|from|using|with|unlike) (?:the )?$"
)
_UNNAMED_MODEL = re.compile(
    rf"(?i)\b(?:(?:baseline|original|unquantized|previous|teacher|next[ -]best) (?:model|version)s?|humans?|experts)"
    rf" {_VERB}(?: [a-z]+){{0,4}} $"
)
_OWNS = re.compile(r"(?:'s|’s)? \(?|(?: \([^()]*\))? at ")
_LIST_GAP = re.compile(r"\s*(?:,\s*(?:and\s+)?|and\s+|/\s*)")
_SIZES = re.compile(
    r"\b(?:((?:pre|post)-trained|base|instruct|chat) )?(\d[\d.]*[BM](?:(?:, | and |, and )\d[\d.]*[BM])+)"
)
_METRIC = re.compile(rf"(?i)\b(?:(?:micro|macro) average|(?!score|correct|resolved|strict){METRIC})\b")
_MAX_NUMBERS = 40


@dataclass(frozen=True, slots=True)
class _Figure:
    start: int
    end: int
    printed: str
    error: float | None


def read_prose(outline: Outline, benchmarks: Benchmarks, models: CardModels) -> Iterator[RawScore]:
    for index, block in outline.paragraphs():
        if not re.search(r"\d", block.text) or (outline.paged and outline.sections[index].is_off_topic):
            continue
        headings = outline.headings(index)
        topic = benchmarks.mentions(headings[0]) if headings else []
        reader = _ParagraphReader(block, index, benchmarks, models, topic[0].name if len(topic) == 1 else "")
        reader.model = next((name for name in map(name_in_title, headings) if model_likeness(name) == 1), "")
        for sentence in split_sentences(block.text):
            for clause in sentence.split("; ") if len(sentence) < 2000 else ():
                yield from reader.read(clause, sentence)


class _ParagraphReader:
    """Reads one paragraph's clauses in order, and carries the last model and benchmark over to the next."""

    def __init__(self, block: Paragraph, index: int, benchmarks: Benchmarks, models: CardModels, topic: str) -> None:
        self._block, self._index, self._benchmarks, self._models, self._topic = block, index, benchmarks, models, topic
        self.model = ""

    def read(self, text: str, sentence: str) -> Iterator[RawScore]:
        named = self._benchmarks.mentions(text)
        if len({name_key(each.name) for each in named}) == 1 and named[0].start < 25:
            self._topic = named[0].name
        if not _NUMBER.search(text):
            sure = (each for each in self._model_mentions(text, named) if model_likeness(each.name) == 1)
            opening = (each.name for each in sure if re.fullmatch(r"(?:[^,]*, )?", text[: each.start]))
            self.model = next(opening, self.model)
            return
        named = named or self._unknown_benchmarks(text)
        models = self._model_mentions(text, named)
        figures = _figures(text, [*named, *models], bool(_SAYS_SCORE.search(sentence)))
        latest = model = ""
        for figure_list in _figure_lists(text, figures):
            pairs = list(self._pair(text, figure_list, named, models, sentence))
            owner = _owner(text, figure_list[0], models) if len(figure_list) == 1 else None
            if not pairs and latest and owner:
                pairs = [(figure_list[0], latest, owner.name)]
            elif not pairs and latest and len(figure_list) == 1 and _is_other_setting(text, figure_list[0]):
                pairs = [(figure_list[0], latest, model)]
            for figure, latest, model in pairs:
                raw = self._raw_score(text, sentence, figure, latest, model)
                is_rival = bool(owner and _is_compared(text, owner))
                own, raw.excluded_facets = _split_facets(text, figure, figures, shared=not is_rival)
                add_facets(raw.facets, own if len(figures) > 1 else {})
                yield raw
        self.model = models[0].name if models else self.model

    def _unknown_benchmarks(self, text: str) -> list[Mention]:
        """Return each proper name after "scores 84.0 on", which is taken for a benchmark."""
        leads = re.finditer(rf"{_VERB} (?:\w+ ){{0,3}}\d+(?:\.\d+%?|%)[*†]? (?:[\w@]+ )?on (?:the )?", text)
        names = (PROPER_NAME.match(text, lead.end()) for lead in leads)
        return [Mention(*name.span(), name[0]) for name in names if name and model_likeness(name[0]) < 1]

    def _model_mentions(self, text: str, named: list[Mention]) -> list[Mention]:
        known = {name_key(name) for name in (*self._models.names, self._models.subject)}
        found = []
        for name in PROPER_NAME.finditer(text):
            written = re.sub(r"^(?:The|Our|On|In|For|With|And|While|Both|Today|Notably|Model) ", "", name[0])
            start = name.end() - len(written)
            if overlap := next((each for each in named if start < each.end and each.start < name.end()), None):
                written = text[start : max(start, overlap.start)].strip()
            is_pronoun = re.fullmatch(r"It|We|This|They|That|[A-Z]", written)
            acts = not is_pronoun and re.match(rf" {_VERB} ", text[start + len(written) :])
            is_model = name_key(written) in known or model_likeness(written) >= 0.6 or acts
            if written and is_model and not re.fullmatch(METRIC, written, re.I):
                found.append(Mention(start, start + len(written), written))
        return found

    def _pair(
        self, text: str, figure_list: list[_Figure], named: list[Mention], models: list[Mention], sentence: str
    ) -> Iterator[tuple[_Figure, str, str]]:
        """Yield each figure of a list with its benchmark and model."""
        before = [each for each in models if each.end <= figure_list[0].start and not _is_compared(text, each)]
        model = before[-1].name if before else self.model or self._models.subject
        if len(figure_list) > 1 and len(named) == len(figure_list):
            yield from ((figure, each.name, model) for figure, each in zip(figure_list, named, strict=True))
        elif not (benchmark := self._benchmark(text, figure_list, named, sentence)):
            return
        elif owner := _owner(text, figure_list[0], models):
            yield from ((figure, benchmark, owner.name) for figure in figure_list)
        elif len(figure_list) > 1:
            names = [each.name for each in models]
            if sizes := _SIZES.search(text):
                names = [f"{sizes[1] or ''} {size}".strip() for size in re.findall(r"[\d.]+[BM]", sizes[2])]
            if len(names) == len(figure_list):
                yield from ((figure, benchmark, name) for figure, name in zip(figure_list, names, strict=True))
        elif model and not _UNNAMED_MODEL.search(text[: figure_list[0].start]):
            yield figure_list[0], benchmark, model

    def _benchmark(self, text: str, figure_list: list[_Figure], named: list[Mention], sentence: str) -> str:
        start, end = figure_list[0].start, figure_list[-1].end
        before = [each for each in named if each.end <= start]
        after = [each for each in named if each.start >= end]
        is_on_next = after and text[end : after[0].start] == " on "
        if before and not is_on_next and _AFTER_BENCHMARK.fullmatch(text, before[-1].end, start):
            return before[-1].name
        if after and (_THEN_BENCHMARK.fullmatch(text, end, after[0].start) or text[end : after[0].start] == " "):
            return after[0].name
        stated = re.search(
            rf"(?i)\b(?:{_VERB}|{METRIC} (?:of|is|was))(?: [\w@-]+){{0,3}} $|\b(?:lead|stand|sit|come)s? (?:in )?at $"
            rf"|\b{METRIC} [\w ]{{0,30}}\bfrom [\d.]+%?[\w -]{{0,30}} to $",
            text[max(0, start - 90) : start],
        )
        if not stated and "." in figure_list[0].printed:
            stated = re.match(rf"(?i) (?:\w+ )?{METRIC}\b", text[end:])
        if not stated and not (len(figure_list) > 1 and _SAYS_SCORE.search(sentence)):
            return ""
        if re.match(r" (?:\w+ )?on (?!average)", text[end:]):
            return ""
        return named[0].name if len({name_key(each.name) for each in named}) == 1 else "" if named else self._topic

    def _raw_score(self, text: str, sentence: str, figure: _Figure, benchmark: str, model: str) -> RawScore:
        metrics = sorted(_METRIC.finditer(text), key=lambda found: abs(found.start() - figure.end))
        metrics = metrics or list(_METRIC.finditer(sentence))
        value = to_number(figure.printed)
        raw = RawScore(model, benchmark, figure.printed, value, self._index, self._block.place, "prose")
        raw.metric, raw.error = metrics[0][0] if metrics else None, figure.error
        if bracket := re.match(r"[*†‡]* ?\(([^()]*)\)", text[figure.end :]):
            raw.facets = dict(read_label(bracket[1]).facets)
        raw.cell_markers = split_markers(text[figure.end : figure.end + 4].split(" ")[0])[1]
        raw.markers = split_markers(text)[1] if len(_NUMBER.findall(text)) < 3 else ()
        return raw


def _owner(text: str, figure: _Figure, models: list[Mention]) -> Mention | None:
    """Return the model that stands right beside a figure, as in "Rival's 71.2" or "71.2 for Rival"."""
    after = (each for each in models if re.fullmatch(r" (?:for|by) (?:the )?", text[figure.end : each.start]))
    before = (each for each in models if _OWNS.fullmatch(text[each.end : figure.start]))
    return next(chain(after, before), None)


def _is_other_setting(text: str, figure: _Figure) -> bool:
    """Return whether the figure is like the second in "scores 92.8% without tools, and 100% with them"."""
    follows = any(re.fullmatch(r" (?:at |in )?", text[figure.end : each.start]) for each in find_phrases(text))
    return follows and text[: figure.start].endswith(" and ")


def _split_facets(text: str, figure: _Figure, figures: list[_Figure], *, shared: bool) -> tuple[Facets, Facets]:
    """Return the facets that the clause gives to this figure, and to others. With `shared`, the rest are for all."""
    own: Facets = {}
    common: Facets = {}
    foreign: Facets = {}
    own_list = next(each for each in _figure_lists(text, figures) if figure in each)
    for phrase in find_phrases(text):
        before = [each for each in figures if _is_one_clause(text, each.end, phrase.start)]
        after = [each for each in figures if _is_one_clause(text, phrase.end, each.start)]
        holders = before[-1:] or (after[:1] if phrase.start > figures[0].end else [])
        if holders and holders[0] in own_list:
            own |= phrase.facets
        elif shared and not holders:
            common |= phrase.facets
        else:
            foreign |= phrase.facets
    return own, without_facets(foreign, common | own)


def _is_one_clause(text: str, start: int, end: int) -> bool:
    """Return whether `end` comes after `start`, with no end of a clause between them."""
    return start <= end and not re.search(r"[,;)]|\b(?:and|while|but)\b", re.sub(r"\([^()]*\)?", "", text[start:end]))


def _is_compared(text: str, model: Mention) -> bool:
    if re.match(rf":? {_VERB}", text[model.end :]):
        return False
    if re.search(rf"(?i)\b(?:{_BEATS})(?:[^.;]|\.\d){{0,80}}$", text[: model.start]):
        return True
    return bool(_BEFORE_RIVAL.search(text[max(0, model.start - 24) : model.start]))


def _figures(text: str, names: list[Mention], says_score: bool) -> list[_Figure]:
    taken = [(each.start, each.end) for each in names] + [(each.start, each.end) for each in find_phrases(text)]
    found = []
    for number in _NUMBER.finditer(text):
        start = number.start()
        is_whole = "." not in number[1] and not number[2]
        is_listed = bool(names) and bool(re.fullmatch(r"[^:=]{2,40}[:=] ?\d{1,3}", text)) and names[0].start == 0
        before = text[max(0, start - 20) : start]
        is_introduced = says_score and re.search(rf"(?i)(?:{_VERB}|(?:score|rating|elo) of) $", before)
        if is_whole and not is_listed and not is_introduced:
            continue
        figure = _Figure(start, number.end(), number[1], float(number[3]) if number[3] else None)
        is_taken = any(left <= start < right for left, right in taken)
        if not is_taken and (start or number[2] or says_score) and not _is_other_quantity(text, figure, names):
            found.append(figure)
    return found[:_MAX_NUMBERS]


def _is_other_quantity(text: str, figure: _Figure, names: list[Mention]) -> bool:
    """Return whether it is a gain, share or count. "Solves 64% of the problems" and "vs 33.2% for X" are scores."""
    before = text[max(0, figure.start - 24) : figure.start]
    if _SOLVES.search(before) and text.startswith("% of ", figure.end - 1):
        return False
    is_rivals = re.search(r"(?:compared (?:to|with)|vs\.?|versus) $", before) and _owner(text, figure, names)
    return bool(_NOT_AFTER.match(text, figure.end) or (_NOT_BEFORE.search(before) and not is_rivals))


def _figure_lists(text: str, figures: list[_Figure]) -> list[list[_Figure]]:
    """Group the figures that are listed together, as in "65.6, 79.0 and 85.4"."""
    lists: list[list[_Figure]] = []
    for figure in figures:
        if lists and _LIST_GAP.fullmatch(text, lists[-1][-1].end, figure.start):
            lists[-1].append(figure)
        else:
            lists.append([figure])
    return lists
