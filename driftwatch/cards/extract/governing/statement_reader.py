"""Reading a paragraph into statements."""

import functools
import re
from dataclasses import replace

from driftwatch.cards import sentences as kinds
from driftwatch.cards.extract.card_models import CardModels, variant_of
from driftwatch.cards.extract.footnote_marks import named_marker
from driftwatch.cards.extract.governing.links import method_links
from driftwatch.cards.extract.governing.scopes import (
    CONDITION,
    FURTHER_SCORE,
    KIND_OF_TASK,
    SUBJECT,
    UNSPECIFIED_SUBSET,
    VARIANT,
    party_in,
    variant_in,
)
from driftwatch.cards.extract.governing.sentence_parts import (
    REST,
    bracketed_settings,
    echoed_count,
    expand_ellipsis,
    read_respectively,
    restated_value,
    split_clauses,
    split_condition,
    split_exception,
)
from driftwatch.cards.extract.governing.statements import Statement
from driftwatch.cards.extract.governing.weights import Weight, reports_scores, weigh
from driftwatch.cards.extract.table_mentions import tables_in
from driftwatch.cards.facets import Facets, find_phrases, read_facets, says_averaged
from driftwatch.cards.names import Benchmarks, domains_in, name_key
from driftwatch.documents.document import Link

_NEW_TOPIC = re.compile(
    r"(?i)(?:for|in|on) (?!each (?:q|prob|task|item|sample)|th(?:is|ese|em)|the (?:\d|two)|both (?:b|t|d|of))"
)
_OPENS = re.compile(r"For |[\w .-]{3,30} (?:results|scores|models):")
_ALSO_FEATURES = {"tools", "cot", "reasoning_effort", "scaffold", "test_set", "system_prompt"}
_LONGEST_SENTENCE = 3000


