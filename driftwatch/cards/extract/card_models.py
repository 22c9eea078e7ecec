"""Finds the model that a card is about, the publisher's other models, and the places where prose names them."""

import functools
import re
from collections import Counter
from collections.abc import Iterable

from driftwatch.cards.extract.outline import Outline
from driftwatch.cards.extract.tables.vocabulary import ABOUT_RESULTS
from driftwatch.cards.names import Benchmarks, Mention, model_likeness, name_key, name_words, unbracketed, word_set

_CHUNK = re.compile(r"[A-Za-z0-9]+(?:\.\d+)*\+?")
_PART = r"(?:[A-Z][A-Za-z]*\d*(?:\.\d+)*|v?\d+(?:\.\d+)*[A-Za-z]{0,2}\d*(?![\d%]|\.\d)|mini|nano|o\d)"
PROPER_NAME = re.compile(
    r"(?<![\w.-])(?:[A-Z][A-Za-z]*\d*(?:\.\d+)*[a-z]?|gpt|o\d)"
    rf"(?:-[A-Za-z\d]+(?:\.\d+[BbMm]?)*| (?!\d\d\.\d){_PART}\b){{0,6}}\+?"
)
"""A proper name, with any version and size."""
_TITLE_WORDS = re.compile(
    r"(?i)^(?:model card (?:for|of)|introducing|announcing|meet|hello|welcome to|about|the)\b:?\s*"
    r"| (?:&|and) .*|\s*\b(?:(?:model|system) card|technical report|release notes"
    r"|benchmarks?|evaluations?|results|readme|documentation|overview)\b.*"
)
_NO_NAME = re.compile(
    r"(?i)[\W\d]*(?:model )?(?:models?|introduction|information|summary"
    r"|details|description|news|contents|table of contents|abstract"
    r"|performance|usage|highlights|updates?|capabilities|appendix|notes?|methodology)?\W*"
)
_AS_A_TOOL = re.compile(
    r"(?i)\b(?:by|using|uses?|used|with|as|as in|following|follow|than|from|leverage|to|in|of the)\s+(?:the )?$"
)
_MAKERS = {"anthropic": "claude", "google": "gemini", "xai": "grok", "meta": "llama"}
_BASE = re.compile(r"(?i)\b(?:base|pre-?train(?:ed|ing)?)\b|(?-i:\bPT\b)|基座")
_TUNED = re.compile(
    r"(?i)\b(?:instruct(?:ion)?(?![ -]follow)|chat|post-?train(?:ed|ing)?|fine-?tuned|aligned|sft)\b|(?-i:\bIT\b)|-it\b"
)


@functools.lru_cache(maxsize=10_000)
def variant_of(text: str) -> str | None:
    """Return `base` or `tuned`, if the text mentions only one of the two kinds of model."""
    base, tuned = bool(_BASE.search(text)), bool(_TUNED.search(text))
    return None if base == tuned else "base" if base else "tuned"


def name_in_title(title: str) -> str:
    """Return the model's name in a title or heading, or "" if it has none."""
    first = re.split(r"\s[|–—·-]\s|[:：]\s", re.sub(r"(?i)^\W*model card\s*[:|–—-]\s*|^\W+", "", title))[0]
    name = _TITLE_WORDS.sub("", first).strip(" :!.")
    is_publisher = re.search(r" (?:AI|Inc|Labs?|Research|Blog|Docs)$", name)
    is_other = is_publisher or _NO_NAME.fullmatch(name) or len(name.split()) > 6 or ABOUT_RESULTS.match(name)
    return "" if is_other else name


def find_subject(outline: Outline, title: str, fallback: str) -> str:
    """Return the model that the card is about: by its title, else `fallback`, else the name that prose uses most."""
    first = [section.heading for section in dict.fromkeys(outline.sections) if section.heading.text][:2]
    titles = [*(heading.text for heading in first[:1] if heading.level == 1), title]
    if name := next(filter(None, map(name_in_title, titles)), fallback):
        return name
    text = " | ".join([*(heading.text for heading in first), *(block.text for _, block in outline.paragraphs()[:60])])
    names = Counter(re.sub("^(?:The|Our) ", "", name) for name in PROPER_NAME.findall(text) if model_likeness(name))
    guesses = [name for name, _ in names.most_common(20) if _may_be_model(name)]
    guesses += [name_in_title(each.text) for each in first]
    guesses += [found[0] for found in PROPER_NAME.finditer(text[:300]) if text.startswith(" is a", found.end())]
    return next(filter(None, guesses), "")


