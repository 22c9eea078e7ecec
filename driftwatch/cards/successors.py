"""Later versions of a model, among the names that a card or another page uses."""

import re
from collections.abc import Iterable

from driftwatch.cards.claim import Card
from driftwatch.cards.names import name_key, unbracketed

_SIZE = r"(?:\d+x|[ae])?\d+(?:\.\d+)?[bmkt]"
_TIERS = "mini|nano|micro|small|medium|large|pro|max|plus|ultra|flash|lite|turbo|instruct|chat|base|coder|preview"
_NAME = re.compile(
    r"(?<![\w.-])(?:[A-Za-z][A-Za-z]*[ -])?[A-Za-z]+\d*(?:\.\d+)*[a-z]?"
    rf"(?:[-_][A-Za-z\d]+(?:\.\d+)*| (?:[A-Z][A-Za-z]*\d*(?:\.\d+)*|v?\d+(?:\.\d+)*[A-Za-z]?|{_TIERS})(?![\w%]|[.,]\d))"
    + "{0,7}"
)
_PART = re.compile(
    rf"(?P<date>20\d\d-?[01]\d-?[0-3]\d|[012]\d{{3}}(?!\d))"
    rf"|(?P<size>{_SIZE}(?![a-z]))|v?(?P<version>\d+(?:\.\d+)*)|[a-z]+"
)
_STAGES = frozenset({"preview", "exp", "experimental", "beta", "latest", "ga", "version"})
_LONGEST_STEP = 10
_MOST_NAMES = 3000


def versioned_names(texts: Iterable[str]) -> tuple[str, ...]:
    """Every run of words that could be a model's name with its version."""
    found = (name[0] for text in texts if re.search(r"\d", text) for name in _NAME.finditer(" ".join(text.split())))
    return tuple(dict.fromkeys(name for name in found if re.search(r"\d", name)))[:_MOST_NAMES]


def successors_on(card: Card, model: str) -> list[str]:
    return later_versions(model, card.mentions)


def later_versions(model: str, text_or_names: str | Iterable[str]) -> list[str]:
    """Of the same line and tier, with a higher version or later date: `Acme 3` for `Acme 2`, not `Acme 3 Mini`."""
    names = versioned_names([text_or_names]) if isinstance(text_or_names, str) else text_or_names
    own = _Parts(unbracketed(model).rpartition("/")[2])
    found: dict[str, str] = {}
    if not own.line:
        return []
    first_word = re.compile(rf"(?i)(?<![a-z]){re.escape(own.line[0])}(?![a-z])")
    for start in filter(None, map(first_word.search, names)):
        for candidate in _readings(start.string[start.start() :], own):
            if _Parts(candidate).follows(own):
                found.setdefault(name_key(candidate), candidate)
                break
    return list(found.values())


def _readings(name: str, own: "_Parts") -> list[str]:
    """The name, and it without trailing words such as "Released" that are no part of a model's name."""
    pieces = name.split(" ")
    readings = [name]
    while len(pieces) > 1 and pieces[-1].isalpha() and not re.fullmatch(_TIERS, pieces[-1].lower()):
        if pieces.pop().lower() in own.line:
            break
        readings.append(" ".join(pieces))
    return readings


class _Parts:
    def __init__(self, name: str) -> None:
        parts = list(_PART.finditer(name.lower()))
        self.line = [part[0] for part in parts if not part.lastgroup and part[0] not in _STAGES]
        self.sizes = {part[0] for part in parts if part.lastgroup == "size"}
        self.date = next((part[0].replace("-", "") for part in parts if part.lastgroup == "date"), "")
        versions = ".".join(part["version"] for part in parts if part.lastgroup == "version")
        self.version = [int(number[:9]) for number in versions.split(".") if number]
        while self.version[-1:] == [0]:
            self.version.pop()

    def follows(self, earlier: "_Parts") -> bool:
        if sorted(self.line) != sorted(earlier.line) or (self.sizes and earlier.sizes and self.sizes != earlier.sizes):
            return False
        mine, theirs = self.version or [1], earlier.version or [1]
        if mine != theirs:
            # A score that follows a name is no version.
            return mine > theirs and mine[0] - theirs[0] < _LONGEST_STEP
        return bool(earlier.date) and len(self.date) == len(earlier.date) and self.date > earlier.date
