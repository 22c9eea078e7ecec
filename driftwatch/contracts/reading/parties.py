"""Finds the vendor and the model that a contract names."""

import re
from collections.abc import Iterator, Sequence

from driftwatch.contracts.reading.passages import Passage

_SELLER = r"(?i:vendor|provider|supplier|licensor|contractor|service provider)"
_BUYER = r"(?i:customer|client|buyer|licensee|purchaser|subscriber|authority)"
_NAME = r"((?:[A-Z\d][\w&.'’+-]{0,40},? ){0,5}[A-Z\d][\w&.'’+-]{0,40})"
_ROLE = r"(?:, an? [^()]{0,160})? ?\((?:the |hereinafter (?:the )?)?[“\"']?%s[”\"']?\)"
_VENDOR = re.compile(rf"{_NAME}{_ROLE % _SELLER}|\b{_SELLER}[”\"]?(?::| means) {_NAME}")
_CALLED = r"(?:[^.;]{0,100}?\b(?:known as|called|named|designated(?: as)?|(?:identified|marketed) as) [“\"]?)"
_MODEL = re.compile(
    rf"{_NAME}(?: model)?{_ROLE % '(?:[A-Z][a-z]*I? )?Model'}"
    rf"|\bModel[”\"]?(?::| means| shall mean) (?:{_CALLED}|the (?:\S+['’]s )?|\S+['’]s )?{_NAME}"
)
_LEGAL_FORM = r"(?i:Inc|L\.?L\.?C|Ltd|Limited|PLC|GmbH|Corp|Corporation|PBC|B\.?V|S\.?A\.?S?|AG|AB|L\.?P|LLP|Co)\b\.?"
_COMPANY = re.compile(rf"(?:(?!(?i:between|and) )[A-Z][\w&.'’+-]{{0,40}},? ){{1,6}}{_LEGAL_FORM}(?: {_LEGAL_FORM})?")
_SHORT_NAME = re.compile(r"\([^()“\"]{0,40}[“\"][^()]{1,80}[”\"]\)")
_OPENING = 80
"""The number of opening sentences in which the parties are looked for."""


def vendor_of(passages: Sequence[Passage]) -> str | None:
    """Return the company that is called the vendor, or else the one that is not called the customer."""
    parties = list(_parties(passages[:_OPENING]))
    sellers = [name for name, role in parties if re.search(_SELLER, role)]
    others = [name for name, role in parties if not re.search(_BUYER, role)]
    found = next(iter(sellers), None) or _first(passages, _VENDOR, _SELLER)
    return _without_full_stop(found or (others[0] if len(others) == 1 < len(parties) else None))


def model_of(passages: Sequence[Passage]) -> str | None:
    name = _first(passages, _MODEL, "Model")
    return _without_full_stop(name and re.sub(r"^.*['’]s ", "", name))


def _parties(passages: Sequence[Passage]) -> Iterator[tuple[str, str]]:
    """Yield each company with the brackets that give it a short name. Its address may stand between the two."""
    for text in (passage.text for passage in passages):
        start = 0
        for role in _SHORT_NAME.finditer(text):
            if company := _COMPANY.search(text, start, role.start()):
                yield company[0], role[0]
            start = role.end()


def _first(passages: Sequence[Passage], pattern: re.Pattern[str], hint: str) -> str | None:
    matches = (pattern.search(passage.text) for passage in passages if re.search(hint, passage.text))
    return next((match[1] or match[2] for match in matches if match), None)


def _without_full_stop(name: str | None) -> str | None:
    return name and (name if re.search(r"(?i)\b(?:Inc|Ltd|Co|Corp|\w\.\w)\.$", name) else name.rstrip("."))
