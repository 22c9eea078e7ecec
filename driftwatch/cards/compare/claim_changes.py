"""Lists what changed between two versions of a claim, or of a whole card."""

import functools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal

from driftwatch.cards.claim import Card, Claim, ClaimChange, FacetValue, StatedMethod
from driftwatch.cards.compare.pair_claims import may_lack_notes, may_still_stand, pair_claims, with_method_of
from driftwatch.cards.compare.text_diff import same_content
from driftwatch.cards.extract.card_models import PROPER_NAME
from driftwatch.cards.facets import FACET_NAMES, describe_facets, read_facets
from driftwatch.cards.names import Benchmarks, Mention, model_likeness, name_key, unbracketed

_FAMILY = r"[Tt]he [A-Z][\w.-]* (?:series|family)(?: (?:of )?models)?"
_LIST_GAP = re.compile(r"\s*(?:,|、|/|,? and|,? or)\s*")


def compare_claims(before: Claim, after: Claim) -> list[ClaimChange]:
    """Return the changes. `after` may be a successor's claim; its new name is `renamed`, which does not count."""
    same_heading = after.heading and name_key(after.heading) == name_key(before.heading)
    heading = after.heading if same_heading else after.benchmark
    change = functools.partial(ClaimChange, model=after.model, benchmark=heading, metric=after.metric)
    names = (before.model, after.model), (before.benchmark, after.benchmark)
    changes = [change(what="renamed", before=old, after=new) for old, new in names if name_key(old) != name_key(new)]
    if before.value != after.value:
        changes.append(change(what="value", before=before.printed, after=after.printed))
    if before.language and after.language and before.language != after.language:
        return changes
    before = _without_stale_quotes(before, after)
    facets = _facet_changes(before.methodology, after.methodology)
    same_notes = before.notes == after.notes or same_content(
        _comparable_notes(before, after), _comparable_notes(after, before)
    )
    same_labels = _same_labels(before, after)
    if same_notes and sorted(before.notes) != sorted(after.notes) and _only_respelled(before, after, facets):
        facets = {}
    if facets or not same_notes or not same_labels:
        old_text, new_text = _method_text(before, after, facets), _method_text(after, before, facets)
        changes.append(change(what="methodology", before=old_text, after=new_text, facets=facets))
    elif _note_words(before, after) != _note_words(after, before):
        old_text, new_text = _method_text(before, after, {}), _method_text(after, before, {})
        changes.append(change(what="wording", before=old_text, after=new_text))
    return changes


def compare_cards(old: Card, new: Card) -> list[ClaimChange]:
    pairs, removed, added = pair_claims(old.claims, new.claims)
    pairs = [(was, with_method_of(was, now) if may_lack_notes(was, now, new) else now) for was, now in pairs]
    changes = [change for before, after in pairs for change in compare_claims(before, after)]
    standing = {(name_key(claim.benchmark), claim.value) for claim in new.claims}
    for claim in removed:
        repeated = (name_key(claim.benchmark), claim.value) in standing
        # A sentence that went or was reworded withdraws nothing while the card still gives its number.
        if new.complete and not (claim.origin == "prose" and repeated) and not may_still_stand(claim, new):
            changes.append(_added_or_removed(claim, "removed"))
    changes += [_added_or_removed(claim, "added") for claim in added]
    reported = {name_key(change.benchmark) for change in changes if change.what == "methodology"}
    methods = _compare_methods(old.methods, new.methods)
    return changes + [change for change in methods if name_key(change.benchmark) not in reported]


def _added_or_removed(claim: Claim, what: Literal["added", "removed"]) -> ClaimChange:
    before, after = (None, claim.printed) if what == "added" else (claim.printed, None)
    name = claim.heading or claim.benchmark
    return ClaimChange(model=claim.model, benchmark=name, what=what, before=before, after=after, metric=claim.metric)


def _compare_methods(old: Sequence[StatedMethod], new: Sequence[StatedMethod]) -> Iterator[ClaimChange]:
    later = {_known().identity(method.benchmark): method for method in new}
    for method in old:
        if (after := later.get(_known().identity(method.benchmark))) is not None:
            claims = [Claim(model="", printed="", value=0, **each.model_dump()) for each in (method, after)]
            changes = (each for each in compare_claims(*claims) if each.what != "renamed")
            yield from (each.model_copy(update={"model": None}) for each in changes)


@functools.cache
def _known() -> Benchmarks:
    return Benchmarks()


def _facet_changes(
    old: Mapping[str, FacetValue], new: Mapping[str, FacetValue]
) -> dict[str, tuple[FacetValue | None, FacetValue | None]]:
    def plain(value: FacetValue | None) -> object:
        return name_key(value) if isinstance(value, str) else value

    changed = (name for name in FACET_NAMES if plain(old.get(name)) != plain(new.get(name)))
    return {name: (old.get(name), new.get(name)) for name in changed}


