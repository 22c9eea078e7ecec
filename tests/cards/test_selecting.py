import pytest

from driftwatch.base.errors import InputError
from driftwatch.cards.claim import Card, Claim
from driftwatch.cards.compare.claim_changes import compare_cards, compare_claims
from driftwatch.cards.select import select_claim
from driftwatch.cards.successors import later_versions, versioned_names
from driftwatch.documents.source_file import SourceUnreadable
from tests.support.cards import card, claim, markdown_table, page, results
from tests.support.machine import shared

FAMILY = markdown_table(
    [["Model", "HumanEval", "HumanEval+"], ["Acme 2", "84.0", "79.1"], ["Acme 2 Mini", "70.2", "65.3"]]
)
TWO_TABLES = (
    f"# Acme Coder\n\n## Base\n\n{markdown_table(results('60.1', '65.0'))}\n## Chat\n\n{markdown_table(results())}"
)


def followed(before, after, model="Acme Coder", **where):
    pinned = Claim.model_validate_json(claim(before, model=model, **where).model_dump_json())
    return select_claim(
        Card.model_validate_json(card(after).model_dump_json()), model, "HumanEval", where, previous=pinned
    )


@pytest.mark.parametrize(
    ("model", "benchmark", "value"),
    [
        ("Acme 2", "HumanEval", 84.0),
        ("acme-2", "human eval", 84.0),
        ("Acme 2", "HumanEval+", 79.1),
        ("Acme 2", "HumanEval Plus", 79.1),
        ("Acme 2 Mini", "HumanEval", 70.2),
        ("Acme", "HumanEval", None),
        ("Acme 2", "Human", None),
    ],
)
def test_names_match_whole(model, benchmark, value):
    found = claim(FAMILY, benchmark, model)
    assert (found and found.value) == value


@pytest.mark.parametrize("lost", ["| Acme 2 | 84.0 | 79.1 |\n", "84.0"])
def test_a_lost_claim_is_not_replaced_by_its_neighbour(lost):
    before = FAMILY.replace("70.2", "84.0").replace("79.1", "84.0")
    assert (
        followed(before, before.replace(lost.replace("79.1", "84.0"), "" if "|" in lost else "-", 1), "Acme 2") is None
    )


@pytest.mark.parametrize(
    ("old", "new"), [("Acme 2 |", "Acme 2 Mini |"), ("Acme 2 |", "Acme 3 |"), ("HumanEval |", "HumanEval+ |")]
)
def test_another_model_or_benchmark_with_the_same_score_is_no_rename(old, new):
    before = markdown_table([["Model", "HumanEval"], ["Acme 2", "84.0"]])
    assert followed(before, before.replace(old, new), "Acme 2") is None
    assert [each.what for each in compare_cards(card(before), card(before.replace(old, new)))] == ["removed", "added"]


@pytest.mark.parametrize(
    "name", ["Acme Coder (March)", "acme/Acme-Coder", "Acme AI Coder", "Acme Coder v1.0", "Acme Coder 7B"]
)
def test_a_renamed_row_is_followed(name):
    before = markdown_table(results())
    after = before.replace("Acme Coder", name)
    assert followed(before, after).model == name
    assert {each.what for each in compare_cards(card(before), card(after))} == {"renamed"}


def test_several_matches_are_listed_with_the_way_to_choose():
    with pytest.raises(InputError) as raised:
        claim(TWO_TABLES)
    assert "60.1 (Acme Coder, HumanEval; table 1): where: {table: 1}" in str(raised.value)
    assert "84.0 (Acme Coder, HumanEval; table 2): where: {table: 2}" in str(raised.value)
    assert claim(TWO_TABLES, table=2).value == claim(TWO_TABLES, table="chat").value == 84.0


def test_where_takes_a_metric_or_a_facet():
    rows = [["Model", "HumanEval pass@1", "HumanEval pass@10", "MMLU (0-shot)", "MMLU (5-shot)", "MMLU"]]
    body = markdown_table([*rows, ["Acme Coder", "84.0", "91.0", "66.0", "71.2", "70.0"]])
    assert claim(body, metric="Pass@1").value == claim(body, "HumanEval pass@1").value == 84.0
    assert claim(body, "MMLU", shots=0).value == 66.0
    assert claim(body, "MMLU (5-shot)").value == 71.2
    assert claim(body, "MMLU", shots="not stated").value == 70.0


