"""Cuts a paragraph into statements, and finds the scope of each."""

import functools
import re
from dataclasses import replace

from driftwatch.cards import sentences as kinds
from driftwatch.cards.extract.card_models import PROPER_NAME, CardModels, variant_of
from driftwatch.cards.extract.footnote_marks import named_marker
from driftwatch.cards.extract.governing import sentence_parts
from driftwatch.cards.extract.governing.links import method_links
from driftwatch.cards.extract.governing.statements import Statement, Weight, reports_scores, weigh
from driftwatch.cards.extract.outline import tables_in
from driftwatch.cards.facets import AVERAGED, Facets, find_phrases, read_facets
from driftwatch.cards.names import Benchmarks, domains_in, name_key
from driftwatch.documents.document import Link

_NEW_TOPIC = re.compile(
    r"(?i)(?:for|in|on) (?!each (?:q|prob|task|item|sample)|th(?:is|ese|em)|the (?:\d|two)|both (?:b|t|d|of))"
)
_OPENS = re.compile(r"For |[\w .-]{3,30} (?:results|scores|models):")
_ALSO_FEATURES = {"tools", "cot", "reasoning_effort", "scaffold", "test_set", "system_prompt"}
_LONGEST_SENTENCE = 3000
_OWN_MODELS = re.compile(r"(?i)\bour (?:\w+ )?models?\b|我们的模型")
_RIVALS = re.compile(
    r"(?i)\b(?:(?:other|competitor|competing|external|third-party"
    r"|baseline|compared|comparison|non-(?!think|reason)\w+) "
    r"(?:\w+ )?(?:models?|results|scores|numbers|figures)|competitors?|baselines)\b"
)
_EVERY_MODEL = re.compile(
    r"(?i)\b(?:all|each|every|both) (?:the |of the )?(?:\w+ )?models?\b|\bthe models\b|\bincluding\b"
    r"|\bthe same (?:\w+ )?(?:set|pipeline|protocol|prompt|config|harness|condition|framework|way|param|decod|code)"
)
_VARIANT = re.compile(
    r"(?i)(?<![\w-])(?:[\w-]++ and )?[\w-]++(?: tuned)?(?: \(\w+\))? "
    r"(?:language )?(?:(?:models?|setup|versions?|variants?)\b|模型)"
)
_FURTHER_SCORE = re.compile(r"(?i)multiple attempts|higher number|\balso report")
_SUBJECT = re.compile(
    rf"(?:For|On) (?:the )?({PROPER_NAME.pattern}),|({PROPER_NAME.pattern}) (?:scores?|results?) (?:is|are|was|were)\b"
)
_CONDITION = re.compile(
    r"(?i)^\W*(?:for|in|when|with)\b[^,]*\b(?:thinking|reasoning)\b[^,]*,|\b(?:for|in) (?:the )?(?:non-)?thinking mode"
)
_KIND_OF_TASK = re.compile(
    r"(?i)\b(?:for|on|of|in|all|^)\s*((?:[\w-]+,? ){1,4})(?:benchmarks|tasks|evaluations|evals|datasets)\b"
)
_UNSPECIFIED_SUBSET = re.compile(
    r"(?i)\b(?:numbers?|values?|scores?|results?|figures?) in(?:side)? (?:the )?(?:parenthes|brack)"
    r"|^\W*(?:for |on )?(?:benchmarks|datasets|tasks) (?:with|containing|that have) (?:high|few|less|small|limited)"
    r"|\b(?:for|on) (?:some|certain|most|small|smaller) (?:benchmarks|datasets|tasks|eval)"
    r"|(?:-shot|\bcot) (?:benchmarks|tasks) (?:use|follow)\b"
)
"""A sentence about some of the scores, which does not say which."""


