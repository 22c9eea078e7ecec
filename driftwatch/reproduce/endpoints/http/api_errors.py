"""Classifies an API's error response: whether to retry, give up on the item, or stop the run.

Statuses are not enough. Spent quota comes as 429 or 400, a bad key as 400, and some gateways send errors inside a 200.
So the vendor's error text is read too.
"""

import json
import re
from collections.abc import Mapping
from typing import Any

from driftwatch.base.json_object import dig
from driftwatch.net.http_client import retry_after
from driftwatch.reproduce.endpoints.client import CallFailed, Fault
from driftwatch.reproduce.messages import Finish, Prompt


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
_FILTERED = _any_of(
    "content.filter",
    "ResponsibleAIPolicy",
    "content.policy",
    "moderation",
    "flagged",
    "guardrail",
    "invalid_prompt",
    "(bio|cyber|misalignment)_policy",
    "violates usage guidelines",
)
# An error about the filter's settings or the account, which any prompt would get.
_MISCONFIGURED = _any_of(
    "(unknown|unrecognized|unsupported|invalid|extra) (request )?(parameter|field|argument|input)s?\\b",
    "does not exist|not found|no endpoints|not authorized|guardrail (identifier|version|restrictions)",
    r"invalid [\w ]{0,20}request\b",
    r"\b(account|organization|project|key|access)\b[^.]{0,60}(suspended|deactivated|disabled|terminated|banned)",
)
_OUT_OF_TOKENS = _any_of("could not finish the message because max_tokens")
_OVERLOADED = _any_of("overloaded", "high demand", "(over|at|insufficient) capacity")
# The model exists, but the request or the account rules out each of its hosts.
_NO_ROUTE = _any_of("no allowed providers", "no endpoints (found|available) (that|matching)", "all providers have been")
_RETIRED = _any_of(
    "model.not.found",
    "DeploymentNotFound",
    "ResourceNotFoundException",
    r"\bmodel\b[^,;]{0,120}(does not exist|not found|deprecated|decommissioned|retired|no longer|end of (its )?life)",
    "(unknown|no such|not a valid) model",
)
_TOO_LONG = _any_of("context.(length|window|size|limit)", "(prompt|input) is too long", "exceeds the maximum number of")
_STATUS_OF_CODE = {
    **dict.fromkeys(("invalid_request_error", "invalid_prompt", "context_length_exceeded", "validationException"), 400),
    **dict.fromkeys(("content_filter", "bio_policy", "cyber_policy", "misalignment_policy_violation"), 400),
    **dict.fromkeys(("rate_limit_error", "rate_limit_exceeded", "too_many_requests", "throttlingException"), 429),
    **dict.fromkeys(("overloaded_error", "server_is_overloaded"), 529),
    "serviceUnavailableException": 503,
}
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


def finish_for_error(status: int, payload: Any) -> Finish | None:
    """Return the finish of the empty reply that an error amounts to, or None if the error is a real failure.

    A block by the provider's filter is what the buyer would be served. An output limit that ran out is a truncation.
    """
    message = _message_in(payload)
    if _status_of(status, payload) not in (400, 403) or _MISCONFIGURED.search(message) or is_too_long(message):
        return None
    if _OUT_OF_TOKENS.search(message):
        return "truncated"
    return "filtered" if _FILTERED.search(json.dumps(_error_in(payload))) else None


def is_too_long(text: str) -> bool:
    """Whether an error says that the prompt does not fit the model's context."""
    return bool(_TOO_LONG.search(text))


def classify(status: int, headers: Mapping[str, str], payload: Any, prompt: Prompt) -> CallFailed:
    """Return the failure that an error response stands for. `payload` is its JSON, or its text if that is not JSON."""
    if 300 <= status < 400:
        return CallFailed("address", f"HTTP {status}: redirects are not followed. Set base_url to the final address")
    summary = f"HTTP {status}: {message}" if (message := _message_in(payload)) else f"HTTP {status}"
    text = f"{json.dumps(_error_in(payload))} {headers.get('x-amzn-errortype', '')}"
    named = _named_setting(f"{dig(_error_in(payload), 'param') or ''} {message} {text}", prompt)
    fault = _fault(_status_of(status, payload), text, names_a_setting=bool(named))
    should_retry = headers.get("x-should-retry")
    if should_retry == "false" and fault in ("transient", "rate_limit"):
        fault = "item"
    elif should_retry == "true" and fault == "item":
        fault = "transient"
    hinted = re.search(r'"retryDelay": "(\d{1,9}(\.\d+)?)s"', text)
    wait = retry_after(headers)
    wait = float(hinted[1]) if wait is None and hinted else wait
    setting = named if fault == "setting" and named in prompt.decode else None
    setting = "max_tokens" if _fills_the_context(message, prompt) else setting
    limit = None if is_too_long(text) else _token_limit(message)
    return CallFailed(fault, summary, wait, setting=setting, limit=limit)


