"""One card being read: its scores first, then the text that governs them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from driftwatch.base.decoding import decode_text
from driftwatch.base.errors import InputError
from driftwatch.base.text import count
from driftwatch.cards.claim import Card, Claim, StatedMethod
from driftwatch.cards.document_hints import BENCHMARK_HINTS, read_card_document
from driftwatch.cards.extract import hub_results
from driftwatch.cards.extract.card_models import CardModels, find_subject, name_in_title
from driftwatch.cards.extract.footnote_marks import split_markers
from driftwatch.cards.extract.governing.distant_statements import DistantStatements
from driftwatch.cards.extract.governing.links import absolute_link
from driftwatch.cards.extract.governing.method_finder import MethodFinder, StatementIndex
from driftwatch.cards.extract.legibility import language_of, require_card
from driftwatch.cards.extract.outline import Outline
from driftwatch.cards.extract.prose_scores import read_prose
from driftwatch.cards.extract.raw_score import RawScore
from driftwatch.cards.extract.tables.table_scores import TableContext, read_table
from driftwatch.cards.extract.tables.vocabulary import ABOUT_OTHER_NUMBERS, ABOUT_RESULTS
from driftwatch.cards.facets import read_facets
from driftwatch.cards.names import Benchmarks, model_likeness, name_key, name_words
from driftwatch.cards.sentences import CAPTION_NUMBER
from driftwatch.cards.successors import versioned_names
from driftwatch.documents.document import Document, Heading, Paragraph, Table
from driftwatch.documents.reader_input import ReaderInput
from driftwatch.documents.size_limits import too_large
from driftwatch.documents.source_file import SourceFile

_MAX_CLAIMS = 50_000
_CHART = re.compile(r"(?i)bench|eval|result|perf|score|compar|leaderboard|radar|table|instruct|chart")


class CardExtraction:
    def __init__(self, served: SourceFile, extra: Mapping[str, Sequence[str]]) -> None:
        self._served = served
        self._document = document = read_card_document(served)
        self._outline = outline = Outline(document)
        self._warnings, self._complete = list(document.warnings), document.complete
        self._language = language_of(document)
        self._numbers = {index: number for number, (index, _) in enumerate(outline.tables(), 1)}
        repository = re.match(r"hf:[^/]+/([^@/]+)", served.source)
        self._subject = subject = find_subject(outline, document.title, repository[1] if repository else "")
        known = Benchmarks(extra)
        drafts = [
            each
            for at, table in outline.tables()
            for each in read_table(table, at, self._around(at, table, known), known)
        ]
        if len(drafts) > _MAX_CLAIMS:
            raise too_large(served.source, f"has over {_MAX_CLAIMS:,} scores")
        self._benchmarks = Benchmarks(extra, {draft.benchmark for draft in drafts if _is_a_name(draft.benchmark)})
        prose = " ".join(block.text for _, block in outline.paragraphs())
        stated = list(
            read_prose(outline, self._benchmarks, CardModels((each.model for each in drafts), subject, prose))
        )
        self._benchmarks = Benchmarks(extra, {each.benchmark for each in drafts + stated if _is_a_name(each.benchmark)})
        self._drafts = drafts + stated + self._metadata(repository[1] if repository else subject)
        if not self._drafts:
            require_card(document, served.source)
        models = CardModels((each.model for each in drafts + stated), subject, prose)
        self._governor = MethodFinder(outline, self._drafts, self._benchmarks, models)

    def card(self, linked: Sequence[SourceFile]) -> Card:
        claims = [self._claim(draft, []) for draft in self._drafts]
        links = Counter(link for claim in claims for link in claim.links)
        if linked:
            shelves = [({each.source, each.location}, self._shelf(each)) for each in linked]
            claims = [
                self._claim(
                    draft, [shelf for names, shelf in shelves if names & {*claim.links} or not names & links.keys()]
                )
                for draft, claim in zip(self._drafts, claims, strict=True)
            ]
        texts = list(_texts(self._outline))
        has_tables = any(draft.origin == "table" for draft in self._drafts)
        pictures = [] if has_tables else self._picture_warning()
        return Card(
            title=self._document.title or self._subject,
            claims=tuple(claims),
            warnings=(*self._warnings, *pictures),
            complete=self._complete and not (self._document.scripted and not claims),
            needs_browser=self._document.scripted and not has_tables,
            methods=() if has_tables else tuple(self._methods()),
            mentions=versioned_names([self._document.title, *texts, *(draft.model for draft in self._drafts)]),
            links=tuple(link for link, _ in links.most_common()),
            language=self._language,
            unread=self._unread(),
            pictured=bool(pictures),
            vocabulary=()
            if claims
            else tuple(sorted({*name_words(" ".join([self._document.title, *texts])[:20_000])})),
        )

    def _around(self, index: int, table: Table, benchmarks: Benchmarks) -> TableContext:
        headings = [split_markers(text)[0] for text in self._outline.headings(index)]
        caption, introduction = CAPTION_NUMBER.sub("", table.caption), self._outline.introduction(index)
        named = (
            {each.name for each in benchmarks.mentions(text)}
            for text in (caption, *headings[:1], introduction, *headings[1:3], *self._outline.earlier(index))
        )
        benchmark = next((names.pop() for names in named if len(names) == 1), "")
        titles = [name for text in (caption, *headings) if model_likeness(name := name_in_title(text)) == 1]
        model = next((name for name in titles if not benchmarks.mentions(name)), self._subject)
        about = bool(benchmark or ABOUT_RESULTS.search(" ".join((caption, *headings[:3], introduction[-200:]))))
        topic = re.split(r"[.:(]\s| \(", caption)[0] or next(iter(headings), "")
        topic = re.sub(
            r"(?i)^[\d.]+\s+|^(?:results?|scores?|performance) on (?:the )?|\s+(?:results?|scores?)$", "", topic
        )
        topic = topic if len(topic) < 60 else ""
        lead = introduction[-200:] if introduction.endswith((":", "：")) else ""
        is_other = bool(ABOUT_OTHER_NUMBERS.search(caption[:120] or " ".join((lead, *headings[:1]))))
        return TableContext(model, benchmark, topic, about, topic if caption and len(topic) < 28 else "", is_other)

    def _metadata(self, model: str) -> list[RawScore]:
        drafts: list[RawScore] = []
        files = list(self._served.extras)
        if self._document.format == "markdown" and hub_results.is_eval_results(
            ReaderInput(self._served, BENCHMARK_HINTS).text[:4000]
        ):
            files.append((self._served.source, self._served.body))
        for name, body in [("", b""), *files]:
            try:
                if name:
                    drafts += hub_results.read_eval_results(decode_text(body, name), name, model)
                else:
                    drafts += hub_results.read_model_index(self._document.front_matter, model)
            except InputError as error:
                self._warnings.append(f"Its structured results were not read: {error.where}: {error.problem}.")
                self._complete = False
        return drafts

    def _claim(self, draft: RawScore, linked: list[StatementIndex]) -> Claim:
        governed = self._governor.govern(draft, linked)
        block = None if draft.origin == "metadata" else self._outline.blocks[draft.block]
        headings = [] if block is None else self._outline.headings(draft.block)
        table = block if isinstance(block, Table) else None
        links = (absolute_link(url, self._served.location) for url in dict.fromkeys(governed.links))
        return Claim(
            model=draft.model,
            benchmark=draft.benchmark,
            printed=draft.printed,
            value=draft.value,
            metric=draft.metric,
            methodology=governed.facets,
            notes=tuple(dict.fromkeys(governed.notes)),
            page=draft.place.page,
            line=draft.place.line,
            box=draft.place.box,
            table=self._numbers.get(draft.block),
            section=(table.caption if table else "") or next(iter(headings), None),
            ocr=bool(table and table.ocr),
            links=tuple(dict.fromkeys(filter(None, links))),
            label=draft.label,
            error=draft.error,
            origin=draft.origin,
            heading=draft.heading,
            language=self._language,
        )

    def _shelf(self, served: SourceFile) -> StatementIndex:
        document: Document = read_card_document(served)
        require_card(document, served.source)
        reach = DistantStatements(Outline(document), self._governor.reader, self._benchmarks, {})
        return StatementIndex(reach.far(linked=True))

    def _methods(self) -> Iterator[StatedMethod]:
        """For a document that describes evaluations and prints no table of their scores."""
        names: dict[str, str] = {}
        for text in _texts(self._outline):
            for mention in self._benchmarks.mentions(text):
                names.setdefault(self._benchmarks.identity(mention.name), mention.name)
        title = " ".join(each.text for each in self._outline.blocks[:3] if isinstance(each, Heading))
        statements = self._governor.reach.far(linked=bool(ABOUT_RESULTS.search(title) or "method" in title.lower()))
        described = {name for _, each in statements for name in each.benchmarks}
        shelf = StatementIndex((None, each) for _, each in statements if each.weight)
        for identity, name in names.items():
            if identity in described and (
                notes := tuple(dict.fromkeys(each.text for each in shelf.find({identity}, [])))
            ):
                yield StatedMethod(benchmark=name, methodology=read_facets(" ".join(notes)), notes=notes)

    def _picture_warning(self) -> list[str]:
        charts = [
            each
            for each in self._document.pictures
            if _CHART.search(f"{each.text} {each.url}") and "shields" not in each.url
        ]
        if not charts:
            return []
        return [
            f"No table of scores was found, but {count(len(charts), 'picture')} may hold some, such as {charts[0].url}."
        ]

    def _unread(self) -> tuple[str, ...]:
        read = {draft.block for draft in self._drafts}
        texts = [
            text
            for index, block in enumerate(self._outline.blocks)
            if index not in read and not isinstance(block, Heading)
            for text in ([block.text] if isinstance(block, Paragraph) else [c.text for row in block.rows for c in row])
        ]
        texts = [text for text in texts if not re.search(r"(?i)withdr|retract|removed|no longer|previously", text)]
        return tuple(
            sorted({number for text in texts for number in re.findall(r"(?<![\w.-])\d+\.\d+(?![\w]|\.\d)", text)})
        )


def _texts(outline: Outline) -> Iterator[str]:
    for block in outline.blocks:
        if isinstance(block, Table):
            yield from (cell.text for row in block.rows for cell in row if re.search("[A-Za-z]", cell.text))
        else:
            yield block.text


def _is_a_name(benchmark: str) -> bool:
    """Columns such as `Average` or `Code` are no names to look for in prose."""
    common = (
        r"(?i)(?:avg|average|overall|total|mean|all|others?|scores?|results?|math|code|coding"
        r"|reasoning|english|chinese|general|evaluation|benchmarks?|accuracy|performance)"
    )
    return not re.fullmatch(common, name_key(benchmark))
