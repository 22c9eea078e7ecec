"""Reads from a server's error which part of the request it rejects, and the limit that it states."""

import re

from driftwatch.reproduce.messages import Prompt

# Where two keys share a name, the earlier is meant.
_OTHER_NAMES = {
    "max_tokens": ("max_completion_tokens", "max_output_tokens", "max_new_tokens", "maximum tokens"),
    "stop": ("stop_sequences",),
    "thinking_budget": ("budget_tokens", "thinking"),
    "reasoning_effort": ("effort", "thinking_level", "thinking"),
    "output_schema": ("response_format", "json_schema", "output_config", "text.format", "response_json_schema"),
    "tools": ("tool_config", "function_declarations"),
}
_NUMBER = r"[`'\"]?(\d[\d,]{1,9}\d)"
_LIMIT = re.compile(
    rf"(?:\d > |<= ?|at most |less than or equal to |limit of |range[^\d]{{0,30}}\d+, ?|between \d+ and "
    rf"|maximum(?: allowed)?(?: value)?(?: of| is|:) |\(inclusive\) to ){_NUMBER}( \(exclusive)?",
    re.IGNORECASE,
)


def named_setting(text: str, prompt: Prompt) -> str | None:
    """Return the first of the prompt's decode keys, `tools`, `output_schema` and `logprobs` that the error names."""
    extras = {"tools": prompt.tools, "output_schema": prompt.output_schema, "logprobs": prompt.logprobs}
    pinned = {*prompt.decode, *(name for name, value in extras.items() if value)}
    ordered = [name for name in dict.fromkeys((*_OTHER_NAMES, *sorted(pinned))) if name in pinned]
    places = {name: found.start() for name in ordered if (found := _find(name, text))}
    return min(places, key=places.__getitem__, default=None)


def names_max_tokens(text: str) -> bool:
    return bool(_find("max_tokens", text))


def token_limit(message: str) -> int | None:
    """Return the highest `max_tokens` that the error says is allowed."""
    if not (names_max_tokens(message) and (found := _LIMIT.search(message))):
        return None
    return int(found[1].replace(",", "")) - bool(found[2])


def fills_the_context(message: str, prompt: Prompt) -> bool:
    """Whether the prompt's `max_tokens` alone is as large as the context that the message states."""
    found = re.search(rf"maximum context length (?:is|of) {_NUMBER}", message)
    return bool(found and prompt.decode.get("max_tokens", 0) >= int(found[1].replace(",", "")))


def _find(name: str, text: str) -> re.Match[str] | None:
    spellings = "|".join(re.escape(other) for other in (name, *_OTHER_NAMES.get(name, ()))).replace("_", "_?")
    return re.search(rf"(?<![a-z])({spellings})(?![a-z])", text, re.IGNORECASE)