class StatementReader:
    def __init__(self, benchmarks: Benchmarks, models: CardModels, scores: set[float]) -> None:
        self.benchmarks, self._models, self._scores = benchmarks, models, scores

    def named_in(self, text: str) -> frozenset[str]:
        """Return the identities of the benchmarks that the text names."""
        return frozenset(self.benchmarks.identity(each.name) for each in self.benchmarks.mentions(text))

    def read(
        self, text: str, block: int, links: tuple[Link, ...] = (), topic: frozenset[str] = frozenset()
    ) -> list[Statement]:
        """Return the statements of a paragraph. `topic` is the benchmarks that its heading names."""
        found: list[Statement] = []
        unlinked = functools.reduce(lambda rest, link: rest.replace(link.text, "", 1), links, text)
        if links and not re.search(r"\w", unlinked):  # Nothing but links is navigation.
            navigation = Statement(text, block, Weight.NEVER, links=method_links(text, links))
            return self.read(text, block) if read_facets(text) else [navigation]
        carried, variant, lead, listed = topic, None, None, topic
        for sentence in kinds.split_sentences(text):
            named = self.named_in(sentence[:_LONGEST_SENTENCE])
            is_rest = not named and bool(sentence_parts.REST.match(re.sub(r"^(?:For|On) ", "", sentence)))
            if kinds.UNIVERSAL.search(sentence) or _NEW_TOPIC.match(sentence) or is_rest:
                carried = topic
            variant = _variant_in(sentence) or (None if _VARIANT.search(sentence) and "and" in sentence else variant)
            tables, further = tables_in(sentence), bool(_FURTHER_SCORE.search(sentence))
            for statement in self._read_sentence(sentence, block, method_links(sentence, links)):
                statement = replace(statement, tables=tables, second_score=further) if tables or further else statement
                statement = replace(statement, excepted=listed) if is_rest and not topic else statement
                scope = statement.benchmarks or (frozenset() if statement.excepted else carried)
                if statement.excepted and statement.excepted < listed:
                    scope = listed  # "The others" are those of the list just given.
                if topic and not sentence.startswith("For") and not statement.values and scope.isdisjoint(topic):
                    scope = topic
                scoped = replace(statement, benchmarks=scope, variant=statement.variant or variant)
                found.append(_continued(scoped, lead))
            if found and (found[-1].universal or found[-1].models or found[-1].party or named):
                lead = replace(found[-1], text=sentence)
            listed = named
            is_carried = len(named) < 4 and not sentence_parts.split_exception(sentence, self.benchmarks)[1]
            carried = (named if is_carried else topic) or carried
        return found

    def _read_sentence(self, sentence: str, block: int, links: tuple[str, ...]) -> list[Statement]:
        if len(sentence) > _LONGEST_SENTENCE:
            return [Statement(sentence, block, Weight.METHOD if kinds.METHOD.search(sentence) else Weight.PLAIN)]
        whole = self._statement(sentence, sentence, block, links)
        if whole.weight is Weight.NEVER:
            return [whole]
        if listed := sentence_parts.read_respectively(sentence, self.benchmarks):
            whole = replace(whole, weight=Weight.FACET)
            return [replace(whole, facets=facets, benchmarks=self.named_in(name)) for name, facets in listed]
        given, rest = sentence_parts.split_condition(sentence, self.benchmarks)
        parts = self._read_parts(rest, self._statement(sentence, rest, block, links)) if given else []
        if any(each.facets or each.weight >= Weight.METHOD for each in parts):
            return [
                replace(each, text=each.text if each.text in sentence else sentence, condition=given) for each in parts
            ]
        return self._read_parts(sentence, whole)

    def _read_parts(self, sentence: str, whole: Statement) -> list[Statement]:
        block, links = whole.block, whole.links
        own, rest = sentence_parts.bracketed_settings(sentence, self.benchmarks)
        found = [self._part(whole, text, settings) for text, settings in own]
        rule, exception = sentence_parts.split_exception(rest, self.benchmarks)
        if exception and self.named_in(exception):
            stated = self._part(whole, exception, exception)
            if not stated.facets and (facets := sentence_parts.restated_value(exception, read_facets(rule))):
                stated = replace(stated, facets=facets, weight=Weight.FACET)
            found += [stated] if stated.facets or re.search(r"\b(?:which|where)\b", exception) else []
            text = rule if stated.facets and rule in sentence else sentence
            return [*found, replace(self._statement(text, rule, block, links), excepted=stated.benchmarks)]
        clauses = sentence_parts.split_clauses(spelled := sentence_parts.expand_ellipsis(rule), self._subject_at)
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
        says_how = remainder.facets or remainder.weight >= Weight.METHOD
        return [*found, remainder] if len(remainder.benchmarks) == 1 and says_how else found

    def _completed(self, part: Statement, before: Facets, sentence: str) -> Statement:
        """Add the facets that the clause leaves to the one before it, or to the whole sentence."""
        facets = part.facets or sentence_parts.restated_value(part.text, before)
        if facets.keys() <= {"samples"}:
            facets = sentence_parts.echoed_count(part.text, before, self.benchmarks) or facets
        if facets.get("samples", 1) != 1 and "aggregation" not in facets and AVERAGED.search(sentence):
            facets = facets if "aggregation" in before else {**facets, "aggregation": "mean"}
        return replace(part, facets=facets, weight=Weight.FACET) if facets else part

    def _part(self, whole: Statement, text: str, settings: str) -> Statement:
        part = self._statement(text, text, whole.block, whole.links)
        if not part.benchmarks and whole.benchmarks and sentence_parts.REST.search(text):
            return replace(part, excepted=whole.benchmarks, party=None, universal=True)
        return replace(
            part,
            facets=read_facets(settings) if settings != text else part.facets,
            weight=max(part.weight, min(whole.weight, Weight.METHOD)),
            benchmarks=part.benchmarks or (frozenset() if part.domains else whole.benchmarks),
            models=part.models or (whole.models if part.benchmarks else frozenset()),
            party=part.party or (None if sentence_parts.REST.search(whole.text) else whole.party),
            values=part.values or whole.values,
        )

    def _subject_at(self, text: str) -> int | None:
        starts = [each.start for each in self.benchmarks.mentions(text)]
        starts += [each.start for each, _ in self._models.mentions(text)]
        starts += [each.start() for each in _VARIANT.finditer(text) if variant_of(each[0])]
        starts += [each.start() for each in re.finditer(r"\bfor (?:(?:pre|post)-trained|[Pp]ass@\d)", text)]
        starts += [each.start() for each in sentence_parts.REST.finditer(text)]
        starts += [each.start(1) for each in _KIND_OF_TASK.finditer(text) if domains_in(each[1])]
        return min(starts, default=None)

    def _statement(self, text: str, part: str, block: int, links: tuple[str, ...]) -> Statement:
        """Make a statement of `text`, with the scope and facets that its `part` gives."""
        facets = read_facets(part)
        values = self._quoted_scores(part)
        is_feature = facets.keys() <= _ALSO_FEATURES and not (values or reports_scores(part) or named_marker(part))
        if is_feature or _UNSPECIFIED_SUBSET.search(part):
            facets = {}
        weight = weigh(part, bool(facets) or (len(find_phrases(part)) > 1 and reports_scores(part)), bool(values))
        if weight is Weight.NEVER:
            return Statement(text, block, weight, benchmarks=self.named_in(part) if links else frozenset(), links=links)
        mode = None
        is_conditional = _CONDITION.search(part) and (len(facets) > 1 or part.startswith("For"))
        if is_conditional and not re.search(r"\bwith\b.*\bmode", part[:40]):
            mode = str(facets.pop("reasoning_effort", "")) or None
        models = frozenset(name for _, names in self._models.mentions(part) for name in names)
        universal = bool(kinds.UNIVERSAL.search(part))
        benchmarks = self.named_in(part) or (frozenset() if models else self._unknown_subject(part))
        if re.search(r"(?i)\b(?:such as|including|e\.g\.)", part) and universal:
            benchmarks = frozenset()
        party = _party_in(part)
        models = frozenset() if party in ("all", "rivals") and not re.search(r"(?i)\ball \S*\d", part) else models
        return Statement(
            text, block, weight, facets, benchmarks, frozenset(), models, party, _variant_in(part), mode, values,
            named_marker(part), links, universal, domains_in(" ".join(_KIND_OF_TASK.findall(part))),
        )  # fmt: skip

    def _unknown_subject(self, text: str) -> frozenset[str]:
        """Return a subject that no table has, or that is misspelt, so that the sentence is not applied to all."""
        name = next(filter(None, found.groups())) if (found := _SUBJECT.match(text)) else ""
        is_ours = name_key(name) in name_key(self._models.subject) or variant_of(name) or domains_in(name)
        if len(re.findall("[A-Z]", name)) < 2 or is_ours or re.match(r"(?:All|The|Our|These|Other)\b", name):
            return frozenset()
        return frozenset({self.benchmarks.closest(name)})

    def _quoted_scores(self, text: str) -> frozenset[float]:
        phrases = find_phrases(text)
        numbers = re.finditer(r"(?<![\w.-])(?:\d{2,4}\.\d+(?![\w.]\w|% of)|\d\d(?=%(?! of)))", text)
        free = (found for found in numbers if not any(each.start <= found.start() < each.end for each in phrases))
        return frozenset(float(found[0]) for found in free) & self._scores


def _continued(statement: Statement, lead: Statement | None) -> Statement:
    """Give a sentence that names no model the models of `lead`, the last sentence that had a subject."""
    if lead is None or statement.models or statement.party or statement.universal or statement.values:
        return statement
    opens = bool(_OPENS.match(lead.text)) and not statement.benchmarks
    is_our_setting = not statement.benchmarks and bool(re.search(r"(?i)\bwe (?:use|set)", statement.text))
    models, party = (lead.models, lead.party) if opens else (frozenset(), "own" if lead.party == "own" else None)
    return replace(statement, models=models, party=party, universal=lead.universal and is_our_setting)


def _variant_in(text: str) -> str | None:
    phrases = [found[0] for found in _VARIANT.finditer(text)] + re.findall(r"\bfor (?:pre|post)-trained", text)
    return variant_of(" ".join(phrases))


def _party_in(text: str) -> str | None:
    own, rivals = _OWN_MODELS.search(text), _RIVALS.search(text)
    if own:
        return "all" if rivals else "own"
    if _EVERY_MODEL.search(text) and not re.search(r"\ball [A-Z]", text) and "model" in text:
        return "all"
    return "rivals" if rivals else None