class StatementReader:
    def __init__(self, benchmarks: Benchmarks, models: CardModels, scores: set[float]) -> None:
        self._benchmarks, self._models, self._scores = benchmarks, models, scores

    def named_in(self, text: str) -> frozenset[str]:
        return frozenset(self._benchmarks.identity(each.name) for each in self._benchmarks.mentions(text))

    def read(
        self, text: str, block: int, links: tuple[Link, ...] = (), topic: frozenset[str] = frozenset()
    ) -> list[Statement]:
        """The statements of a paragraph. `topic` is the benchmarks that its heading names."""
        found: list[Statement] = []
        if links and not re.search(
            r"\w", functools.reduce(lambda rest, link: rest.replace(link.text, "", 1), links, text)
        ):
            # Nothing but links is navigation.
            return (
                [Statement(text, block, Weight.NEVER, links=method_links(text, links))]
                if not read_facets(text)
                else self.read(text, block)
            )
        carried, variant, lead, listed = topic, None, None, topic
        for sentence in kinds.split_sentences(text):
            named = self.named_in(sentence[:_LONGEST_SENTENCE])
            is_rest = not named and bool(REST.match(re.sub(r"^(?:For|On) ", "", sentence)))
            if kinds.UNIVERSAL.search(sentence) or _NEW_TOPIC.match(sentence) or is_rest:
                carried = topic
            variant = variant_in(sentence) or (None if VARIANT.search(sentence) and "and" in sentence else variant)
            tables, further = tables_in(sentence), bool(FURTHER_SCORE.search(sentence))
            for statement in self._read_sentence(sentence, block, method_links(sentence, links)):
                statement = replace(statement, tables=tables, further=further) if tables or further else statement
                statement = replace(statement, excepted=listed) if is_rest and not topic else statement
                scope = statement.benchmarks or (frozenset() if statement.excepted else carried)
                if statement.excepted and statement.excepted < listed:
                    scope = listed  # "The others" are those of the list just given.
                if topic and not sentence.startswith("For") and not statement.values and scope.isdisjoint(topic):
                    scope = topic
                found.append(
                    _continued(replace(statement, benchmarks=scope, variant=statement.variant or variant), lead)
                )
            if found and (found[-1].universal or found[-1].models or found[-1].party or named):
                lead = replace(found[-1], text=sentence)
            listed = named
            carried = (
                named if len(named) < 4 and not split_exception(sentence, self._benchmarks)[1] else topic
            ) or carried
        return found

    def _read_sentence(self, sentence: str, block: int, links: tuple[str, ...]) -> list[Statement]:
        if len(sentence) > _LONGEST_SENTENCE:
            return [Statement(sentence, block, Weight.METHOD if kinds.METHOD.search(sentence) else Weight.PLAIN)]
        whole = self._statement(sentence, sentence, block, links)
        if whole.weight is Weight.NEVER:
            return [whole]
        if listed := read_respectively(sentence, self._benchmarks):
            return [
                replace(whole, weight=Weight.FACET, facets=facets, benchmarks=self.named_in(name))
                for name, facets in listed
            ]
        given, rest = split_condition(sentence, self._benchmarks)
        parts = self._read_parts(rest, self._statement(sentence, rest, block, links)) if given else []
        if any(each.facets or each.weight >= Weight.METHOD for each in parts):
            return [replace(each, text=each.text if each.text in sentence else sentence, given=given) for each in parts]
        return self._read_parts(sentence, whole)

    def _read_parts(self, sentence: str, whole: Statement) -> list[Statement]:
        block, links = whole.block, whole.links
        own, rest = bracketed_settings(sentence, self._benchmarks)
        found = [self._part(whole, text, settings) for text, settings in own]
        rule, exception = split_exception(rest, self._benchmarks)
        if exception and self.named_in(exception):
            stated = self._part(whole, exception, exception)
            if not stated.facets and (facets := restated_value(exception, read_facets(rule))):
                stated = replace(stated, facets=facets, weight=Weight.FACET)
            found += [stated] if stated.facets or re.search(r"\b(?:which|where)\b", exception) else []
            text = rule if stated.facets and rule in sentence else sentence
            return [*found, replace(self._statement(text, rule, block, links), excepted=stated.benchmarks)]
        clauses = split_clauses(spelled := expand_ellipsis(rule), self._subject_at)
        if len(clauses) > 1:
            parts = [self._part(whole, clause, clause) for clause in clauses]
            if self._subject_at(clauses[0]) is None:
                parts[0] = self._statement(clauses[0], clauses[0], block, links)
            for at, part in enumerate(parts):
                parts[at] = self._completed(part, parts[at - 1].facets if at else {}, sentence)
            return found + [each if spelled == rule else replace(each, text=sentence) for each in parts]
        if not own:
            return [replace(whole, facets={}) if exception and whole.facets else whole]
        remainder = self._statement(sentence, rule, block, links)
        if remainder.facets and len(remainder.benchmarks) > 1:
            return [*found, replace(remainder, benchmarks=frozenset() if remainder.universal else remainder.benchmarks)]
        return (
            [*found, remainder]
            if len(remainder.benchmarks) == 1 and (remainder.facets or remainder.weight >= Weight.METHOD)
            else found
        )

    def _completed(self, part: Statement, before: Facets, sentence: str) -> Statement:
        """With what the clause leaves to the one before it, or to the whole sentence."""
        facets = part.facets or restated_value(part.text, before)
        if facets.keys() <= {"samples"}:
            facets = echoed_count(part.text, before, self._benchmarks) or facets
        if facets.get("samples", 1) != 1 and "aggregation" not in facets and says_averaged(sentence):
            facets = facets if "aggregation" in before else {**facets, "aggregation": "mean"}
        return replace(part, facets=facets, weight=Weight.FACET) if facets else part

    def _part(self, whole: Statement, text: str, settings: str) -> Statement:
        part = self._statement(text, text, whole.block, whole.links)
        if not part.benchmarks and whole.benchmarks and REST.search(text):
            return replace(part, excepted=whole.benchmarks, party=None, universal=True)
        return replace(
            part,
            facets=read_facets(settings) if settings != text else part.facets,
            weight=max(part.weight, min(whole.weight, Weight.METHOD)),
            benchmarks=part.benchmarks or (frozenset() if part.fields else whole.benchmarks),
            models=part.models or (whole.models if part.benchmarks else frozenset()),
            party=part.party or (None if REST.search(whole.text) else whole.party),
            values=part.values or whole.values,
        )

    def _subject_at(self, text: str) -> int | None:
        starts = [each.start for each in self._benchmarks.mentions(text)]
        starts += [each.start for each, _ in self._models.mentions(text)]
        starts += [each.start() for each in VARIANT.finditer(text) if variant_of(each[0])]
        starts += [each.start() for each in re.finditer(r"\bfor (?:(?:pre|post)-trained|[Pp]ass@\d)", text)]
        starts += [each.start() for each in REST.finditer(text)]
        starts += [each.start(1) for each in KIND_OF_TASK.finditer(text) if domains_in(each[1])]
        return min(starts, default=None)

    def _statement(self, text: str, read: str, block: int, links: tuple[str, ...]) -> Statement:
        """`read` is the part of the text that decides its scope and facets."""
        facets = read_facets(read)
        values = self._quoted(read)
        if UNSPECIFIED_SUBSET.search(read):
            facets = {}
        if facets.keys() <= _ALSO_FEATURES and not values and not reports_scores(read) and not named_marker(read):
            facets = {}
        weight = weigh(read, bool(facets) or (len(find_phrases(read)) > 1 and reports_scores(read)), bool(values))
        if weight is Weight.NEVER:
            return Statement(text, block, weight, benchmarks=self.named_in(read) if links else frozenset(), links=links)
        mode = None
        if (
            CONDITION.search(read)
            and (len(facets) > 1 or read.startswith("For"))
            and not re.search(r"\bwith\b.*\bmode", read[:40])
        ):
            mode = str(facets.pop("reasoning_effort", "")) or None
        models = frozenset(name for _, names in self._models.mentions(read) for name in names)
        universal = bool(kinds.UNIVERSAL.search(read))
        benchmarks = self.named_in(read) or (frozenset() if models else self._unknown_subject(read))
        if re.search(r"(?i)\b(?:such as|including|e\.g\.)", read) and universal:
            benchmarks = frozenset()
        party = party_in(read)
        models = frozenset() if party in ("all", "rivals") and not re.search(r"(?i)\ball \S*\d", read) else models
        return Statement(
            text, block, weight, facets, benchmarks, frozenset(), models, party, variant_in(read), mode, values,
            named_marker(read), links, universal, domains_in(" ".join(KIND_OF_TASK.findall(read))),
        )  # fmt: skip

    def _unknown_subject(self, text: str) -> frozenset[str]:
        """What is said of a name that no table has, or of a misspelt one, must not be taken to hold for all."""
        name = next(filter(None, found.groups())) if (found := SUBJECT.match(text)) else ""
        is_ours = name_key(name) in name_key(self._models.subject) or variant_of(name) or domains_in(name)
        if len(re.findall("[A-Z]", name)) < 2 or is_ours or re.match(r"(?:All|The|Our|These|Other)\b", name):
            return frozenset()
        return frozenset({self._benchmarks.closest(name)})

    def _quoted(self, text: str) -> frozenset[float]:
        phrases = find_phrases(text)
        return frozenset(
            float(found[0])
            for found in re.finditer(r"(?<![\w.-])(?:\d{2,4}\.\d+(?![\w.]\w|% of)|\d\d(?=%(?! of)))", text)
            if float(found[0]) in self._scores and not any(each.start <= found.start() < each.end for each in phrases)
        )


def _continued(statement: Statement, lead: Statement | None) -> Statement:
    """A sentence that names nobody goes on about whoever the one before it was about."""
    if lead is None or statement.models or statement.party or statement.universal or statement.values:
        return statement
    opens = bool(_OPENS.match(lead.text)) and not statement.benchmarks
    return replace(
        statement,
        models=lead.models if opens else frozenset(),
        party=lead.party if opens or lead.party == "own" else None,
        universal=lead.universal
        and not statement.benchmarks
        and bool(re.search(r"(?i)\bwe (?:use|set)", statement.text)),
    )
