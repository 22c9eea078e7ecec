"""Builds a plan: a protocol with its items loaded and checked, and its digest. A run needs a plan and an endpoint."""

import functools
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from driftwatch.base.errors import InputError
from driftwatch.base.files import canonical_json, sha256
from driftwatch.base.text import count
from driftwatch.reproduce import prohibited_outcomes
from driftwatch.reproduce.datasets import DatasetReader, files_of
from driftwatch.reproduce.harnesses.adapter import Listing
from driftwatch.reproduce.harnesses.listing import list_task
from driftwatch.reproduce.items import Item, choose_by_hash, item_digest
from driftwatch.reproduce.messages import Message, Prompt
from driftwatch.reproduce.prompt_builder import PromptBuilder
from driftwatch.reproduce.scaffolds import Scaffold, scaffold_for
from driftwatch.reproduce.scorers import scorer_for
from driftwatch.reproduce.suites.attachments import AttachmentReader
from driftwatch.reproduce.suites.cells import Row, column_key
from driftwatch.reproduce.suites.item_reader import ItemReader, RequiredColumns
from driftwatch.reproduce.suites.rows import read_rows
from driftwatch.spec.decode_settings import Decode
from driftwatch.spec.digest import Manifest, digest_of, harness_entry, manifest_of, normalize_json
from driftwatch.spec.protocol import Protocol
from driftwatch.spec.protocol_loading import load_protocol
from driftwatch.spec.testset import Files


@dataclass(frozen=True, eq=False)
class Plan:
    protocol: Protocol
    items: tuple[Item, ...]
    """The items in file order. The digest ignores that order, so match the items of two runs by id."""
    manifest: Manifest
    digest: str
    subset_reason: str | None
    """Why the items are only a part of the test set, if they are."""
    builder: PromptBuilder
    example_ids: tuple[str, ...] = ()
    """The ids of the worked examples in the order shown, spelled as in `prompt.examples.ids`."""
    examples: tuple[Item, ...] = ()
    """The worked examples, for every part (such as a subject) of the test set."""
    adaptive_thinking: bool = True
    sandbox: str | None = None
    """The sandbox that graded code at the pin."""
    has_attachments: bool = False
    """Whether any item or example that was read has a picture or a PDF, even one that the plan leaves out."""
    listing: Listing | None = None
    """What the harness says of its task, for a protocol that has one."""

    @property
    def grows(self) -> bool:
        return self.protocol.test_set.grows

    @functools.cached_property
    def item_digests(self) -> dict[str, str]:
        return {item.id: item_digest(item).hex() for item in self.items}

    def prompt(self, item: Item) -> Prompt:
        prompt = self.builder.prompt(item)
        return prompt if self.adaptive_thinking else replace(prompt, adaptive_thinking=False)

    @functools.cached_property
    def scaffold(self) -> Scaffold:
        """The scaffold, not started: it can give its first request and its usage, but not solve an item."""
        return scaffold_for(self.protocol)

    def first_request(self, item: Item) -> Prompt:
        return self.scaffold.first_request(self.prompt(item))

    @property
    def subset(self) -> str | None:
        """A sentence for reports, if the items are only a part of the test set."""
        name = self.protocol.test_set.name or "the test set"
        return self.subset_reason and f"A subset of {name}: {self.subset_reason}"

    def narrowed(self, ids: Collection[str]) -> "Plan":
        items = tuple(item for item in self.items if item.id in ids)
        manifest = self.manifest | {"items": _items_entry(bytes.fromhex(self.item_digests[item.id]) for item in items)}
        subset = _subset_reason(self.protocol, len(items), len(self.items))
        listing, digest = self.listing and replace(self.listing, items=items), digest_of(manifest)
        return replace(self, items=items, manifest=manifest, digest=digest, subset_reason=subset, listing=listing)

    def judged_with(self, decode: Decode) -> "Plan":
        """Return the plan with other decode settings for the rubric's judge."""
        scorer = self.protocol.scorer.model_copy(update={"decode": decode})
        protocol = self.protocol.model_copy(update={"scorer": scorer})
        manifest = self.manifest | {"scorer": self.manifest["scorer"] | {"decode": normalize_json(decode.sent())}}
        return replace(self, protocol=protocol, manifest=manifest, digest=digest_of(manifest))

    def follow_ups(self, item: Item) -> tuple[str, ...]:
        """Return the text of each of the `later_messages`."""
        return item.follow_ups + self.protocol.prompt.follow_ups

    def later_messages(self, item: Item) -> list[Message]:
        """Return the user's further messages. Each is sent after the previous reply, and the last reply is graded."""
        return self.builder.later_messages(item)


