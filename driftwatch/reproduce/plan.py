"""A protocol with its items loaded and checked, and its digest taken: all that a run needs but an endpoint."""

import functools
import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from driftwatch.base.errors import InputError
from driftwatch.base.files import canonical_json, sha256
from driftwatch.base.text import count
from driftwatch.reproduce import prohibited_outcomes
from driftwatch.reproduce.datasets import DatasetReader, files_of
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.messages import Prompt
from driftwatch.reproduce.prompt_builder import PromptBuilder
from driftwatch.reproduce.scaffolds import Scaffold, scaffold_for
from driftwatch.reproduce.scorers import scorer_for
from driftwatch.reproduce.suites.cells import Row, column_key
from driftwatch.reproduce.suites.item_reader import ItemReader
from driftwatch.reproduce.suites.rows import read_rows
from driftwatch.spec.decode_settings import Decode
from driftwatch.spec.digest import Manifest, digest_of, manifest_of, normalize_json
from driftwatch.spec.protocol import Protocol
from driftwatch.spec.protocol_files import load_protocol
from driftwatch.spec.testset import Files

_ITEM_JSON = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


@dataclass(frozen=True, eq=False)
class Plan:
    protocol: Protocol
    items: tuple[Item, ...]
    """In the order of the file. The digest ignores that order, so match the items of two runs by id."""
    manifest: Manifest
    digest: str
    subset: str | None
    """A sentence, where the items are only a part of the test set."""
    prompter: PromptBuilder
    example_ids: tuple[str, ...] = ()
    """As `prompt.examples.ids` would name them, in the order shown."""
    examples: tuple[Item, ...] = ()
    """The worked examples of all parts."""
    adaptive_thinking: bool = True
    sandbox: str | None = None
    """The one that graded the pin's code."""

    @property
    def grows(self) -> bool:
        return self.protocol.test_set.grows

    @functools.cached_property
    def item_digests(self) -> dict[str, str]:
        return {item.id: _item_digest(item).hex() for item in self.items}

    def prompt(self, item: Item) -> Prompt:
        prompt = self.prompter.prompt(item)
        return prompt if self.adaptive_thinking else replace(prompt, adaptive_thinking=False)

    @functools.cached_property
    def scaffold(self) -> Scaffold:
        """Not started: it can only tell what it would ask."""
        return scaffold_for(self.protocol)

    def first_request(self, item: Item) -> Prompt:
        """The first request that is sent for the item."""
        return self.scaffold.first_request(self.prompt(item))

    def narrowed(self, ids: Collection[str]) -> "Plan":
        """The same protocol on some of its items."""
        items = tuple(item for item in self.items if item.id in ids)
        manifest = self.manifest | {"items": _items_entry(bytes.fromhex(self.item_digests[one.id]) for one in items)}
        subset = _subset(self.protocol, len(items), len(self.items))
        return replace(self, items=items, manifest=manifest, digest=digest_of(manifest), subset=subset)

    def judged_with(self, decode: Decode) -> "Plan":
        """The same protocol, with other decode settings for its rubric's judge."""
        scorer = self.protocol.scorer.model_copy(update={"decode": decode})
        protocol = self.protocol.model_copy(update={"scorer": scorer})
        manifest = self.manifest | {"scorer": self.manifest["scorer"] | {"decode": normalize_json(decode.sent())}}
        return replace(self, protocol=protocol, manifest=manifest, digest=digest_of(manifest))

    def follow_ups(self, item: Item) -> tuple[str, ...]:
        """The user's further messages, each sent after the reply to the one before. The last reply is graded."""
        return item.follow_ups + self.protocol.prompt.follow_ups


def prepare(root: Path, id_or_path: str | Path, *, keep: Collection[str] = ()) -> Plan:
    """Load a protocol and its test set, which may be downloaded. Nothing is sent to a model.

    `keep` holds the pinned ids of a growing suite, which a `limit` then does not give up for newer items.
    """
    return plan_for(root, load_protocol(root, id_or_path), keep=keep)


def plan_for(root: Path, protocol: Protocol, *, keep: Collection[str] = ()) -> Plan:
    loader = _Loader(root, protocol)
    items, examples = loader.items(), loader.examples()
    if loader.prompter.examples.source in (None, protocol.test_set.source):
        used = {example.id for listed in examples.values() for example in listed}
        used.update(loader.prompter.examples.ids if examples else ())  # Fewer shots leave the same items to score.
        items = [item for item in items if item.id not in used]
    if not items:
        problem = "leaves no item" if protocol.test_set.where else f"{protocol.test_set.source} holds no items"
        where = protocol.where("test_set", "where" if protocol.test_set.where else "source")
        raise InputError(problem, where=where, fix="A test set needs at least one.")
    if lacking := examples and None not in examples and {item.part for item in items} - examples.keys():
        where = protocol.where("prompt", "examples", "parts")
        raise InputError(f"lacks the part '{min(map(str, lacking))}'", where=where, fix="List the test set's parts.")
    loader.prompter.set_examples(examples)
    chosen = _limited(items, protocol.test_set.limit, set(keep) if protocol.test_set.grows else set())
    manifest = manifest_of(
        protocol,
        items=_items_entry(map(_item_digest, chosen)),
        examples=_examples_digest(examples),
        scorer_version=loader.scorer.version,
    )
    subset = _subset(protocol, len(chosen), len(items))
    shown = next(iter(examples.values()), [])
    ids = tuple(one.id.removeprefix(f"{one.part}/") if loader.prompter.examples.parts else one.id for one in shown)
    worked = tuple(example for listed in examples.values() for example in listed)
    return Plan(protocol, tuple(chosen), manifest, digest_of(manifest), subset, loader.prompter, ids, worked)


