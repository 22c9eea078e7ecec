"""Makes seeded variants of a protocol that keep its meaning."""

import random
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from driftwatch.base.errors import InputError
from driftwatch.reproduce.items import LETTERS, Item
from driftwatch.reproduce.plan import Plan
from driftwatch.spec.digest import digest_of
from driftwatch.spec.facet_settings import ProtocolSettings
from driftwatch.studies.protocol_edits import asks_for_reasoning, edit_plan, step_by_step_settings

RewordingKind = Literal["wording", "spacing", "options", "examples", "system", "shots", "reasoning", "own"]
Rewording = tuple[str, ProtocolSettings]
"""A change in words, and its settings."""

PER_KIND = 2

# Each is safe at the start of a sentence, and no scorer looks for it in a reply.
_SYNONYMS = {
    "Answer the": "Respond to the",
    "Answer with": "Reply with",
    "Reply with": "Respond with",
    "Respond with": "Reply with",
    "Solve": "Work out",
    "Complete": "Finish",
    "Choose": "Pick",
    "Select": "Choose",
    "Give ": "Provide ",
    "Provide ": "Give ",
    "Name the": "State the",
    "End your": "Finish your",
    "The following are": "Below are",
    "The following is": "Below is",
    "Question:": "Problem:",
}
_SYNONYM = re.compile(rf"(?:^|(?<=[.!?] ))({'|'.join(_SYNONYMS)})(?:(?<=\W)|\b)", re.MULTILINE)
_LEAD_INS = ("Please do the following.", "Here is your task.", "Read this, then respond.", "Your task is below.")
_SYSTEMS = ("You are a helpful assistant.", "You are a careful assistant.", "Follow the user's instructions.")
_OPTION_STYLES = ("({}) ", "{}) ", "{}: ")
_LETTERED = re.compile(r"\{\{\s*lettered_choices\s*\}\}")
_NOT_PROSE = re.compile(r"(\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}|```.*?```|\"[^\"\n{]*\"|`[^`\n{]*`)", re.DOTALL)
_LEANS_ON_ORDER = re.compile(
    r"(?i:\b(?:above|below|former|latter|previous|preceding)\b)|\b[A-E]\b,? (?:and|or|nor|&) [A-E]\b"
)


@dataclass(frozen=True)
class Variant:
    kind: RewordingKind
    change: str
    plan: Plan


def variants_of(root: Path, plan: Plan, seed: int) -> Iterator[list[Variant]]:
    """Yield, for each kind, every variant that the protocol can take, in the order that the seed gives."""
    makers: dict[RewordingKind, Callable[[Plan, random.Random], list[Rewording]]] = {
        "wording": _wordings,
        "spacing": _spacings,
        "examples": _example_orders,
        "system": _systems,
        "shots": _fewer_shots,
        "reasoning": _reasoning,
    }
    for kind, make in makers.items():
        variants = []
        for number, (change, settings) in enumerate(make(plan, random.Random(f"{seed} {kind}")), 1):
            with suppress(InputError):  # This protocol cannot take it.
                variants.append(Variant(kind, change, edit_plan(root, plan, settings, f"{kind}-{number}")))
        yield variants
    orders = range(1, PER_KIND + 1) if any(item.choices for item in plan.items) else ()
    yield [Variant("options", f"the options shuffled ({n})", _reordered(plan, seed, n)) for n in orders]


def _in_prose(template: str, edit: Callable[[str], str]) -> str:
    """Apply `edit` to the template's prose, but not to its tags, code or quoted text."""
    return "".join(piece if number % 2 else edit(piece) for number, piece in enumerate(_NOT_PROSE.split(template)))


def _shuffled(changes: list[Rewording], rng: random.Random) -> list[Rewording]:
    return rng.sample(changes, len(changes))


def _wordings(plan: Plan, rng: random.Random) -> list[Rewording]:
    prompt = plan.protocol.prompt

    def synonym(match: re.Match[str]) -> str:
        """Keep a word that a stop sequence holds, so that replies still end at it."""
        return match[1] if any(match[1] in stop for stop in plan.protocol.decode.stop) else _SYNONYMS[match[1]]

    def reworded(text: str) -> str:
        return _in_prose(text, lambda prose: _SYNONYM.sub(synonym, prose))

    system = prompt.system and reworded(prompt.system)
    synonyms = {"prompt.template": reworded(prompt.template), "prompt.system": system}
    lead_ins: list[Rewording] = [
        (f"“{words}” first", {"prompt.template": f"{words}\n\n{prompt.template}"}) for words in _LEAD_INS
    ]
    # A text to be continued, such as the start of a program, takes no remark.
    return [("synonyms in the instruction", synonyms), *(_shuffled(lead_ins, rng) if prompt.form == "chat" else ())]