def test_matches_that_agree_are_one_claim():
    assert claim(TWO_TABLES.replace("60.1", "84.0")).value == 84.0


def test_a_claim_stays_with_its_table():
    base, chat = TWO_TABLES.split("## Chat")
    assert followed(TWO_TABLES, f"## Chat{chat.replace('84.0', '87.0')}\n{base}", table=2).value == 87.0
    assert followed(f"## Chat{chat}", TWO_TABLES.replace("84.0", "87.0")).value == 87.0
    assert followed(TWO_TABLES, base, table=2) is None


def test_a_claim_is_not_lost_because_the_facet_that_chose_it_changed():
    before = markdown_table(results("84.0*")) + "\n*Greedy decoding."
    assert followed(before, before.replace("Greedy decoding", "Best-of-3"), greedy=True).methodology["samples"] == 3


@pytest.mark.parametrize(
    "after",
    [
        "<h1>Welcome</h1><p>This space is reserved.</p>",
        page("<div><span>Code</span> <span>84.0</span></div>"),
        page("<p>Les résultats sont dans le tableau et sur la page.</p>"),
    ],
)
def test_an_absence_that_proves_nothing(after):
    with pytest.raises(SourceUnreadable):
        followed(f"This is the card of the model, with the scores.\n\n{markdown_table(results())}", after)


def test_a_real_card_without_the_score_has_withdrawn_it():
    assert followed(markdown_table(results()), page("<p>We have withdrawn the 84.0 that stood here.</p>")) is None


def test_a_successor_is_compared_without_regard_to_its_name():
    before = markdown_table(results()) + "\nAcme Coder is run with greedy decoding."
    after = claim(before.replace("Coder", "Coder 2").replace("84.0", "87.0"), model="Acme Coder 2")
    assert [each.what for each in compare_claims(claim(before), after)] == ["renamed", "value"]


def test_a_real_revision_that_moved_a_score_and_added_a_note():
    before, after = (
        shared(f"cards/revisions/wizardcoder-15b-greedy/{name}.md").read_bytes() for name in ("before", "after")
    )
    pinned, now = claim(before, model="WizardCoder-15B-V1.0"), followed(before, after, "WizardCoder-15B-V1.0")
    assert (pinned.methodology, now.methodology) == ({}, {"greedy": True})
    assert [(each.what, each.before, each.after) for each in compare_claims(pinned, now)] == [
        ("value", "57.3", "59.8"),
        ("methodology", None, "(All results are greedy decoding pass@1 score.)"),
    ]


@pytest.mark.parametrize(
    ("model", "text", "found"),
    [
        ("Acme Coder", "Today we release Acme Coder 2, and retire Acme Chat 3.", ["Acme Coder 2"]),
        ("Acme 2", "Introducing Acme 2.5 and Acme 3 Mini. Acme 1.5 and Acme 2 Mini remain.", ["Acme 2.5"]),
        ("Acme 2", "Acme 3 Is Here", ["Acme 3"]),
        ("Acme 2", "Acme 2.0 scores 84.0, where Acme 7B scored 60.", []),
        ("Acme Coder", "Acme Coder 84.0 | Acme Coder 7B | © Acme Coder 2026", []),
        ("Acme-3.9-7B-Instruct", "Try acme/Acme-3.10-7B-Instruct or Acme-4-70B-Instruct.", ["Acme-3.10-7B-Instruct"]),
        ("acme-2025-03-01", "Models: acme-2024-11-20, acme-2025-06-05", ["acme-2025-06-05"]),
        ("Acme 3.5 Swift", "Acme Swift 4 replaces it.", ["Acme Swift 4"]),
        ("Acme-V2", "Acme-V3 is out.", ["Acme-V3"]),
    ],
)
def test_later_versions(model, text, found):
    assert later_versions(model, versioned_names([text])) == found
    assert later_versions(model, card(f"# News\n\n{text}").mentions) == found
