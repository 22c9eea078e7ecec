"""Finds a reply's final answer by its marker: a box, `####`, a label, or a sentence such as "the answer is"."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple, TypeVar

T = TypeVar("T")

_MAX_MARKERS = 200
_MAX_ANSWER_LENGTH = 2000
_MAX_SENTENCE_LENGTH = 300

IS = r"(?:is|(?:would|must|should|will|might|could) be|would have been|(?:seems|appears) to be)\b"
_MARKER = re.compile(
    r"(?P<box>\\(?:boxed|fbox) ?(?=\{))|(?P<hashes>(?<!#)####(?!#))|(?P<tag><(?:final_)?answer>)"
    r"|(?:\b(?P<final>final[ _])?(?:answer|(?<=final )result|(?<![^\n])result(?=:)|(?:correct|best"
    r"|right) (?:option|choice))\b|(?P<han>答案))"
    rf"(?:[*\"']{{0,3}} ?(?P<label>[:：=]|(?=\n|- )|(?-i:(?<=Answer |ANSWER )(?=\(?[A-Z]\)?\.?\Z)))"
    rf"|\**(?: (?:to|for|that) [^\n.]{{1,100}}?)? "
    rf"(?P<verb>{IS})|(?(han)[是为]?))",
    re.IGNORECASE,
)
_FILLER = re.compile(r"(?:[\s:：=]|\*++(?=[\s:])|[-–—](?= ))*+")
_SENTENCE_END = re.compile(r"[.!?][*)\"']{0,3}\s|\n")
_CONDITION = re.compile(
    r"\b(?:if|unless|otherwise|had|suppos\w+|without|in that case|were (?:it|the|there))\b", re.IGNORECASE
)
_COUNTERFACTUAL = re.compile(r"\b(?:had|were|instead|otherwise|asked|wanted|meant)\b", re.IGNORECASE)
_OTHER_QUESTION = re.compile(r"\bif\b.{0,40}\b(?:instead|asked|wanted|meant|had to|were)\b", re.IGNORECASE)
_WOULD = re.compile(r"(?:\b(?:would|could|might)|'d)\b", re.IGNORECASE)
_CALLED_WRONG = re.compile(
    r"\b(?:wrong|incorrect|false|mistaken|tempting|naive|trap|distractor|popular|initial|previous|earlier|original"
    r"|(?:second|next)[- ](?:best|closest)|second-?|next|(?<!most )common)(?: but \w+)? ?\Z"
    r"|\b(?:(?:might|may|could|would|often|some|many|people|students|tempt\w+ to|mistake is to|wrongly|mistakenly)"
    r" (?:\w+ )?(?:think|say|guess|assume|believe|argue|conclude|claim|expect)|thought|(?:don't|do not) think)"
    r"(?: that)? (?:the )?\Z",
    re.IGNORECASE,
)
_CONCLUSION = re.compile(r"\b(?:therefore|thus|hence|so|closest|overall|conclusion)\b", re.IGNORECASE)
_CONTRAST = re.compile(r"\b(?:however|correct)\b", re.IGNORECASE)
_CHECK = re.compile(r"\b(?:check|verif)", re.IGNORECASE)
_ASKS = re.compile(r"\n\n[^\n?]++\?")
_CONCLUDES = re.compile(r"(?:So|Therefore|Thus|Hence|A:)\W.*\d|.*= ?\$?\d")
_SECOND_THOUGHT = re.compile(r"\b(?:wait|actually|oops|sorry|mistake|error|correction|re-?(?:consider|check))", re.I)
_RETRACTION = re.compile(
    r"\b(?:I made an? (?:mistake|error)|my mistake|I (?:was wrong|misread|miscalculated|forgot)|correction\**:"
    r"|(?:wait|no|sorry|oops)\W{1,3}that(?:['’]s| is| was) (?:wrong|incorrect|not right)"
    r"|(?:actually|wait|sorry)\W{1,3}(?:no\W{1,3})?(?=it(?:['’]s| is| should be) ))",
    re.IGNORECASE,
)
_NEW_QUESTION = re.compile(
    r"^[ \t#*\[]{0,8}(?:(?:next |new )?(?:question|problem|exercise)(?: ?#?\d{1,4})?|Q\d{0,4}"
    r"|user|human)\*{0,2}[:\]]\**",
    re.IGNORECASE | re.MULTILINE,
)
_BRACE = re.compile(r"\\.|[{}]")


class AnswerMarker(NamedTuple):
    kind: Literal["box", "hashes", "final", "label", "sentence"]
    content: str
    """The content of a box or a tag. For any other marker, the text that follows it."""
    text: str
    """The whole text, in which the marker runs from `start` to `end`."""
    start: int
    end: int


MarkerReader = Callable[[AnswerMarker], T | None]


def final_answer(
    text: str, marked: MarkerReader[T], unmarked: Callable[[str], T | None], question: str = ""
) -> T | None:
    """Return the reply's final answer. `marked` reads the answer at a marker, and `unmarked` reads a text without one.

    A later marker beats an earlier one, but a passing "the answer is" does not beat a box or a label. An answer counts
    for less if it is hypothetical, is called wrong, or answers a question that the model made up.
    """
    text = _without_other_questions(text, question, marked)
    chosen: tuple[AnswerMarker, T] | None = None
    hypothetical, asides = None, []
    for marker in _markers(text):
        if (value := marked(marker)) is None:
            continue
        start, end = _sentence_of(text, marker)
        before, whole = text[start : marker.start], text[start:end]
        is_hypothetical = _CONDITION.search(whole) and (_WOULD.search(whole) or _OTHER_QUESTION.search(before))
        if _CALLED_WRONG.search(before) and marker.kind != "hashes":
            asides.append((start, end))
        elif is_hypothetical and (marker.kind == "sentence" or _CONDITION.search(before) or _WOULD.search(before)):
            hypothetical = value
            asides += [(start, end)] if _COUNTERFACTUAL.search(whole) else []
        elif not chosen or _replaces(marker, chosen[0], before):
            chosen = marker, value
    if chosen:
        retraction = _RETRACTION.search(text, chosen[0].end)
        corrected = unmarked(text[retraction.end() :]) if retraction else None
        return chosen[1] if corrected is None else corrected
    if hypothetical is not None and not asides:
        return hypothetical
    for start, end in asides:
        text = text[:start] + " " * (end - start) + text[end:]
    return hypothetical if (value := unmarked(text)) is None else value


def _replaces(marker: AnswerMarker, earlier: AnswerMarker, before: str) -> bool:
    between, lead_in = marker.text[earlier.end : marker.start], before + marker.text[marker.start : marker.end]
    if _SECOND_THOUGHT.search(between):
        return True
    if marker.kind != "sentence":
        return not (earlier.kind == "hashes" and _ASKS.search(between))
    if _WOULD.search(lead_in):
        return bool(_CONCLUSION.search(lead_in) or _WOULD.search(marker.text, earlier.start, earlier.end))
    is_concluded = _CONCLUSION.search(lead_in) or _CONTRAST.search(lead_in)
    return earlier.kind == "sentence" or bool(is_concluded and not _CHECK.search(between))


def _markers(text: str) -> Iterator[AnswerMarker]:
    for match in deque(_MARKER.finditer(text), maxlen=_MAX_MARKERS):
        start, end = match.span()
        if match["box"]:
            yield AnswerMarker("box", _braced(text[end : end + _MAX_ANSWER_LENGTH]), text, start, end)
        elif match["tag"]:
            content = text[end : end + _MAX_ANSWER_LENGTH].partition("</")[0].strip()
            yield AnswerMarker("final", content, text, start, end)
        elif match["hashes"] or match["verb"] or match["han"] or match["label"] is not None:
            content = _FILLER.sub("", text[end : end + _MAX_ANSWER_LENGTH], count=1)
            if match["hashes"] or match["final"]:
                yield AnswerMarker("hashes" if match["hashes"] else "final", content, text, start, end)
            else:
                yield AnswerMarker("sentence" if match["label"] is None else "label", content, text, start, end)


def _braced(text: str) -> str:
    """Return the content of the brace that opens the text. The brace need not be closed."""
    depth = 0
    for brace in _BRACE.finditer(text):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if not depth:
            return text[1 : brace.start()].strip()
    return text[1:].strip()


def _sentence_of(text: str, marker: AnswerMarker) -> tuple[int, int]:
    earliest, latest = max(0, marker.start - _MAX_SENTENCE_LENGTH), min(len(text), marker.end + _MAX_SENTENCE_LENGTH)
    start = max((end.end() for end in _SENTENCE_END.finditer(text, earliest, marker.start)), default=earliest)
    end = _SENTENCE_END.search(text, marker.end, latest)
    return start, end.start() if end else latest


def _without_other_questions(text: str, question: str, marked: MarkerReader[T]) -> str:
    """Drop the questions that a model goes on to ask and answer, or repeats from its worked examples."""
    first, *others = _NEW_QUESTION.split(text, maxsplit=_MAX_MARKERS)
    opening = " ".join(question.split())[:80]

    def is_answered(part: str) -> bool:
        return any(marked(marker) is not None for marker in _markers(part))

    if not others:
        return text
    restated = (part for part in others if opening and " ".join(part.split()).startswith(opening))
    if own := next(filter(is_answered, restated), None):
        return own
    # A base model's prompt ends with "Answer:", so that its reply starts with the bare answer.
    is_bare = len(first.split()) == 1 and marked(AnswerMarker("label", first.strip(), first, 0, 0)) is not None
    is_concluded = first.endswith("\n\n") and _CONCLUDES.match(first.strip().rpartition("\n")[2])
    return first if is_bare or is_concluded or is_answered(first) else text