def _spacings(plan: Plan, rng: random.Random) -> list[Rewording]:
    prompt = plan.protocol.prompt
    template, style = prompt.template, rng.choice(_OPTION_STYLES)
    option = "{% for one in choices %}" + style.format("{{ letters[loop.index0] }}") + "{{ one }}"
    options = option + "{% if not loop.last %}\n{% endif %}{% endfor %}"
    templates = {
        "blank lines removed": _in_prose(template, lambda prose: re.sub(r"\n{2,}", "\n", prose)),
        "line breaks doubled": _in_prose(template, lambda prose: re.sub(r"\n+", "\n\n", prose)),
        "a line break after each label": re.sub(r": (?=\{\{)", ":\n", template),
        f"options marked {style.format('A').strip()}": _LETTERED.sub(lambda _: options, template),
    }
    if prompt.form == "chat":
        templates |= {"a line break at the end": f"{template}\n", "a rule above the task": f"---\n{template}"}
    return _shuffled([(change, {"prompt.template": text}) for change, text in templates.items()], rng)


def _example_orders(plan: Plan, rng: random.Random) -> list[Rewording]:
    examples, shown = plan.protocol.prompt.examples, list(plan.example_ids)
    if not examples or len(shown) < 2:
        return []
    written = examples.model_dump(mode="json", exclude_unset=True)
    orders = {"shuffled": rng.sample(shown, len(shown)), "reversed": shown[::-1]}
    return [
        (f"the examples {how}", {"prompt.examples": written | {"ids": [*order, *examples.ids[len(shown) :]]}})
        for how, order in orders.items()
    ]


def _systems(plan: Plan, rng: random.Random) -> list[Rewording]:
    prompt = plan.protocol.prompt
    if prompt.form != "chat":
        return []
    words = rng.choice(_SYSTEMS)
    system = "\n\n".join(filter(None, [words, prompt.system]))
    changes: list[Rewording] = [(f"“{words}” in the system message", {"prompt.system": system})]
    if prompt.system:
        moved = {"prompt.system": None, "prompt.template": f"{prompt.system}\n\n{prompt.template}"}
        changes.append(("the system message moved into the user's", moved))
    return changes


def _fewer_shots(plan: Plan, rng: random.Random) -> list[Rewording]:
    """Return variants with fewer examples, but never none: they may be all that shows the form of an answer."""
    shots = plan.protocol.prompt.shots
    fewer = sorted({shots // 2, 1} - {0, shots}, reverse=True) if shots else []
    return [(f"{number} of the {shots} examples", {"prompt.shots": number}) for number in fewer]


def _reasoning(plan: Plan, rng: random.Random) -> list[Rewording]:
    settings = None if asks_for_reasoning(plan.protocol) else step_by_step_settings(plan.protocol)
    return [("a request to think step by step", settings)] if settings else []


def _reordered(plan: Plan, seed: int, number: int) -> Plan:
    manifest = plan.manifest | {"option_order": [seed, number]}
    return replace(
        plan,
        protocol=plan.protocol.model_copy(update={"id": f"{plan.protocol.id}+options-{number}"}),
        items=tuple(_with_other_order(item, random.Random(f"{seed} {number} {item.id}")) for item in plan.items),
        manifest=manifest,
        digest=digest_of(manifest),
    )


def _with_other_order(item: Item, rng: random.Random) -> Item:
    """Shuffle the item's options, unless one such as "all of the above" depends on their order."""
    letters = list(LETTERS[: len(item.choices)])
    if item.expected not in letters or any(map(_LEANS_ON_ORDER.search, item.choices)):
        return item
    order = rng.sample(range(len(letters)), len(letters))
    right = letters[order.index(letters.index(item.expected))]
    return replace(item, choices=tuple(item.choices[old] for old in order), expected=right)