def _fault(status: int, text: str, *, names_a_setting: bool) -> Fault:
    if status == 529 or (status == 503 and _OVERLOADED.search(text)):
        return "rate_limit"
    if status >= 500 or status in (408, 409, 424, 425):
        return "transient"
    if status == 402 or _QUOTA.search(text):
        return "quota"
    if status == 429:
        # No wait makes room for a request that is larger than a whole minute's allowance.
        return "item" if "Request too large" in text else "rate_limit"
    if status in (401, 407) or _BAD_KEY.search(text):
        return "auth"
    if status == 403:
        return "forbidden"
    return "transient" if status < 400 else _rejection(status, text, names_a_setting)


def _rejection(status: int, text: str, names_a_setting: bool) -> Fault:
    if status in (400, 422) and is_too_long(text):
        return "item"
    if status in (400, 422) and names_a_setting:
        return "setting"
    if _NO_ROUTE.search(text):
        return "address"
    if status == 410 or _RETIRED.search(text) or (status == 404 and re.search(r"\bmodels?\b", text, re.IGNORECASE)):
        return "model_retired"
    return "address" if status in (404, 405) else "item"


def _error_in(payload: Any) -> Any:
    if isinstance(payload, list) and payload:
        payload = payload[0]
    if isinstance(payload, dict):
        return payload.get("error") or payload
    return payload[:2000] if isinstance(payload, str) else payload


def _status_of(status: int, payload: Any) -> int:
    """Return the status or, for an error inside a 200, the status that its code stands for."""
    if status >= 300:
        return status
    code, kind = (dig(_error_in(payload), key) for key in ("code", "type"))
    if isinstance(code, int) and 400 <= code < 600:
        return code
    return _STATUS_OF_CODE.get(str(code)) or _STATUS_OF_CODE.get(str(kind), status)


def _message_in(payload: Any) -> str:
    error = _error_in(payload)
    if isinstance(error, dict):
        found = next((error[key] for key in ("message", "Message", "detail", "code") if error.get(key)), error)
        return found if isinstance(found, str) else json.dumps(found) if found else ""
    return re.sub(r"<[^<>]*>", " ", str(error or "")).strip()


def _named_setting(text: str, prompt: Prompt) -> str | None:
    """Return the first of the prompt's decode keys, `tools`, `output_schema` and `logprobs` that the error names."""
    extras = {"tools": prompt.tools, "output_schema": prompt.output_schema, "logprobs": prompt.logprobs}
    pinned = {*prompt.decode, *(name for name, value in extras.items() if value)}
    ordered = [name for name in dict.fromkeys((*_OTHER_NAMES, *sorted(pinned))) if name in pinned]
    places = {name: found.start() for name in ordered if (found := _find_setting(name, text))}
    return min(places, key=places.__getitem__, default=None)


def names_max_tokens(text: str) -> bool:
    return bool(_find_setting("max_tokens", text))


def _token_limit(message: str) -> int | None:
    """Return the highest `max_tokens` that the error says is allowed."""
    if not (names_max_tokens(message) and (found := _LIMIT.search(message))):
        return None
    return int(found[1].replace(",", "")) - bool(found[2])


def _fills_the_context(message: str, prompt: Prompt) -> bool:
    """Whether the prompt's `max_tokens` alone is as large as the context that the message states."""
    found = re.search(rf"maximum context length (?:is|of) {_NUMBER}", message)
    return bool(found and prompt.decode.get("max_tokens", 0) >= int(found[1].replace(",", "")))


def _find_setting(name: str, text: str) -> re.Match[str] | None:
    spellings = "|".join(re.escape(other) for other in (name, *_OTHER_NAMES.get(name, ()))).replace("_", "_?")
    return re.search(rf"(?<![a-z])({spellings})(?![a-z])", text, re.IGNORECASE)