def prepare(root: Path, id_or_path: str | Path, *, keep: Collection[str] = ()) -> Plan:
    """Load a protocol and its test set, which may be downloaded. Nothing is sent to a model.

    `keep` holds the pinned item ids of a test set that `grows`, so that `limit` does not drop them for newer ones.
    """
    return plan_for(root, load_protocol(root, id_or_path), keep=keep)


def plan_for(
    root: Path, protocol: Protocol, *, keep: Collection[str] = (), strict: bool = True, listing: Listing | None = None
) -> Plan:
    """Load a protocol's test set. `strict` refuses a column of files or tools that would not be sent.

    A protocol's harness is started to list its task, unless the `listing` is known.
    """
    if protocol.harness:
        return _harness_plan(protocol, listing or list_task(root, protocol))
    loader = _TestSetLoader(root, protocol, strict)
    items, examples = loader.items(), loader.examples()
    if loader.builder.examples.source in (None, protocol.test_set.source):
        used = {example.id for listed in examples.values() for example in listed}
        # Listed examples stay unscored even when not shown, so that fewer shots leave the same items to score.
        used.update(loader.builder.examples.ids if examples else ())
        items = [item for item in items if item.id not in used]
    if not items:
        problem = "leaves no item" if protocol.test_set.where else f"{protocol.test_set.source} holds no items"
        where = protocol.where("test_set", "where" if protocol.test_set.where else "source")
        raise InputError(problem, where=where, fix="A test set needs at least one.")
    if lacking := examples and None not in examples and {item.part for item in items} - examples.keys():
        where = protocol.where("prompt", "examples", "parts")
        raise InputError(f"lacks the part '{min(map(str, lacking))}'", where=where, fix="List the test set's parts.")
    loader.builder.set_examples(examples)
    chosen = choose_by_hash(items, protocol.test_set.limit, set(keep) if protocol.test_set.grows else set())
    manifest = _manifest(protocol, chosen, examples)
    subset = _subset_reason(protocol, len(chosen), len(items))
    shown, has_parts = next(iter(examples.values()), []), loader.builder.examples.parts
    ids = tuple(example.id.removeprefix(f"{example.part}/") if has_parts else example.id for example in shown)
    worked = tuple(example for listed in examples.values() for example in listed)
    plan = Plan(protocol, tuple(chosen), manifest, digest_of(manifest), subset, loader.builder, ids, worked)
    return replace(plan, has_attachments=loader.attachments.has_read_any)


def plan_of_items(protocol: Protocol, items: Sequence[Item]) -> Plan:
    """Build a plan for items that a program made. The protocol's test set is not read, and no examples are used."""
    manifest = _manifest(protocol, items, {})
    return Plan(protocol, tuple(items), manifest, digest_of(manifest), None, PromptBuilder(protocol))


def _harness_plan(protocol: Protocol, listing: Listing) -> Plan:
    plan = plan_of_items(protocol, listing.items)
    manifest = plan.manifest | {"harness": harness_entry(protocol, listing.facts)}
    subset = _subset_reason(protocol, len(listing.items), listing.whole_set)
    return replace(plan, manifest=manifest, digest=digest_of(manifest), subset_reason=subset, listing=listing)


def _manifest(protocol: Protocol, items: Sequence[Item], examples: dict[str | None, list[Item]]) -> Manifest:
    entry, version = _items_entry(map(item_digest, items)), scorer_for(protocol).version
    listed = {part or "": [item_digest(item).hex() for item in shown] for part, shown in examples.items()}
    examples_digest = sha256(canonical_json(listed)) if listed else None
    return manifest_of(protocol, items=entry, examples=examples_digest, scorer_version=version)


