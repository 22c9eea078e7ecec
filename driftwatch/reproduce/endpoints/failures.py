"""What an API's error means: whether to retry, give up on the item, or stop the run.

Statuses are not enough. Spent quota comes as 429 or 400, a bad key as 400, and some gateways send errors inside a 200.
"""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from driftwatch.reproduce.endpoints.client import CallFailed, Fault
from driftwatch.reproduce.exchange import Prompt


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_QUOTA = _any_of(
    "insufficient.(quota|credits?|balance|funds)",
    "credit.balance",
    "(spend|usage).limits?",
    "billing_(error|hard_limit)",
    r'"quotaId": "[^"]*PerDay',
    r"limit: 0\b",
    "tokens per day",
)
_BAD_KEY = _any_of("api.key.invalid", "(invalid|incorrect).api.key", "api key (not valid|expired)", "authentication_er")
_FILTERED = _any_of("content.filter", "ResponsibleAIPolicy", "content.policy", "moderation", "flagged", "guardrail")
# Of an error that is about the filter's settings, or the account's, and would be the same for any prompt.
_MISCONFIGURED = _any_of(
    "(unknown|unrecognized|unsupported|invalid|extra) (request )?(parameter|field|argument|input)s?\\b",
    "does not exist|not found|no endpoints|not authorized|guardrail (identifier|version|restrictions)",
)
_RETIRED = _any_of(
    "model.not.found",
    "DeploymentNotFound",
    "ResourceNotFoundException",
    r"\bmodel\b[^,;]{0,120}(does not exist|not found|deprecated|decommissioned|retired|no longer|end of (its )?life)",
    "(unknown|no such|not a valid) model",
)
_TOO_LONG = _any_of("context.(length|window|size|limit)", "(prompt|input) is too long", "exceeds the maximum number of")
_OTHER_NAMES = {
    "max_tokens": ("max_completion_tokens", "max_output_tokens"),
    "stop": ("stop_sequences",),
    "reasoning_effort": ("effort", "thinking_level", "thinking"),
    "thinking_budget": ("budget_tokens", "thinking"),
    "output_schema": ("response_format", "json_schema", "output_config", "text.format", "response_json_schema"),
    "tools": ("tool_config", "function_declarations"),
}


def is_filtered(status: int, payload: Any) -> bool:
    """The provider's filter blocked this prompt. That is what the buyer is served, so it counts as a reply."""
    if _status_of(status, payload) not in (400, 403) or _MISCONFIGURED.search(_message_in(payload)):
        return False
    return bool(_FILTERED.search(json.dumps(_error_in(payload))))


def classify(status: int, headers: Mapping[str, str], payload: Any, prompt: Prompt) -> CallFailed:
    """`payload` is the parsed body, or its text where that is not JSON."""
    from driftwatch.base.http import retry_after  # It imports `requests`, which a clean run does without.

    if 300 <= status < 400:
        return CallFailed("address", f"HTTP {status}: redirects are not followed. Set base_url to the final address")
    told = f"HTTP {status}: {message}" if (message := _message_in(payload)) else f"HTTP {status}"
    words = f"{json.dumps(_error_in(payload))} {headers.get('x-amzn-errortype', '')}"
    fault = _fault(_status_of(status, payload), words, prompt)
    should_retry = headers.get("x-should-retry")
    if should_retry == "false" and fault in ("passing", "rate_limit"):
        fault = "item"
    elif should_retry == "true" and fault == "item":
        fault = "passing"
    hinted = re.search(r'"retryDelay": "(\d{1,9}(\.\d+)?)s"', words)
    wait = retry_after(headers)
    return CallFailed(fault, told, float(hinted[1]) if wait is None and hinted else wait)


def _fault(status: int, words: str, prompt: Prompt) -> Fault:
    if status >= 500 or status in (408, 409, 424, 425):
        return "passing"
    if status == 402 or _QUOTA.search(words):
        return "quota"
    if status == 429:
        return "rate_limit"
    if status in (401, 407) or _BAD_KEY.search(words):
        return "auth"
    if status == 403:
        return "forbidden"
    if status < 400:
        return "passing"
    if status in (400, 422) and _TOO_LONG.search(words):
        return "item"
    if status in (400, 422) and _names_a_setting(words, prompt):
        return "setting"
    if status == 410 or _RETIRED.search(words) or (status == 404 and re.search(r"\bmodels?\b", words, re.IGNORECASE)):
        return "model_retired"
    return "address" if status in (404, 405) else "item"


def _names_a_setting(words: str, prompt: Prompt) -> bool:
    extras = {"tools": prompt.tools, "output_schema": prompt.output_schema, "logprobs": prompt.logprobs}
    pinned: Iterable[str] = (*prompt.decode, *(name for name, value in extras.items() if value))
    spellings = [re.escape(other) for name in pinned for other in (name, *_OTHER_NAMES.get(name, ()))]
    pattern = "|".join(spellings).replace("_", "_?")
    return bool(spellings and re.search(rf"(?<![a-z])({pattern})(?![a-z])", words, re.IGNORECASE))


def _error_in(payload: Any) -> Any:
    if isinstance(payload, list) and payload:
        payload = payload[0]
    if isinstance(payload, dict):
        return payload.get("error") or payload
    return payload[:2000] if isinstance(payload, str) else payload


def _status_of(status: int, payload: Any) -> int:
    """An error inside a 200 may carry the status that it stands for."""
    code = error.get("code") if isinstance(error := _error_in(payload), dict) else None
    return code if status < 300 and isinstance(code, int) and 400 <= code < 600 else status


def _message_in(payload: Any) -> str:
    error = _error_in(payload)
    if isinstance(error, dict):
        found = next((error[key] for key in ("message", "Message", "detail", "code") if error.get(key)), error)
        return found if isinstance(found, str) else json.dumps(found) if found else ""
    return re.sub(r"<[^<>]*>", " ", str(error or "")).strip()
