"""Drafts a clause: finds the claim that a person means and the terms that select it, and writes the YAML."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import combinations

from driftwatch.base.errors import InputError
from driftwatch.cards.claim import Card, Claim, FacetValue
from driftwatch.cards.facets import FACET_NAMES, Facets, not_stated_in
from driftwatch.cards.names import Benchmarks, is_out_of_ten, name_key
from driftwatch.cards.select import select_claim
from driftwatch.spec.clause import Where
from driftwatch.spec.yaml_writing import comment, flow, scalar

Spellings = Mapping[str, Sequence[str]]

_LOWER_IS_BETTER = re.compile(r"(?i)\b(wer|cer|ppl|perplexity|bpb|loss|error|hallucination rate)\b|↓")
_NO_CEILING = re.compile(r"(?i)\b(elo|rating|ppl|perplexity|bpb|loss)\b")
_MAX_NOTES = 5


@dataclass(frozen=True)
class CitedClaim:
    """A claim, with the terms by which a clause names it."""

    claim: Claim
    benchmark: str
    where: Facets
    scale: str | None = None
    """The scale as YAML, where it is not the default."""
    lower_is_better: bool = False


def matching_claims(
    card: Card, model: str, benchmark: str, where: Mapping[str, FacetValue], spellings: Spellings
) -> list[Claim]:
    """Return the claims that fit; `model` and `benchmark` may be empty. Whole names win over parts of names."""
    if model and benchmark:
        with suppress(InputError):
            if claim := select_claim(card, model, benchmark, where, benchmarks=spellings):
                return [claim]
    claims, known = list(card.claims), Benchmarks(spellings)
    exact = [each for each in claims if name_key(each.model) == name_key(model)]
    claims = exact or [each for each in claims if name_key(model) in name_key(each.model)]
    exact = [each for each in claims if known.identity(each.benchmark) == known.identity(benchmark)]
    claims = exact or [each for each in claims if name_key(benchmark) in name_key(each.benchmark)]
    if not where:
        return claims
    select = partial(select_claim, where=where, benchmarks=spellings)
    return [each for each in claims if select(Card(claims=(each,)), each.model, each.benchmark)]


def cite(card: Card, claim: Claim, source: str, asked: Mapping[str, FacetValue], spellings: Spellings) -> CitedClaim:
    """Return the claim with the fewest conditions, beyond those `asked` for, under which a clause selects it."""
    for benchmark, where in _descriptions(claim, asked):
        with suppress(InputError):
            found = select_claim(card, claim.model, benchmark, where, benchmarks=spellings)
            if found and (found.value, found.methodology) == (claim.value, claim.methodology):
                about = f"{claim.benchmark} {claim.metric or ''} {claim.label}"
                is_lower_better = bool(_LOWER_IS_BETTER.search(about))
                return CitedClaim(claim, benchmark, where, _scale(card, claim, about), is_lower_better)
    problem = f"nothing on the card tells {claim.printed} from the other {claim.benchmark} scores of {claim.model}"
    raise InputError(problem, where=source, fix="Pick the score where a table states it.")


def _descriptions(claim: Claim, asked: Mapping[str, FacetValue]) -> Iterator[tuple[str, dict[str, FacetValue]]]:
    """Yield benchmark names and conditions to try, first those that a vendor's edit is least likely to break."""
    own = {"metric": claim.metric, **claim.methodology, "label": claim.label or None, "table": claim.table}
    own |= {"origin": claim.origin} | {name: "not stated" for name in ("metric", *FACET_NAMES) if own.get(name) is None}
    usable = [(name, value) for name, value in own.items() if value is not None and name in Where.model_fields]
    names = list(dict.fromkeys([claim.benchmark, f"{claim.benchmark} {claim.label}".strip()]))
    for size in range(4):
        for conditions in combinations(usable, size):
            yield from ((name, {**asked, **dict(conditions)}) for name in names)


def _scale(card: Card, claim: Claim, about: str) -> str | None:
    """Guess the scale from all the numbers for the benchmark, since one weak model's 0.9 may be per cent."""
    values = [each.value for each in card.claims if (each.benchmark, each.table) == (claim.benchmark, claim.table)]
    table = [each.value for each in card.claims if each.table == claim.table] or [claim.value]
    if not 0 <= claim.value <= 100 or _NO_CEILING.search(about):
        return "open"
    if is_out_of_ten(claim.value, about):
        return "[1, 10]"
    fractions = sum(value <= 1 for value in table) > len(table) / 2
    return "[0, 1]" if fractions and max(values, default=claim.value) <= 1 else None


def draft_clause(
    clause_id: str, vendor: str, source: str, cited: CitedClaim, endpoint: str | None, protocol: str | None
) -> str:
    claim = cited.claim
    lines = [
        "# Drafted from the card. Check it against the contract, then run `driftwatch pin`.",
        f"id: {scalar(clause_id)}",
        "contract:",
        f"  vendor: {scalar(vendor)}",
        "  # reference: the contract and its section",
        "  # text: the promise, in the contract's words",
        "  # renews: 2027-03-31",
        f"endpoint: {scalar(endpoint)}" if endpoint else "# endpoint: a name under `endpoints` in driftwatch.yaml",
        "headline:",
        f"  sources: [{scalar(source)}]",
        f"  model: {scalar(claim.model)}",
        f"  benchmark: {scalar(cited.benchmark)}",
        *([f"  where: {flow(cited.where)}"] if cited.where else []),
        f"  cited: {scalar(claim.value)}  # today's number on the card; write the contract's if it differs",
        *([f"  scale: {cited.scale}  # guessed from the card's numbers"] if cited.scale else []),
        *(["  better: lower  # guessed from the metric's name"] if cited.lower_is_better else []),
        *(line for note in claim.notes[:_MAX_NOTES] for line in comment(f'The card says: "{note}"', "  ")),
    ]
    if not_stated := not_stated_in(claim.methodology):
        lines += comment(f"Not stated on the card: {', '.join(not_stated)}.", "  ")
    bound = "at_most: the promised error rate" if cited.lower_is_better else "at_least: the promised score"
    if endpoint and protocol:
        lines += ["pinned:", f"  protocol: {scalar(protocol)}", f"  # {bound}, in points"]
    elif protocol:
        lines += ["# To rerun the benchmark too, name an endpoint above and add:"]
        lines += [f"# pinned: {{protocol: {protocol}}}"]
    else:
        lines += ["# The library has no protocol for this benchmark. To rerun it, write one in protocols/ and add:"]
        lines += ["# pinned: {protocol: its-id}"]
    return "\n".join(lines) + "\n"