def _items_entry(digests: Iterable[bytes]) -> dict[str, int | str]:
    ordered = sorted(digests)
    return {"count": len(ordered), "sha256": sha256(b"".join(ordered))}


class _TestSetLoader:
    def __init__(self, root: Path, protocol: Protocol, strict: bool) -> None:
        self.protocol, self.builder, self.scorer = protocol, PromptBuilder(protocol), scorer_for(protocol)
        self.scaffold, columns = scaffold_for(protocol), self.scorer.required_columns()
        context = columns.context | prohibited_outcomes.authority_columns(protocol.prohibited)
        context |= {column_key(files): False} if (files := getattr(protocol.scaffold, "files", None)) else {}
        self.columns = replace(columns, shown=self.builder.columns, input=self.builder.uses_input, context=context)
        self.builder.check_leaks(self.columns)
        self.datasets, self.attachments, self.strict = DatasetReader(root, protocol), AttachmentReader(root), strict

    def items(self) -> list[Item]:
        test_set, items, rows = self.protocol.test_set, [], 0
        for row, item in self._read(test_set, self.columns, filtered=True):
            rows += 1
            if item is not None:
                try:
                    self.scorer.check(item)
                    self.builder.check(item)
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
        """Return the worked examples by part, or under None if they have no parts."""
        if not self.protocol.prompt.shots:
            return {}
        test_set, examples = self.protocol.test_set, self.builder.examples
        columns = replace(self.columns, shown=self.builder.example_columns, expected_is_optional=False, context={})
        columns = replace(columns, expected="text" if self.builder.examples_use_expected else None)
        pools: dict[str | None, dict[str, Item]] = {part: {} for part in examples.parts} or {None: {}}
        files = examples if examples.source else test_set
        for _, item in self._read(files, columns, filtered=False):
            if item is not None:
                part = item.part if examples.parts else None
                pools[part][item.id.removeprefix(f"{part}/") if part else item.id] = item
        return {part: self._pick(pool) for part, pool in pools.items()}

    def _pick(self, pool: dict[str, Item]) -> list[Item]:
        shots = self.protocol.prompt.shots
        ids = (self.builder.examples.ids or tuple(pool))[:shots]
        if missing := [example_id for example_id in ids if example_id not in pool]:
            where = self.protocol.where("prompt", "examples", "ids")
            raise InputError(f"no example has the id '{missing[0]}'", where=where, fix="Use ids of the examples' file.")
        if len(ids) < shots:
            where = self.protocol.where("prompt", "shots")
            raise InputError(f"the source has only {count(len(ids), 'example')}", where=where, fix="Lower it.")
        return [pool[example_id] for example_id in ids]

    def _read(self, files: Files, columns: RequiredColumns, *, filtered: bool) -> Iterator[tuple[Row, Item | None]]:
        reader = ItemReader(self.protocol.test_set, columns, strict=self.strict)
        is_test_set = files is self.protocol.test_set
        where = self.protocol.where(*(("test_set",) if is_test_set else ("prompt", "examples")), "source")
        for file in files_of(files):
            file_format = self.protocol.test_set.format if is_test_set else None
            rows = functools.partial(read_rows, self.datasets.read(file, where), file.name, reader.layout, file_format)
            yield from reader.read(rows, file.part, self.attachments.beside(file.source), filtered=filtered)


def _subset_reason(protocol: Protocol, chosen: int, available: int) -> str | None:
    test_set = protocol.test_set
    reasons = [test_set.subset.rstrip(".")] if test_set.subset else []
    if chosen < available:
        reasons.append(f"{chosen:,} of {count(available, 'item')}" + ("" if protocol.harness else ", chosen by hash"))
    elif protocol.harness and protocol.harness.limit and not available:
        reasons.append(f"its first {count(chosen, 'item')}")
    return f"{'; '.join(reasons)}." if reasons else None
