"""The settings that some models and servers accept, and then do not apply."""

import re

from driftwatch.reproduce.endpoints.http import claude

_SAMPLING = ("temperature", "top_p", "top_k")
_GEMINI = re.compile(r"gemini-(\d+)(?:\.(\d+))?(-flash-lite)?")
_OLLAMA_PORT = 11434
_OLLAMA_FINGERPRINT = "fp_ollama"


def by_model(model: str, host: str) -> tuple[str, ...]:
    """Return the settings that a model ignores at a host."""
    if found := _GEMINI.search(model.lower()):
        version = int(found[1]), int(found[2] or 0)
        return _SAMPLING if version >= ((3, 5) if found[3] else (3, 6)) else ()
    # Anthropic answers them with an error, but OpenRouter silently drops them.
    is_openrouter = f".{host}".endswith(".openrouter.ai")
    return _SAMPLING if is_openrouter and (claude.release(model) or (0, 0)) >= (4, 7) else ()


def is_ollama(url: str, host: str, fingerprint: str | None) -> bool:
    """Whether the server is Ollama, by a reply's fingerprint or, before the first reply, by its address."""
    if fingerprint:
        return _OLLAMA_FINGERPRINT in fingerprint
    return f":{_OLLAMA_PORT}/" in url or "ollama" in host.split(".")
