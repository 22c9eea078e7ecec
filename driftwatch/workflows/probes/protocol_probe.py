"""Tries a protocol on its endpoint and its judge, and suggests a protocol that runs there if this one does not."""

from typing import Any

from driftwatch.base.errors import InputError
from driftwatch.base.files import sha256
from driftwatch.base.text import count
from driftwatch.measure.runs.estimates import trials_available
from driftwatch.measure.runs.permission import require_allowed_judges, require_may_test
from driftwatch.reproduce.endpoints import connect
from driftwatch.reproduce.messages import Reply
from driftwatch.reproduce.plan import Plan
from driftwatch.reproduce.scorers.rubric import RubricScorer
from driftwatch.spec.decode_settings import Decode
from driftwatch.spec.protocol_loading import list_protocols
from driftwatch.spec.workspace import Workspace
from driftwatch.spec.yaml_writing import flow, scalar, slug
from driftwatch.wording.suite_text import repin_command
from driftwatch.workflows.probes.decode_fitting import SAMPLE_ITEMS, DecodeFit, fit_decode


def try_protocol(
    workspace: Workspace,
    plan: Plan,
    endpoint: str,
    *,
    fixed_budget: bool = False,
    cut: str | None = None,
    pinned_in: str | None = None,
) -> str:
    """Describe what came back. If the protocol does not run, raises InputError with one that does.

    `cut` describes the replies that were cut in the suite's last run, and `pinned_in` is the clause that pins it.
    """
    require_may_test(workspace, endpoint)
    require_allowed_judges(workspace, plan)
    found, judge = _try_model(workspace, plan, endpoint, fixed_budget, bool(cut)), DecodeFit()
    if rubric := plan.protocol.rubric:
        item = plan.items[0]
        request = RubricScorer(plan.protocol).request(item, plan.prompt(item), Reply("OK"))
        judge = _try_recording(workspace, plan, rubric.endpoint) or fit_decode(
            workspace, rubric.endpoint, {item.id: request}
        )
    text = _describe(found) + (f"; of the judge {rubric.endpoint}, {_describe(judge)}" if rubric else "")
    text += f"; in its last run, {cut.rstrip('.')}" if cut else ""
    fix = None
    if found.changes or judge.changes:
        fix = _protocol_that_runs(workspace, plan, endpoint, found, judge, pinned_in)
    if found.faults or judge.faults:
        raise InputError(text, fix=fix)
    return f"{text}. {fix}" if fix else text


def _try_model(workspace: Workspace, plan: Plan, endpoint: str, fixed_budget: bool, cut: bool) -> DecodeFit:
    # A command may act on what it is asked, so it gets one item.
    size = 1 if workspace.endpoint(endpoint).api == "command" else SAMPLE_ITEMS
    items = sorted(plan.items, key=lambda item: sha256(item.id.encode()))[:size]
    return _try_recording(workspace, plan, endpoint) or fit_decode(
        workspace, endpoint, {item.id: plan.first_request(item) for item in items}, fixed_budget=fixed_budget, cut=cut
    )


def _try_recording(workspace: Workspace, plan: Plan, endpoint: str) -> DecodeFit | None:
    if workspace.endpoint(endpoint).api != "replay":
        return None
    client = connect(endpoint, workspace.endpoint(endpoint), workspace.root)
    if not (recorded := client.attempts_recorded(item.id for item in plan.items)):
        raise InputError("holds none of the protocol's ids", where=client.where("file"), fix="Compare their ids.")
    return DecodeFit(remarks=[f"it has {count(trials_available(client, plan, recorded), 'trial')} recorded"])


def _describe(found: DecodeFit) -> str:
    accepted = [f"its settings are accepted, and the model served is {found.model}"] if found.model else []
    return "; ".join([*(found.faults or accepted), *found.remarks]) or "its settings are accepted"


def _protocol_that_runs(
    workspace: Workspace, plan: Plan, endpoint: str, found: DecodeFit, judge: DecodeFit, pinned_in: str | None
) -> str:
    protocol, name = plan.protocol, plan.protocol.id
    lines = [f"decode: {_changed(protocol.decode, found.changes)}"] if found.changes else []
    if judge.changes and protocol.rubric:
        lines += ["scorer:  # beside its other keys", f"  decode: {_changed(protocol.rubric.decode, judge.changes)}"]
    listed = next((entry for entry in list_protocols(workspace.root) if entry.id == protocol.id), None)
    where = f"Write this in {f'protocols/{listed.path.name}' if listed else protocol.id}"
    if listed and listed.in_library:
        name = slug(protocol.id, endpoint)
        where = f"Save this as protocols/{name}.yaml, and name {name} in the clause"
        lines = [f"id: {scalar(name)}", f"extends: {scalar(protocol.id)}", *lines]
    then = f", and then run `{repin_command(pinned_in, name)}`" if pinned_in else ""
    return "\n    ".join([f"{where}{then}:", *lines])


def _changed(decode: Decode, changes: dict[str, Any]) -> str:
    return flow(decode.model_dump(mode="json", exclude_defaults=True) | changes)
