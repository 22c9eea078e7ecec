"""Normalizes text to what a reader sees: look-alike characters get one spelling, and invisible ones are removed."""

import functools
import re
import unicodedata

_ALIKE = dict.fromkeys("‘’‚‛ʼ′´", "'") | dict.fromkeys("“”„‟″", '"') | dict.fromkeys("‐‑‒–−﹣", "-")
_ALIKE |= dict.fromkeys("\u2028\u2029\x85", "\n")
_INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u200b\u200e\u200f\u202a-\u202c\u2060-\u2064\u2066-\u2069\ufe00-\ufe0f\ufeff]"
    # Joiners do show inside an emoji, and in Arabic and Indic scripts.
    "|(?<![^\x00-\u058f])[\u200c\u200d]|[\u200c\u200d](?![^\x00-\u058f])"
)
# Unicode's compatibility forms would also turn 10² into 102, and 1½ into 11⁄2.
_OTHER_VALUES = ("<super>", "<sub>", "<fraction>", "<circle>")
_CHEMICAL_INDEX = re.compile(r"(?<=[A-Za-z])[₀-₉]+")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_EMPHASIS = re.compile(r"(?<![\w*`])(\*{1,3}|_{1,2}|`)([^\s*_`](?:[^\n*`]{0,200}?[^\s*_`])?)\1(?![\w*`])")


def normalize_text(text: str, *, ignore_case: bool = False) -> str:
    text = text.replace("\r\n", "\n")
    if not text.isascii():
        text = _CHEMICAL_INDEX.sub(lambda index: unicodedata.normalize("NFKC", index[0]), _INVISIBLE.sub("", text))
        text = unicodedata.normalize("NFC", _NOT_ASCII.sub(lambda match: _normalize_character(match[0]), text))
    # Folding leaves the dot of a Turkish İ as a second one over the i.
    return unicodedata.normalize("NFC", text.casefold().replace("i\u0307", "i")) if ignore_case else text


def strip_emphasis(text: str) -> str:
    """Return the text as a chat window shows it: without Markdown's emphasis, and with one space between words."""
    return " ".join(_EMPHASIS.sub(r"\2", text).split())


@functools.lru_cache(maxsize=4096)
def _normalize_character(character: str) -> str:
    if character in _ALIKE or unicodedata.decomposition(character).startswith(_OTHER_VALUES):
        return _ALIKE.get(character, character)
    return unicodedata.normalize("NFKC", character)
