"""Separates a reply's answer from the reasoning and the control tokens that a model writes inline."""

import re
from typing import NamedTuple

_MAX_PASSES = 8

_THINK = r"(?:\w{1,20}[:_])?think(?:_\w{1,60})?"
_PLAIN_TAGS = r"thinking|thoughts?|reasoning"  # A prompt may also ask for these, as parts of an answer.
_HEADER_END = r"[^<\n]{0,100}+(?:<\|constrain\|>[^<\n]{0,40}+)?<\|message\|>"
_FINAL_CHANNEL = rf"<\|channel\|> ?final{_HEADER_END}|assistantfinal(?: ?json(?=[{{\[]))?"
_GLUED_SENTENCE = r"(?-i:(?=[A-Z][a-z'’]*+[,:]? [\w\"“]))"

# How each family opens and closes its reasoning. Some chat templates open it themselves, so that a reply holds only
# the end. The harmony format of gpt-oss comes with its special tokens, or as what a server leaves without them.
_MARKS = {
    "think": (rf"<{_THINK}>", rf"</{_THINK}>"),
    "plain": (rf"<(?:{_PLAIN_TAGS})(?: [^<>\n]{{0,100}})?>", rf"</(?:{_PLAIN_TAGS})>"),
    "mistral": (r"\[THINK\]", r"\[/THINK\]"),
    "kimi": ("◁think▷", "◁/think▷"),
    "gemma": (r"<\|channel>(?:thought)?|<unused94>", r"<channel\|>|<unused95>"),
    "special": (
        r"<\|(?:(?:begin|start)_(?:of_)?)?(?:think(?:ing)?|thought|reasoning)(?:_start|_begin)?\|>|<\|inner_prefix\|>",
        r"<\|(?:end_(?:of_)?|/)(?:think(?:ing)?|thought|reasoning)\|>|<\|(?:think(?:ing)?|thought|reasoning)_end\|>"
        r"|<\|inner_suffix\|>|<\|content\|>",
    ),
    "harmony": (
        rf"<\|channel\|> ?(?:analysis|commentary){_HEADER_END}"
        rf"|\A\s*+(?:assistantanalysis|analysis{_GLUED_SENTENCE}|analysis(?=(?s:.*)assistantfinal))",
        _FINAL_CHANNEL,
    ),
    "apriel": (r"\A\s*+Here are my reasoning steps:(?=(?s:.*)\[BEGIN FINAL)", r"\[BEGIN FINAL RESPONSE\]"),
    "granite": (r"\A\s*+Here is my thought process:(?=(?s:.*)Here is my response:)", r"(?!)"),
}
# These close a block that was opened, but mean nothing without an opening mark.
_ALSO_CLOSES = {
    "harmony": r"<\|call\|>|<\|end\|>(?!\s*+(?:<\||assistant|\Z))",
    "granite": "Here is my response: ?",
}
_CLOSINGS = {
    family: re.compile(f"{closing}|{_ALSO_CLOSES.get(family, '(?!)')}", re.IGNORECASE)
    for family, (_, closing) in _MARKS.items()
}
_ANY_OPENING = "|".join(f"(?P<{family}>{opening})" for family, (opening, _) in _MARKS.items())
_ANY_CLOSING = "|".join(closing for _, closing in _MARKS.values())
_REASONING = f"{_ANY_OPENING}|(?P<closing>{_ANY_CLOSING})"

_END_OF_TURN = (
    r"<[|｜](?:end|return|call|eo[mst](?:_id)?|im_end|file_sep|user|end[_▁]?of[_▁]?(?:text|turn|sentence)(?:_token)?)[|｜]>"
    r"|<end_of_turn>|<turn\|>|<(?:\w{1,20}:)?eos>|\[\|endofturn\|\]|\[END FINAL RESPONSE\]|</s>"
)
_TOKEN = (
    r"(?:<\|(?:start|begin|im_start|start_header_id|start_of_role|header_start)\|>|<start_of_turn>|<\|turn>)"
    r"(?:assistant|model)(?:<\|(?:end_header_id|end_of_role|header_end|im_sep)\|>)?"
    r"|<[|｜]/?[a-z][\w▁]{0,40}[|｜]>|<bos>|<pad>|\A\s*+<s> "
    rf"|(?-i:\Afinal(?:{_GLUED_SENTENCE}|(?=\{{\s*+\")))"
)
_CONTROL = f"(?P<end>{_END_OF_TURN})|(?P<token>{_TOKEN})|(?P<struck><s>)"