def _may_be_model(name: str) -> bool:
    numbered = re.match(r"(?:Table|Figure|Section|Step|Python|[A-Z][a-z]{2,8} 20\d\d)", name)
    has_version = bool(re.search(r"\d", name)) and not numbered
    return has_version and model_likeness(name) > 0 and not Benchmarks().likeness(name)


def _family(name: str) -> str:
    return next(iter(name_words(name.rpartition("/")[2] if " " not in name else name)), "")


class CardModels:
    """The names of the models that a card scores. `subject` is the one that the card is about."""

    def __init__(self, names: Iterable[str], subject: str, prose: str) -> None:
        self.subject = subject
        self.names = list(dict.fromkeys(names))
        self._by_start: dict[str, set[str]] = {}
        self._by_key: dict[str, set[str]] = {}
        for name in self.names:
            for spelling in {unbracketed(name), unbracketed(name).rpartition("/")[2]}:
                self._by_key.setdefault(name_key(spelling), set()).add(name)
                for chunk in _CHUNK.finditer(spelling, spelling.rfind("/") + 1):
                    self._by_start.setdefault(name_key(spelling[: chunk.end()]), set()).add(name)
                if _family(name) in word_set("families"):
                    self._by_start.setdefault(_family(name), set()).add(name)
        for maker, family in _MAKERS.items():
            if family in self._by_start:
                self._by_start.setdefault(f"{maker}models", self._by_start[family])
        self._own = self._own_families(prose)

    def _own_families(self, prose: str) -> set[str]:
        families = {_family(name) for name in self.names}
        own = families & set(name_words(self.subject)[:2])
        if not own:
            counts = Counter(word for word in re.findall("[a-z]+", prose.lower()) if word in families)
            own = {family for family, _ in counts.most_common(1)}
        # A table may leave out the brand that the prose puts first: `Opus 4` for `Claude Opus 4`.
        pairs = re.findall(r"\b(?=([A-Z]\w+) ([A-Z][a-z]+) (?:\d|Preview))", prose)
        brands = own | set(name_words(self.subject)[:1])
        return own | {name.lower() for brand, name in pairs if brand.lower() in brands and name.lower() in families}

    def is_own(self, name: str) -> bool:
        """Return whether the model is the publisher's. True too where the card gives no way to tell."""
        return not self._own or _family(name) in self._own or "ours" in name_words(name)

    def mentions(self, text: str) -> list[tuple[Mention, frozenset[str]]]:
        """Return each model or family that the text is about, with the scored models that it stands for."""
        chunks, index, found = list(_CHUNK.finditer(text)), 0, []
        while index < len(chunks):
            start, size, first = chunks[index].start(), 0, name_key(chunks[index][0])
            if first not in self._by_start and first not in _MAKERS:
                index += 1
                continue
            if index + 1 < len(chunks) and first in _MAKERS and chunks[index + 1][0] == "models":
                size = 2 * (name_key(text[start : chunks[index + 1].end()]) in self._by_start)
            while index + size < len(chunks) and name_key(text[start : chunks[index + size].end()]) in self._by_start:
                size += 1
            end = chunks[index + max(size, 1) - 1].end()
            if size and self._is_about(text, start, end):
                name = name_key(text[start:end])
                whole = name in self._by_key and not re.match(r"[ -](?:models|series|family)", text[end:])
                models = self._by_key[name] if whole else self._by_start[name]
                found.append((Mention(start, end, text[start:end]), frozenset(models)))
            index += size or 1
        return found

    def _is_about(self, text: str, start: int, end: int) -> bool:
        written = text[start:end]
        is_known = name_key(written) in self._by_key or name_key(written) == _family(self.subject)
        is_name = is_known or " " in written or model_likeness(written)
        if not is_name or (written.isalpha() and written.islower()) or written[0].isdigit():
            return False
        cited = re.match(r"\S* (?:as|for) (?:an? |the )?(?:judg|grad)|, 20\d\d| et al", text[end:])
        is_tool = _AS_A_TOOL.search(text[max(0, start - 16) : start])
        return not cited and not is_tool and text[start - 4 : start].lower() != "non-"
