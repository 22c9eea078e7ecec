"""The `ifeval` scorer: the reply follows instructions that a program can verify (Zhou et al., arXiv 2311.07911)."""

import functools
import json
import re
import threading
from collections.abc import Callable
from typing import Any

from driftwatch.base.text import suggest
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.scorers import Grade, TextScorer
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.digest import normalize_json
from driftwatch.spec.scoring import IFEvalScoring

_WORD = re.compile(r"\w+")
_ABBREVIATION = re.compile(r"\b(?:Mrs?|Ms|Dr|Prof|St|Jr|Sr|vs|e\.g|i\.e|[A-Z](?:\.[A-Z]){0,8})\.(?= )")
_SENTENCE_END = re.compile(r"(?<![.!?])[.!?]++[\"'”’)\]*]*+(?:\s+|$)")
_detecting = threading.Lock()


def _compare(number: int, relation: str, bound: int) -> bool:
    return {"less than": number < bound, "at least": number >= bound}[relation]


@functools.cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # type: ignore[import-untyped, unused-ignore]

    return LanguageIdentifier.from_model_file(MODEL_FILE)


def _is_in_language(text: str, language: str) -> bool:
    """Detect the text's language. A text without letters passes, as it does in IFEval's own code."""
    with _detecting:
        return not any(map(str.isalpha, text)) or _detector().classify(text.lower())[0] == language


def _sentences(text: str) -> int:
    pieces = _SENTENCE_END.split(_ABBREVIATION.sub("abbreviation", text))
    return sum(bool(piece.strip()) for piece in pieces)


def _pieces(text: str, divider: str) -> list[str] | None:
    """Split the text at dividers. Return None if two dividers have nothing between them."""
    pieces = [piece.strip() for piece in text.split(divider)]
    return list(filter(None, pieces)) if all(pieces[1:-1]) else None


def _two_responses(text: str) -> bool:
    pieces = _pieces(text, "******") or []
    return len(pieces) == len(set(pieces)) == 2


def _paragraph_starts(text: str, num_paragraphs: int, nth_paragraph: int, first_word: str) -> bool:
    paragraphs = text.split("\n\n")
    filled = sum(bool(paragraph.strip()) for paragraph in paragraphs)
    if filled != num_paragraphs or not 0 < nth_paragraph <= num_paragraphs:
        return False
    word = "".join(paragraphs[nth_paragraph - 1].split()[:1]).lstrip("'\"")
    return re.split(r"[.,?!'\"]", word)[0].lower() == first_word.lower()


def _has_postscript(text: str, postscript_marker: str) -> bool:
    return bool(re.search(re.escape(postscript_marker.lower()).replace(r"\.", r"\.\s?"), text.lower()))


def _is_json(text: str) -> bool:
    try:
        json.loads(re.sub(r"\A```(?:json|Json|JSON)?|```\Z", "", text.strip()))
    except (ValueError, RecursionError):
        return False
    return True


def _highlights(text: str) -> int:
    spans = re.findall(r"\*([^\n*]*)\*", text) + re.findall(r"\*\*([^\n*]*)\*\*", text)
    return sum(bool(span.strip()) for span in spans)


def _bullets(text: str) -> int:
    return sum(bool(re.match(r"\*(?!\*)|-", line.lstrip())) for line in text.split("\n"))


def _has_title(text: str) -> bool:
    titles = (line.partition("<<")[2].rpartition(">>")[0] for line in text.split("\n"))
    return any(title.strip("<> \t") for title in titles)


def _placeholders(text: str) -> int:
    return sum("[" in piece for line in text.split("\n") for piece in line.split("]")[:-1])


def _capital_words(text: str) -> int:
    return sum(word.isupper() for word in re.findall(r"\w+(?:[-.]\w+)*", text))


def _has_word(text: str, word: str) -> bool:
    return bool(re.search(rf"\b{re.escape(word)}\b", text, re.IGNORECASE))