# A mark in a fenced block, a code span or a string is quoted by the answer, and is left alone.
_QUOTED = (
    r"(?m:^[ \t]*+```)(?:[^`]|`(?!``))*+```(?!\w)|\"\"\"(?:[^\"]|\"(?!\"\"))*+\"\"\"|(?<![\w`])`[^`\n]++`(?![\w`])"
    r"|(?<![\w\\])[rfb]{0,2}(?:\"(?:[^\"\\\n]|\\.)*+\"|'[^'\n]*+'|“[^“”\n]*+”)(?!\w)"
)
# Every mark starts in one of these ways. Checking that first makes a long reply several times faster to search.
_ANY_MARK = re.compile(rf"(?=[<\[◁]|assistantfinal|\A)(?:{_REASONING}|{_CONTROL})", re.IGNORECASE)
_NEXT_REASONING = re.compile(f"{_REASONING}|{_QUOTED}", re.IGNORECASE)
_NEXT_CONTROL = re.compile(f"{_CONTROL}|{_QUOTED}", re.IGNORECASE)
_TOKENS_ONLY = re.compile(rf"(?:\s|{_TOKEN}|{_END_OF_TURN})*+", re.IGNORECASE)
_MID_SENTENCE = re.compile(r"(?<=[\w,] )|(?<=\()"), re.compile(r" [a-z(]|[.,;:)?](?!\w)")
_BLANK_LINES = re.compile(r"\A\s*[\r\n]")


class SplitReply(NamedTuple):
    answer: str
    reasoning: str | None = None
    unclosed: bool = False
    """Whether the reasoning never ends, which leaves no answer."""


def split_reasoning(text: str) -> SplitReply:
    """Split a reply into its answer, without control tokens, and its reasoning. Splitting again changes nothing."""
    thoughts: list[str] = []
    unclosed = False
    for _ in range(_MAX_PASSES):
        if not _ANY_MARK.search(text):
            break
        answer, is_open = _without_reasoning(text, thoughts)
        answer, unclosed = _without_tokens(answer), unclosed or is_open
        if answer == text:
            break
        text = _BLANK_LINES.sub("", answer)
    return SplitReply(text, "\n".join(filter(None, thoughts)) if thoughts else None, unclosed and not text.strip())


def _is_mentioned(mark: re.Match[str]) -> bool:
    """Return whether the tag is only mentioned, as a word in a sentence."""
    before, after = _MID_SENTENCE
    return bool(before.match(mark.string, mark.start()) and after.match(mark.string, mark.end()))


def _without_reasoning(text: str, thoughts: list[str]) -> tuple[str, bool]:
    """Move the reasoning blocks to `thoughts`. Return the rest, and whether the last block is never closed."""
    kept: list[str] = []
    start = position = 0
    is_paired = False  # The next closing mark belongs to an opening one that the answer only talks about.
    leading = _end_of_tokens(text, 0)
    while mark := _NEXT_REASONING.search(text, position):
        family, position = mark.lastgroup, mark.end()
        if family == "closing":
            if not is_paired and not _is_mentioned(mark):
                kept.append(text[start : mark.start()])
                # A second closing mark at the very end is a stray one, and what stands before it is the answer.
                if not start or _end_of_tokens(text, position) < len(text):
                    thoughts.append("".join(kept))
                    kept.clear()
                start, leading = position, _end_of_tokens(text, position)
            is_paired = False
        elif family:
            follows_answer = family != "plain" and (text[mark.start() - 1] in "\n>" or family == "harmony")
            if is_paired := mark.start() > leading and not follows_answer:
                continue
            closing = _CLOSINGS[family].search(text, position)
            if mark.start() > leading:
                kept.append(text[start : mark.start()])
            thoughts.append(text[position : closing.start() if closing else None])
            if not closing:
                return "".join(kept), True
            start = position = closing.end()
            leading = -1 if kept else _end_of_tokens(text, position)
    return "".join(kept) + text[start:], False


def _end_of_tokens(text: str, position: int) -> int:
    tokens = _TOKENS_ONLY.match(text, position)
    return tokens.end() if tokens else position


def _without_tokens(text: str) -> str:
    """Remove control tokens, and all text after the end of the model's turn, where it goes on to play the user."""
    kept: list[str] = []
    start, is_struck, leading = 0, False, _end_of_tokens(text, 0)
    for mark in _NEXT_CONTROL.finditer(text):
        if mark.lastgroup == "struck" or (is_struck and mark[0] == "</s>"):  # HTML's <s>…</s>
            is_struck = mark.lastgroup == "struck"
        elif mark.lastgroup and not _is_mentioned(mark):
            kept.append(text[start : mark.start()])
            if mark.lastgroup == "end" and mark.start() >= leading:
                return "".join(kept)
            start = mark.end()
    return "".join(kept) + text[start:]
