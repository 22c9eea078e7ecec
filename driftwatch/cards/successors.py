"""Finds later versions of a model among the names that a card or another page uses."""

import re
from collections.abc import Iterable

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
_MAX_NAMES = 3000


def versioned_names(texts: Iterable[str]) -> tuple[str, ...]:
    """Return every run of words that could be a model's name with its version."""
    found = (name[0] for text in texts if re.search(r"\d", text) for name in _NAME.finditer(" ".join(text.split())))
    return tuple(dict.fromkeys(name for name in found if re.search(r"\d", name)))[:_MAX_NAMES]


def later_versions(model: str, names: Iterable[str]) -> list[str]:
    """Return the names of the same line and tier with a higher version or date: `Acme 3`, not `Acme 3 Mini`."""
    own = _Parts(unbracketed(model).rpartition("/")[2])
    found: dict[str, str] = {}
    if not own.line:
        return []
    first_word = re.compile(rf"(?i)(?<![a-z]){re.escape(own.line[0])}(?![a-z])")
    for start in filter(None, map(first_word.search, names)):
        forms = _trimmed_forms(start.string[start.start() :], own)
        if later := next((form for form in forms if _Parts(form).follows(own)), None):
            found.setdefault(name_key(later), later)
    return list(found.values())


def _trimmed_forms(name: str, own: "_Parts") -> list[str]:
    """Return the name, and its forms without trailing words such as "Released" that are no part of it."""
    pieces = name.split(" ")
    forms = [name]
    while len(pieces) > 1 and pieces[-1].isalpha() and not re.fullmatch(_TIERS, pieces[-1].lower()):
        if pieces.pop().lower() in own.line:
            break
        forms.append(" ".join(pieces))
    return forms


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
        version, earlier_version = self.version or [1], earlier.version or [1]
        if version != earlier_version:
            # A score that follows a name is no version.
            return version > earlier_version and version[0] - earlier_version[0] < _LONGEST_STEP
        return bool(earlier.date) and len(self.date) == len(earlier.date) and self.date > earlier.date