def _only_respelled(before: Claim, after: Claim, facets: Mapping[str, tuple[object, object]]) -> bool:
    """Return whether the facets differ only because a typo in the notes hid one from the patterns."""
    in_notes = {name for note in {*before.notes} ^ {*after.notes} for name in read_facets(note)}
    return all(None in pair and name in in_notes for name, pair in facets.items())


def _same_labels(before: Claim, after: Claim) -> bool:
    if before.origin != after.origin:
        return True
    old, new = before.benchmark, after.benchmark
    if name_key(old) != name_key(new) and name_key(unbracketed(old)) == name_key(unbracketed(new)):
        return False
    old, new = (re.sub(r"(?i)\bacc\b\.?", "accuracy", f"{each.metric or ''} {each.label}") for each in (before, after))
    old, new = (re.sub(r"(?i)\bscores?\b", "", re.sub(r"(?i)\bem\b", "exact match", text)) for text in (old, new))
    return name_key(old) == name_key(new) or same_content([old], [new])


def _without_stale_quotes(before: Claim, after: Claim) -> Claim:
    """Drop notes that quote the old score. They stop governing when the score moves, which is no second change."""
    quoting = [note for note in before.notes if _quotes(note, before)]
    if before.value == after.value or not quoting or any(_quotes(note, after) for note in after.notes):
        return before
    lost = {name for note in quoting for name in read_facets(note)} - after.methodology.keys()
    facets = {name: value for name, value in before.methodology.items() if name not in lost}
    notes = tuple(note for note in before.notes if note not in quoting)
    return before.model_copy(update={"notes": notes, "methodology": facets})


def _quotes(note: str, claim: Claim) -> bool:
    return len(claim.printed) > 2 and bool(re.search(rf"(?<![\d.]){re.escape(claim.printed)}(?!\.?\d)", note))


def _comparable_notes(claim: Claim, other: Claim) -> list[str]:
    """Return the notes without what may differ under one method: scores, the model's name, other listed benchmarks."""
    notes = []
    for note in claim.notes:
        if _quotes(note, claim):
            note = re.sub(r"(?<![\w.=-])(?:\d{2,4}\.\d+|\d\d(?=%))", "", note.replace(claim.printed, ""))
        note = _without_listed(note, claim).removeprefix(f"{claim.benchmark}: ")
        names = map(re.escape, sorted(filter(None, (claim.model, other.model)), key=len, reverse=True))
        notes.append(re.sub(rf"(?<![\w-])(?:{'|'.join([*names, _FAMILY])})(?![\w-])", "model", note))
    return notes


def _without_listed(note: str, claim: Claim) -> str:
    """Remove the other names from a list that holds the claim's own benchmark or model."""
    own = _known().covered_by(claim.benchmark)
    note = _without_others(note, _known().mentions(note), lambda name: _known().identity(name) in own)
    models = [Mention(*each.span(), each[0]) for each in PROPER_NAME.finditer(note) if model_likeness(each[0])]
    return _without_others(note, models, lambda name: name_key(claim.model).startswith(name_key(name)))


def _without_others(note: str, mentions: list[Mention], is_own: Callable[[str], bool]) -> str:
    lists: list[list[Mention]] = []
    for each in mentions:
        if not lists or not _LIST_GAP.fullmatch(note, lists[-1][-1].end, each.start):
            lists.append([])
        lists[-1].append(each)
    for names in reversed(lists):
        if own_names := [each.name for each in names if is_own(each.name)]:
            note = f"{note[: names[0].start]}{' '.join(own_names)}{note[names[-1].end :]}"
    return note


def _note_words(claim: Claim, other: Claim) -> set[str]:
    """Return the words of each note, without spacing, order and quoted scores."""
    return {" ".join(sorted(re.findall(r"\w+", note))) for note in _comparable_notes(claim, other)}


def _method_text(claim: Claim, other: Claim, facets: Mapping[str, object]) -> str | None:
    """Return what this version says of its method that the other does not."""
    notes = [note for note in claim.notes if note not in other.notes]
    in_notes = {name for note in notes for name in read_facets(note)}
    labels = []
    if not _same_labels(claim, other):
        is_renamed = name_key(claim.benchmark) != name_key(other.benchmark)
        labels = [claim.benchmark if is_renamed else "", claim.metric or "", claim.label]
    stated = {name: claim.methodology[name] for name in facets if name in claim.methodology and name not in in_notes}
    return " ".join(filter(None, (*labels, describe_facets(stated), *notes))) or None
