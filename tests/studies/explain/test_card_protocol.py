"""From a card's words to changes of the pinned protocol."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftwatch.cards.facets import read_facets
from driftwatch.reproduce.prompt_templates import Template
from driftwatch.spec.protocol import Protocol
from driftwatch.studies.explain.card_protocol import card_protocol_for
from driftwatch.studies.protocol_edits import STEP_BY_STEP, as_template
from driftwatch.verdict.result import StatedClaim

PINNED = {"id": "p", "test_set": {"source": "p.csv"}, "decode": {"temperature": 0}, "scorer": {"type": "number"}}
SAMPLED = {"decode.temperature": 0.8}


def read(note, **keys):
    method = card_protocol_for(
        StatedClaim(methodology=read_facets(note), notes=(note,)), Protocol.model_validate(PINNED | keys)
    )
    return method.changes | method.implied, set(method.questions), method.upper_bound


def attempts(samples, aggregation, **keys):
    return {"attempts": {"samples": samples, "aggregation": aggregation, **keys}}


@pytest.mark.parametrize(
    ("note", "changes", "questions", "upper_bound"),
    [
        ("Zero-shot with greedy decoding.", {}, set(), False),
        ("Averaged over 8 runs.", {}, set(), False),
        ("Best-of-3 sampling.", attempts(3, "pass@k") | SAMPLED, {"attempts", "decode.temperature"}, True),
        ("Best-of-3 at temperature 0.6.", attempts(3, "pass@k") | {"decode.temperature": 0.6}, {"attempts"}, True),
        (
            "Best-of-4 at temperature 1, selected by mean log-probability.",
            attempts(4, "best_of", selector="logprob") | {"decode.temperature": 1},
            set(),
            False,
        ),
        ("We report maj@8.", attempts(8, "majority") | SAMPLED, {"decode.temperature"}, False),
        ("With majority voting.", {}, {"attempts"}, False),
        (
            "With chain-of-thought.",
            {"prompt.template": f"{{{{ input }}}}\n\n{STEP_BY_STEP}", "prompt.cot": True},
            set(),
            False,
        ),
        ("5-shot, with tools.", {}, {"prompt.shots", "prompt.tools"}, False),
        ('With the system prompt "Be exact."', {"prompt.system": "Be exact."}, set(), False),
        ("With an unpublished system message.", {}, {"prompt.system"}, False),
        ("With an internal system message and a code interpreter.", {}, {"prompt.system", "prompt.tools"}, False),
        ("Zero-shot, with a secret sauce.", {}, {"note.a secret sauce"}, False),
        ("With a custom system prompt.", {}, {"prompt.system"}, False),
        ("With high reasoning effort.", {"decode.reasoning_effort": "high"}, set(), False),
    ],
)
def test_what_is_rerun_and_what_is_asked(note, changes, questions, upper_bound):
    assert read(note) == (changes, questions, upper_bound)


def test_reasoning_is_not_asked_for_where_the_scorer_would_misread_it():
    assert read("With chain-of-thought.", scorer={"type": "exact"}) == ({}, {"prompt.cot"}, False)


def test_a_seed_would_make_the_samples_alike():
    assert read("Best-of-3.", decode={"temperature": 1, "seed": 7})[0] == attempts(3, "pass@k") | {"decode.seed": None}


@given(st.text("{}%#' a-", min_size=1))
def test_a_cards_text_never_becomes_a_template(text):
    assert Template(as_template(text), "card").render({}, "0") == text


@pytest.mark.parametrize(("later", "repeated"), [("Best-of-3, as before.", True), ("Best-of-5.", False)])
def test_a_question_is_repeated_only_if_it_is_about_the_same_setting(later, repeated):
    claims = (StatedClaim(methodology=read_facets(note), notes=(note,)) for note in ("Best-of-3.", later))
    then, now = (card_protocol_for(claim, Protocol.model_validate(PINNED)).questions["attempts"] for claim in claims)
    assert (replace(now, text="In other words?") == then) is repeated