def plan_of_items(protocol: Protocol, items: Sequence[Item]) -> Plan:
    """For items that a program made. The protocol's test set is not read, and it takes no examples."""
    manifest = manifest_of(
        protocol,
        items=_items_entry(map(_item_digest, items)),
        examples=None,
        scorer_version=scorer_for(protocol).version,
    )
    return Plan(protocol, tuple(items), manifest, digest_of(manifest), None, PromptBuilder(protocol))


def _items_entry(digests: Iterable[bytes]) -> dict[str, int | str]:
    ordered = sorted(digests)
    return {"count": len(ordered), "sha256": sha256(b"".join(ordered))}


class _Loader:
    def __init__(self, root: Path, protocol: Protocol) -> None:
        self.protocol, self.prompter, self.scorer = protocol, PromptBuilder(protocol), scorer_for(protocol)
        self.scaffold, needs = scaffold_for(protocol), self.scorer.required_columns()
        context = needs.context | prohibited_outcomes.authority_columns(protocol.prohibited)
        context |= {column_key(files): False} if (files := getattr(protocol.scaffold, "files", None)) else {}
        self.needs = replace(needs, shown=self.prompter.columns, input=self.prompter.uses_input, context=context)
        self.prompter.check_sight(self.needs)
        self.fetcher = DatasetReader(root, protocol)

    def items(self) -> list[Item]:
        test_set, items, rows = self.protocol.test_set, [], 0
        for row, item in self._read(test_set, ItemReader(test_set, self.needs), filtered=True):
            rows += 1
            if item is not None:
                try:
                    self.scorer.check(item)
                    self.prompter.check(item)
                    self.scaffold.check(item)
                    if item.context:
                        prohibited_outcomes.check_authority(self.protocol.prohibited, item)
                except ValueError as error:
                    raise row.error(str(error)) from None
                items.append(item)
        if test_set.rows not in (None, rows):
            problem = f"the source has {count(rows, 'row')}, not {test_set.rows:,}"
            raise InputError(problem, where=self.protocol.where("test_set", "rows"), fix="Use the right file.")
        return items

    def examples(self) -> dict[str | None, list[Item]]:
        """By part, where the examples have parts."""
        if not self.protocol.prompt.shots:
            return {}
        test_set, examples = self.protocol.test_set, self.prompter.examples
        needs = replace(self.needs, shown=self.prompter.example_columns, expected_is_optional=False, context={})
        needs = replace(needs, expected="text" if self.prompter.examples_use_expected else None)
        pools: dict[str | None, dict[str, Item]] = {part: {} for part in examples.parts} or {None: {}}
        for _, item in self._read(
            examples if examples.source else test_set, ItemReader(test_set, needs), filtered=False
        ):
            if item is not None:
                part = item.part if examples.parts else None
                pools[part][item.id.removeprefix(f"{part}/") if part else item.id] = item
        return {part: self._pick(pool) for part, pool in pools.items()}

    def _pick(self, pool: dict[str, Item]) -> list[Item]:
        shots = self.protocol.prompt.shots
        ids = (self.prompter.examples.ids or tuple(pool))[:shots]
        if missing := [one for one in ids if one not in pool]:
            where = self.protocol.where("prompt", "examples", "ids")
            raise InputError(f"no example has the id '{missing[0]}'", where=where, fix="Use ids of the examples' file.")
        if len(ids) < shots:
            where = self.protocol.where("prompt", "shots")
            raise InputError(f"the source has only {count(len(ids), 'example')}", where=where, fix="Lower it.")
        return [pool[one] for one in ids]

    def _read(self, files: Files, reader: ItemReader, *, filtered: bool) -> Iterator[tuple[Row, Item | None]]:
        is_test_set = files is self.protocol.test_set
        where = self.protocol.where(*(("test_set",) if is_test_set else ("prompt", "examples")), "source")
        for file in files_of(files):
            form = self.protocol.test_set.format if is_test_set else None
            rows = functools.partial(read_rows, self.fetcher.read(file, where), file.name, reader.layout, form)
            yield from reader.read(rows, file.part, filtered=filtered)


def _item_digest(item: Item) -> bytes:
    """Empty parts are left out, so that a part which a later release adds changes no digest."""
    parts = {
        "id": item.id,
        "input": item.input,
        "expected": item.expected,
        "slice": item.slice,
        "choices": item.choices or None,
        "history": item.history or None,
        "follow_ups": item.follow_ups or None,
        "shown": item.shown or None,
        "hidden": item.hidden or None,
        "context": item.context or None,
    }
    text = _ITEM_JSON.encode({name: part for name, part in parts.items() if part is not None})
    return hashlib.sha256(text.encode()).digest()[:16]


def _examples_digest(examples: dict[str | None, list[Item]]) -> str | None:
    listed = {part or "": [_item_digest(item).hex() for item in items] for part, items in examples.items()}
    return sha256(canonical_json(listed)) if listed else None


def _limited(items: Sequence[Item], limit: int | None, keep: set[str]) -> Sequence[Item]:
    """The choice rests on the ids alone, so protocols that differ in prompt or scorer get the same items."""
    if limit is None or limit >= len(items):
        return items
    ranked = sorted((item.id for item in items), key=lambda one: (one not in keep, sha256(one.encode())))
    chosen = set(ranked[:limit])
    return [item for item in items if item.id in chosen]


def _subset(protocol: Protocol, chosen: int, available: int) -> str | None:
    test_set = protocol.test_set
    reasons = [test_set.subset.rstrip(".")] if test_set.subset else []
    if chosen < available:
        reasons.append(f"{chosen:,} of {count(available, 'item')}, chosen by hash")
    return f"A subset of {test_set.name or 'the test set'}: {'; '.join(reasons)}." if reasons else None