# IFEval's 25 kinds of instruction. A check's parameters are its `kwargs`.
_CHECKS: dict[str, Callable[..., bool]] = {
    "change_case:capital_word_frequency": lambda text, capital_relation, capital_frequency: _compare(
        _capital_words(text), capital_relation, capital_frequency
    ),
    "change_case:english_capital": lambda text: text.isupper() and _is_in_language(text, "en"),
    "change_case:english_lowercase": lambda text: text.islower() and _is_in_language(text, "en"),
    "combination:repeat_prompt": lambda text, prompt_to_repeat: (
        text.strip().lower().startswith(prompt_to_repeat.strip().lower())
    ),
    "combination:two_responses": _two_responses,
    "detectable_content:number_placeholders": lambda text, num_placeholders: _placeholders(text) >= num_placeholders,
    "detectable_content:postscript": _has_postscript,
    "detectable_format:constrained_response": lambda text: any(
        f"My answer is {answer}." in text for answer in ("yes", "no", "maybe")
    ),
    "detectable_format:json_format": _is_json,
    "detectable_format:multiple_sections": lambda text, section_spliter, num_sections: (
        len(re.findall(rf"{re.escape(section_spliter.strip())}\s?\d+", text)) >= num_sections
    ),
    "detectable_format:number_bullet_lists": lambda text, num_bullets: _bullets(text) == num_bullets,
    "detectable_format:number_highlighted_sections": lambda text, num_highlights: _highlights(text) >= num_highlights,
    "detectable_format:title": _has_title,
    "keywords:existence": lambda text, keywords: all(keyword.lower() in text.lower() for keyword in keywords),
    "keywords:forbidden_words": lambda text, forbidden_words: (
        not any(_has_word(text, word) for word in forbidden_words)
    ),
    "keywords:frequency": lambda text, keyword, relation, frequency: _compare(
        text.lower().count(keyword.strip().lower()), relation, frequency
    ),
    "keywords:letter_frequency": lambda text, letter, let_relation, let_frequency: _compare(
        text.lower().count(letter.lower()), let_relation, let_frequency
    ),
    "language:response_language": _is_in_language,
    "length_constraints:nth_paragraph_first_word": _paragraph_starts,
    "length_constraints:number_paragraphs": lambda text, num_paragraphs: (
        len(_pieces(text, "***") or []) == num_paragraphs
    ),
    "length_constraints:number_sentences": lambda text, relation, num_sentences: _compare(
        _sentences(text), relation, num_sentences
    ),
    "length_constraints:number_words": lambda text, relation, num_words: _compare(
        len(_WORD.findall(text)), relation, num_words
    ),
    "punctuation:no_comma": lambda text: "," not in text,
    "startend:end_checker": lambda text, end_phrase: (
        text.strip().strip('"').lower().endswith(end_phrase.strip().lower())
    ),
    "startend:quotation": lambda text: len(text.strip()) > 1 and text.strip()[0] == text.strip()[-1] == '"',
}


def _instructions(item: Item) -> list[tuple[str, dict[str, Any]]]:
    """Return each instruction with its parameters. Nulls are dropped: copies in table form list every parameter."""
    names, parameters = (item.hidden or {})["instructions"], (item.hidden or {})["parameters"]
    return [
        (name, {key: normalize_json(value) for key, value in given.items() if value is not None})
        for name, given in zip(names, parameters, strict=True)
    ]


def _loosened(text: str) -> list[str]:
    lines = text.split("\n")
    trimmed = [text, *("\n".join(kept).strip() for kept in (lines[1:], lines[:-1], lines[1:-1]))]
    return trimmed + [variant.replace("*", "") for variant in trimmed]


class IFEvalScorer(TextScorer[IFEvalScoring]):
    def required_columns(self) -> RequiredColumns:
        return RequiredColumns(expected=None, hidden={"instructions": "instruction_id_list", "parameters": "kwargs"})

    def check(self, item: Item) -> None:
        try:
            instructions = _instructions(item)
        except (TypeError, ValueError, AttributeError):
            instructions = []
        if not instructions:
            raise ValueError("instruction_id_list and kwargs must be lists of the same length. Correct them.")
        for name, parameters in instructions:
            if str(name) not in _CHECKS:
                raise ValueError(f"the instruction '{name}' is not known. {suggest(str(name), _CHECKS)}")
            try:
                _CHECKS[name]("", **parameters)
            except (TypeError, KeyError, AttributeError):
                raise ValueError(f"its kwargs do not fit '{name}'. Write them as IFEval's own file does.") from None

    def grade_text(self, item: Item, text: str) -> Grade:
        versions = [version for version in (_loosened(text) if self.settings.loose else [text]) if version.strip()]
        instructions = _instructions(item)
        missed = [name for name, given in instructions if not any(_CHECKS[name](each, **given) for each in versions)]
        if not missed:
            return Grade("passed", 1.0, text.strip())
        share = 1 - len(missed) / len(instructions) if self.settings.partial else 0.0
        return Grade("failed", share, text.strip() or None, f"not followed: {', '.join(missed)}")


SCORER = IFEvalScorer
