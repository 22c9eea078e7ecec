"""Finds the choices that a text mentions in passing, and which of them it rules out."""

import re
from collections.abc import Iterator, Sequence

_MAX_LENGTH = 20_000
_NEAR = 80

REJECTED = re.compile(
    r"\)?\? No\b|\)?,? (?:(?:is|are|was|seems?|looks?|would be|can be|must be) (?:(?:also|clearly"
    r"|both|all|therefore) )?"
    r"(?:wrong|incorrect|false|out\b|ruled out|excluded|eliminated|impossible|unlikely"
    r"|tempting|too\b|a (?:distractor|trap)"
    r"|not (?:correct|right|true|it\b|the answer))"
    r"|(?:is|are)n't (?:correct|right|true|it\b)|fails?\b|(?:does|do|can|would|could)(?:n?'t"
    r"| ?not) (?:fit|work|apply|be\b|match))"
)
_REJECTING = re.compile(
    r"(?:\b(?:not|neither|nor|never|except|unlike|than|instead of|exclud\w+|eliminat\w+|reject\w*|discard\w*|dismiss\w*"
    r"|rul\w+ out|cross\w* (?:out|off)|doubt(?: that)?|whether)|n't|cannot)(?: (?:be|pick"
    r"|choose|both|think it's|think it is))? \Z",
    re.IGNORECASE,
)
_MENTION = re.compile(
    r"(?P<named>\b(?i:options?|choices?|letters?|alternatives?) )?(?<![\w°'/.+-])(?P<open>\()?(?P<letter>[A-Z])"
    r"(?(open)\)|(?![\w'+#]|[-.]\w| ?[=<>]))"
)
_LISTED = re.compile(r"(?:, ?|/| ?& ?|,? (?:and|or|nor) )")
_REMAINS = re.compile(r" (?!(?:and|or|nor)\b)[a-z]")
_LEADS_TO = re.compile(
    r"(?:\b(?:leaves?|leaving|left with|but|so|thus|is|be|it's|only|with|pick|choose|to"
    r"|matches|says|making|one in)(?: us with| only)?:?"
    r"|(?<!\\)[,;:]|->|\b[A-Z]\.) \Z"
)
_OPENS = re.compile(r"(?:\A|[.!?\n]|\b(?:answer|by|in|as|that|think))\s*\Z")
_STANDS = re.compile(
    r"[.,;!)]|\s*+\Z|\n| \(| (?:the (?:best|right|correct|answer)|because|since|as|remains|is left"
    r"|fits|is (?:the one|correct|right))\b"
)
_IS = re.compile(r"(?:\b(?:is|are|be|leaves|leaving|but)|:) (?:the |an? )?\Z")
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])[.!?] |(?<=\b[A-Z])\. (?=[A-Z][a-z]* )")


def first_sentence(line: str) -> str:
    return _SENTENCE_END.split(line, maxsplit=1)[0]


def last_sentence(line: str) -> str:
    return _SENTENCE_END.split(line[-_MAX_LENGTH:])[-1]


def viable_choices(text: str, letters: str, words: Sequence[str], *, bare: bool = False) -> set[str]:
    """Return the letters of the choices that the text mentions and does not rule out.

    With `bare`, the text is known to be about the choices, so a letter needs no word such as "option" before it.
    """
    text = text[-_MAX_LENGTH:]
    named: set[str] = set()
    rejected: set[str] = set()
    for group in _letter_lists(text, letters):
        before, after = text[max(0, group[0].start() - _NEAR) : group[0].start()], text[group[-1].end() :][:_NEAR]
        wording = dict(zip(letters, words, strict=False)).get(group[-1]["letter"], "")
        with_words = (
            re.match(rf"(?:[.):,]? \(?| - ){re.escape(wording[:40])}\)?", after, re.IGNORECASE) if wording else None
        )
        if _is_ruled_out(group[0]) or REJECTED.match(after, with_words.end() if with_words else 0):
            rejected.update(mention["letter"] for mention in group)
            continue
        is_led_to = _LEADS_TO.search(before) or (bare and not before.strip())
        is_word = group[-1]["letter"] in "AI" and re.match(" [a-z]", after) and not _STANDS.match(after)
        # A letter in brackets may also name a quantity, as in "the current (I) doubles".
        is_label = (
            is_led_to or _OPENS.search(before) or not after.strip(". ") or (wording and _follows(before, wording))
        )
        is_named = group[0]["named"] or (group[0]["open"] and is_label) or (with_words and not is_word)
        if is_named or (is_led_to and (_STANDS.match(after) or (bare and len(group) > 1))):
            named.update(mention["letter"] for mention in group)
    return (named or _by_words(text, letters, words)) - rejected


def _letter_lists(text: str, letters: str) -> Iterator[list[re.Match[str]]]:
    """Yield the letters that the text mentions, grouping those of a list such as "A, B and C"."""
    group: list[re.Match[str]] = []
    for mention in _MENTION.finditer(text):
        if mention["letter"] not in letters:
            continue
        joint = _LISTED.fullmatch(text, group[-1].end(), mention.start()) if group else None
        # In "having ruled out B, D remains" the comma ends the list.
        is_subject = joint and joint[0] == ", " and _is_ruled_out(group[0]) and _REMAINS.match(text, mention.end())
        if group and (not joint or is_subject):
            yield group
            group = []
        group.append(mention)
    if group:
        yield group


def _follows(before: str, words: str) -> bool:
    return before.casefold().rstrip(" \"'").endswith(words[-40:])


def _is_ruled_out(mention: re.Match[str]) -> bool:
    return bool(_REJECTING.search(mention.string, max(0, mention.start() - _NEAR), mention.start()))


def _by_words(text: str, letters: str, words: Sequence[str]) -> set[str]:
    """Return the choice whose words end the text, as in "the metal that rusts is iron"."""
    plain = " ".join(text.casefold().split()).rstrip(".!\"'").replace("- ", "-")
    choices = zip(letters, words, strict=False)
    ending = [(letter, choice) for letter, choice in choices if len(choice) > 1 and plain.endswith(choice)]
    return {letter for letter, choice in ending if _IS.search(plain.removesuffix(choice)[-_NEAR:].rstrip("\"'"))}
