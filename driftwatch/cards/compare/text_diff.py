"""Compares two texts: word by word to show an edit, and by content to decide whether it matters."""

import difflib
import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Literal

from snowballstemmer.english_stemmer import EnglishStemmer

from driftwatch.base.number_words import NUMBER_IN_WORDS, read_number_words
from driftwatch.cards.names import word_set
from driftwatch.cards.sentences import split_sentences

DiffSpan = tuple[Literal["same", "removed", "added"], str]

_ORDER_MATTERS = {"than", "instead", "not", "no", "without", "except", "before", "after", "over", "then", "but", "from"}
_ORDER_MATTERS |= {"unless", "only", "rather"}
_SPELLINGS = [
    (r"\bw/o\b", "without"),
    (r"\bw/", "with "),
    (r"\bcannot\b|\bcan['’]t\b", "can not"),
    (r"n['’]t\b", " not"),
    (r"\bchain[ -]of[ -]thoughts?\b", "cot"),
    (r"\bper ?cent\b", "%"),
    (r"\b(?:teh|hte|adn|wiht|fo|ot)\b", ""),
    (r"\b(?:table|figure|fig\.|section|appendix|footnote|page) [a-z]?\d+(?:\.\d+)*\b|\[\^?\d{1,3}\]", ""),
    (r"(?<=\d),(?=\d{3}\b)", ""),
    (r"\b(pre|post|re|non|multi|sub|de|self|fine)-(?=[a-z])", r"\1"),
    (r"\ba (?:wide |broad )?(?:series|range|variety|suite) of\b", ""),
    (r"\bdata set", "dataset"),
    (r"\bset-up", "setup"),
    (r"\btime-out", "timeout"),
    (r"\bper\b|\bevery\b", "each"),
    (r"(?<!\S)[^\s@]++@[a-z][\w-]*+\.[a-z.]+|\[email\W+protected\]", "email"),
]
_TOKEN = re.compile(r"(?<![\w)])[-−](?=\.?\d)|\d*\.\d+(?:\.\d+)*|\d+|[\u3040-\u9fff]|[^\W\d_]+|[<>≤≥%+±]")
_IRREGULAR = {"ran": "run", "took": "take", "taken": "take", "chosen": "choose", "chose": "choose", "kept": "keep"}
_IRREGULAR |= {"drawn": "draw", "drew": "draw", "given": "give", "gave": "give", "made": "make", "shown": "show"}
_LONGEST_DIFF = 4000


def word_diff(before: str, after: str) -> list[DiffSpan]:
    """Return spans, of which the same and removed ones join to `before`, and the same and added ones to `after`."""
    old, new = (re.findall(r"\w+(?:[-.@'’]\w+)*|\s+|.", text, re.DOTALL) for text in (before, after))
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=len(old) + len(new) > _LONGEST_DIFF)
    steps = [(tag == "equal", "".join(old[a:b]), "".join(new[c:d])) for tag, a, b, c, d in matcher.get_opcodes()]
    pieces: list[DiffSpan] = []
    removed = added = ""
    for number, (same, left, right) in enumerate([*steps, (True, "", "")]):
        # A lone space between two edits would cut a changed phrase into confetti.
        if not same or (left.isspace() and 0 < number < len(steps) - 1):
            removed, added = removed + left, added + right
        else:
            pieces += [("removed", removed), ("added", added), ("same", left)]
            removed = added = ""
    return [piece for piece in pieces if piece[1]]


def same_content(before: Iterable[str], after: Iterable[str]) -> bool:
    """Return whether two sets of notes differ only in order, spelling or grammar."""
    old, new = _sentences(before), _sentences(after)
    left = [word for sentence in old if sentence not in new for word in sentence]
    right = [word for sentence in new if sentence not in old for word in sentence]
    lost, gained = Counter(left) - Counter(right), Counter(right) - Counter(left)
    if lost.total() != gained.total() or lost.total() > 20:
        return "".join(map(str, left)) == "".join(map(str, right)) and _numbers(left) == _numbers(right)
    fixes = {word: next((other for other in gained if _is_typo(word, other)), word) for word in lost}
    left = [fixes.get(word, word) for word in left]
    if Counter(left) != Counter(right):
        return False
    ordered = any(word.written in _ORDER_MATTERS for word in left)
    return left == right if ordered else _numbers(left) == _numbers(right)


class _Word(str):
    """A stem, with the word as it was written."""

    written: str


def _numbers(found: list[_Word]) -> list[_Word]:
    return [word for word in found if word[0].isdigit()]


def _sentences(notes: Iterable[str]) -> dict[tuple[_Word, ...], None]:
    return dict.fromkeys(_content(sentence) for note in notes for sentence in split_sentences(note))


@functools.lru_cache(maxsize=10_000)
def _content(sentence: str) -> tuple[_Word, ...]:
    # A capital A inside a sentence is a name, as in "prompt A", and a version's last zero counts.
    text = re.sub(r"(?<=[a-z] )A\b(?! [a-z])", "alpha", unicodedata.normalize("NFKC", sentence)).casefold()
    text = re.sub(r"(\bv|version )(\d+)\.(\d+)", r"\1\2 \3", text)
    for pattern, plain in _SPELLINGS:
        text = re.sub(pattern, plain, text)
    found = []
    for written in _TOKEN.findall(text):
        if written not in word_set("filler"):
            found.append(word := _Word(_stem(written)))
            word.written = written
    return tuple(found)


def _stem(word: str) -> str:
    if re.fullmatch(NUMBER_IN_WORDS, word):
        return str(read_number_words(word))
    if re.fullmatch(r"\d{0,9}\.\d{1,9}", word):
        return f"{float(word):.9f}".rstrip("0").rstrip(".")
    word = re.sub(r"is(?=e|ing|ation)", "iz", _IRREGULAR.get(word, word)).replace("yse", "yze")
    word = re.sub(r"(?<=\w{3})our", "or", word)
    return str(EnglishStemmer().stemWord(word))  # A stemmer holds state, so threads cannot share one.


def _is_typo(first: _Word, second: _Word) -> bool:
    """Return whether two words differ by one typo, and are not both real words."""
    short, long = sorted((first.written, second.written), key=len)
    if not (short + long).isalpha() or len(short) < 4 or short[0] != long[0]:
        return False
    if {short, long} <= word_set("lexicon"):
        return False
    at = next((index for index, letter in enumerate(short) if letter != long[index]), len(short))
    if len(long) == len(short) + 1:
        return short[at:] == long[at + 1 :] and (len(short) > 4 or long[at] == long[at - 1])
    if len(long) != len(short):
        return False
    swapped = short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :]
    sounds_alike = any({short[at], long[at]} <= set(group) for group in ("aeiouy", "scz"))
    return swapped or (short[at + 1 :] == long[at + 1 :] and len(short) > 5 and sounds_alike)
