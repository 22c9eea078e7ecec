"""Finds the decode settings with which a protocol runs on an endpoint, by trying them there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from driftwatch.base.errors import InputError, Unavailable
from driftwatch.base.text import count, listed
from driftwatch.reproduce.call_costs import expected_usage
from driftwatch.reproduce.endpoints import connect
from driftwatch.reproduce.endpoints.client import CallFailed
from driftwatch.reproduce.endpoints.prices import ListPrice
from driftwatch.reproduce.messages import Prompt, Reply
from driftwatch.reproduce.records import Failure
from driftwatch.reproduce.runner.budgets import CostCap
from driftwatch.reproduce.runner.calls import SharedEndpoint
from driftwatch.reproduce.runner.sample_calls import call_each
from driftwatch.spec.decode_settings import PROVIDER_DEFAULT, ROOMY_BUDGET, larger_budget
from driftwatch.spec.workspace import Workspace
from driftwatch.verdict.result import OutputLimit
from driftwatch.wording.suite_text import limit_in_words

SAMPLE_ITEMS = 12
"""Enough items to notice a cut that hits two items in five, 499 times in 500."""
_MAX_RETRIED, _MAX_RAISES = 2, 2
# A server that rejects this budget, and states no limit, objects to something other than its size.
_SMALLEST_CEILING = 2048


@dataclass
class DecodeFit:
    """What trying a protocol on an endpoint showed."""

    changes: dict[str, Any] = field(default_factory=dict)
    """The keys of `decode` to set."""
    faults: list[str] = field(default_factory=list)
    """The reasons why the protocol does not run as it is."""
    remarks: list[str] = field(default_factory=list)
    """Other things that the user should know."""
    model: str | None = None


def fit_decode(
    workspace: Workspace, endpoint: str, prompts: Mapping[str, Prompt], *, fixed_budget: bool = False, cut: bool = False
) -> DecodeFit:
    """Send the first of the `prompts`, which are by item id, and the rest only if the budget may be too small.

    With `fixed_budget`, `max_tokens` is not raised. `cut` says that earlier runs have had replies cut.
    """
    fitter = _Fitter(workspace, endpoint, prompts)
    first, *rest = prompts
    replies = fitter.ask([first])
    fitter.drop_ignored_settings()
    may_reason = bool(fitter.found.faults) or any(map(_has_reasoned, replies.values()))
    if rest and not _cut_in(replies) and (may_reason or 0 < fitter.budget < ROOMY_BUDGET):
        replies |= fitter.ask(rest)
    fitter.found.model = next((reply.model for reply in replies.values() if reply.model), None)
    if fixed_budget:
        fitter.found.remarks += [fitter.describe_cuts(replies)] if _cut_in(replies) else []
    else:
        fitter.raise_budget(replies, is_tight=cut, may_reason=may_reason or any(map(_has_reasoned, replies.values())))
    return fitter.found


def _has_reasoned(reply: Reply) -> bool:
    return bool(reply.reasoning or (reply.usage and reply.usage.reasoning))


def _cut_in(replies: Mapping[str, Reply]) -> dict[str, Reply]:
    return {item: reply for item, reply in replies.items() if reply.finish == "truncated"}


class _Fitter:
    """The settings so far, and what has been learnt of the endpoint."""

    def __init__(self, workspace: Workspace, endpoint: str, prompts: Mapping[str, Prompt]) -> None:
        self.found, self._prompts = DecodeFit(), prompts
        self._endpoint = SharedEndpoint(client := connect(endpoint, workspace.endpoint(endpoint), workspace.root))
        cap = workspace.settings.max_cost.run
        self._budgets = [] if cap is None else [CostCap("the run's cap", cap, 0.0)]
        self._pinned = next(iter(prompts.values())).decode
        window, longest = client.endpoint.context_window, max(expected_usage(one).input for one in prompts.values())
        self._ceiling = window - longest if window and window > longest else None
        if self._ceiling and self.budget > self._ceiling:
            self.found.faults.append(f"max_tokens ({self.budget}) does not fit the context window of {window:,}")
            self.found.changes["max_tokens"] = self._ceiling
        if isinstance(price := client.price, ListPrice):
            rates = f"{price.input:g} in and {price.output:g} out, in USD per million tokens"
            self.found.remarks.append(f"it has no price, so costs are at its list price of {rates}")

    def drop_ignored_settings(self) -> None:
        """Leave the settings that the endpoint ignores to the provider. Some servers are known only after a reply."""
        prompt = replace(next(iter(self._prompts.values())), decode=self._decode)
        if ignored := self._endpoint.client.ignored(prompt):
            self.found.remarks.append(f"the model ignores {listed(ignored)}")
            self.found.changes |= dict.fromkeys(ignored, PROVIDER_DEFAULT)

    @property
    def _decode(self) -> dict[str, Any]:
        settings = {**self._pinned, **self.found.changes}
        return {name: value for name, value in settings.items() if value not in (PROVIDER_DEFAULT, [])}

    @property
    def budget(self) -> int:
        """The current `max_tokens`; 0 if the provider chooses."""
        return int(self._decode.get("max_tokens", 0))

    def ask(self, items: Sequence[str]) -> dict[str, Reply]:
        """Return the replies, after changing each setting that the endpoint rejects. Raises if there is no reply."""
        name = self._endpoint.client.name
        while True:
            prompts = [(item, replace(self._prompts[item], decode=self._decode)) for item in items]
            results = call_each(self._endpoint, prompts, self._budgets)
            if isinstance(results, Failure):
                if results.kind != "setting":
                    raise Unavailable(results.message)
                self._change_rejected(results)
                continue
            failures = [result for result in results.values() if isinstance(result, CallFailed)]
            # A budget that fills the context fails single items, and not the run.
            if not (too_long := [one for one in failures if one.setting == "max_tokens"]):
                break
            self._change_rejected(min(too_long, key=lambda one: one.limit or 0))
        replies = {item: result for item, result in results.items() if isinstance(result, Reply)}
        if not replies and failures[0].fault == "item":
            raise InputError(f"{name} rejects the request. {failures[0].message}", fix="Change the protocol.")
        if not replies:
            raise Unavailable(failures[0].message, where=name)
        return replies

    def _change_rejected(self, rejection: Failure | CallFailed) -> None:
        setting = rejection.setting or ""
        value: Any = [] if setting == "stop" else PROVIDER_DEFAULT
        if setting == "max_tokens":
            value = self._ceiling = rejection.limit or max(self.budget // 2, _SMALLEST_CEILING)
        if setting not in self._decode or (setting == "max_tokens" and value >= self.budget):
            fix = "Change the protocol, or the endpoint in driftwatch.yaml."
            raise InputError(f"the endpoint rejects the request. {rejection.message}", fix=fix)
        if setting not in self.found.changes:
            self.found.faults.append(f"it rejects {setting} ({self._pinned[setting]})")
        self.found.changes[setting] = value

    def describe_cuts(self, replies: Mapping[str, Reply]) -> str:
        limit = limit_in_words(OutputLimit(max_tokens=self.budget or None, has_stop="stop" in self._decode))
        return f"{len(_cut_in(replies))} of {count(len(replies), 'item')} tried had the reply cut off by {limit}"

    def raise_budget(self, replies: Mapping[str, Reply], *, is_tight: bool, may_reason: bool) -> None:
        """Raise the budget where replies are cut or come near it, and see that the larger one is taken and enough."""
        cut, description = _cut_in(replies), self.describe_cuts(replies)
        used = max(reply.usage.output if reply.usage else 0 for reply in replies.values())
        if cut:
            # A model that now and then runs on after its answer still has a protocol that works.
            is_fault = 4 * len(cut) >= len(replies) or not all(reply.text.strip() for reply in cut.values())
            (self.found.faults if is_fault else self.found.remarks).append(description)
        elif self.budget and (2 * used > self.budget or (may_reason and self.budget < ROOMY_BUDGET)):
            self.found.remarks.append(f"max_tokens ({self.budget}) leaves the model little room to reason")
        elif not is_tight:
            return
        items = list(cut or replies)[: _MAX_RETRIED if cut else 1]
        for _ in range(_MAX_RAISES):
            if not self._loosen(cut):
                break
            # A longer budget does not help a model that has begun its answer and never ends it.
            cut = {item: reply for item, reply in _cut_in(self.ask(items)).items() if not reply.text.strip()}
            if not (items := list(cut)):
                return
        if cut:
            self.found.remarks.append("even then replies are cut, so lower the model's reasoning_effort too")

    def _loosen(self, cut: Mapping[str, Reply]) -> bool:
        """Drop the stop sequences or raise the budget. Returns False if nothing is left to change."""
        before = self._decode
        if "stop" in before and any(not reply.text.strip() for reply in cut.values()):
            self.found.changes["stop"] = []
        if (larger := min(larger_budget(self.budget), self._ceiling or larger_budget(self.budget))) > self.budget:
            self.found.changes["max_tokens"] = larger
        return self._decode != before
