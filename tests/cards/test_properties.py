import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftwatch.cards.compare.claim_changes import compare_cards
from driftwatch.cards.compare.text_diff import word_diff
from driftwatch.documents.source_file import SourceUnreadable
from tests.support.cards import card, html_table, markdown_table, page

MODELS = ["Acme 2", "Acme 2 Mini", "Zorblax-7B", "GPT-4o", "Rival (March)", "Nimbus"]
BENCHMARKS = ["HumanEval", "HumanEval+", "MMLU (5-shot)", "GSM8K (8-shot, CoT)", "QuuxBench", "MBPP pass@1", "Tickets"]
STYLES = ["{}", "**{}**", "<u>{}</u>", " {}% ", "<span style='color:red'>{}</span>"]


@st.composite
def grids(draw):
    models = draw(st.lists(st.sampled_from(MODELS), min_size=1, max_size=4, unique=True))
    benchmarks = draw(st.lists(st.sampled_from(BENCHMARKS), min_size=1, max_size=4, unique=True))
    scores = st.integers(1, 999).map(lambda tenths: f"{tenths / 10}")
    return [["Model", *benchmarks], *([model, *(draw(scores) for _ in benchmarks)] for model in models)]


def transposed(grid):
    return [
        ["Benchmark", *(row[0] for row in grid[1:])],
        *(list(column) for column in list(zip(*grid, strict=True))[1:]),
    ]


def read(grid):
    return card(f"# Results\n\n{markdown_table(grid)}\nNote: greedy decoding.")


@pytest.mark.slow
@given(grids(), st.sampled_from(STYLES), st.randoms())
def test_restyling_reordering_or_transposing_keeps_the_claims(grid, style, random):
    original = read(grid)
    assert len(original.claims) == (len(grid) - 1) * (len(grid[0]) - 1)
    styled = [grid[0], *([row[0], *map(style.format, row[1:])] for row in random.sample(grid[1:], len(grid) - 1))]
    as_html = card(page(f"<h2>Results</h2>{html_table(transposed(grid))}<p><i>Note:</i> greedy decoding.</p>"))
    for other in (read(styled), read(transposed(styled)), as_html):
        assert compare_cards(original, other) == []


@pytest.mark.slow
@given(grids(), st.data())
def test_one_edited_cell_is_exactly_one_change(grid, data):
    before = read(grid)
    row, column = data.draw(st.integers(1, len(grid) - 1)), data.draw(st.integers(1, len(grid[0]) - 1))
    old, grid[row][column] = grid[row][column], "100.0"
    found = compare_cards(before, read(transposed(grid) if data.draw(st.booleans()) else grid))
    assert [(each.what, each.model, each.before, each.after) for each in found] == [
        ("value", grid[row][0], old, "100.0")
    ]


@given(st.text("ab .,-\n"), st.text("ab .,-\n"))
def test_a_word_diff_holds_both_texts(before, after):
    pieces = word_diff(before, after)
    assert "".join(text for kind, text in pieces if kind != "added") == before
    assert "".join(text for kind, text in pieces if kind != "removed") == after


SEEDS = [
    b"---\nmodel-index:\n- name: A\n  results:\n  - dataset: "
    b"{name: MMLU, args: {n_shot: 5}}\n    metrics: [{value: 1.5}]\n---\n"
    b"# Acme 2\n\nAcme 2 scores 84.0% on HumanEval (0-shot), except "
    b"MMLU.[^1] See the [methodology](http://a.example/m).\n\n"
    b"| Model | Size | HumanEval (+) | MMLU (EM/F1) |\n|---|---|---|---|\n| Acme 2* | 7B | 84.0 (80.1) | 70.1/71.2 |\n"
    b"| Shots | | 0 | 5 |\n\n* Best-of-3, T=0.2, max tokens 4k.\n\n[^1]: Greedy.\n",
    b"<html><head><meta charset=utf-8></head><body><h1>Acme 2</h1><table><caption>Table 1: 5-shot</caption>"
    b"<tr><th rowspan=2>Benchmark<th colspan=2>Acme 2<tr><th>low<th>high<tr><td colspan=3>Code"
    b"<tr><td>HumanEval<td>84.0<sup><a href=#n>1</a></sup><td>85.0 &plusmn; 1.2<tfoot><tr><td>* pass@10</table>"
    b"<ol start=1><li id=n>Greedy.</ol></body></html>",
]
PIECES = [
    b"",
    b"|",
    b"\n",
    b"<td>",
    b"</table>",
    b"<sup>",
    b"(",
    b")",
    b"[",
    b"/",
    b"*",
    b"\xff",
    b"\x00",
    b"9" * 30,
    b".",
    b"<!--",
    b"\xc2\xb2",
    b"\xd9\xa3",
]


@pytest.mark.slow
@settings(max_examples=400)
@given(
    st.sampled_from(SEEDS),
    st.lists(st.tuples(st.integers(0, 520), st.integers(0, 25), st.sampled_from(PIECES)), max_size=8),
)
def test_a_mutated_card_is_read_or_refused(body, edits):
    for at, length, piece in edits:
        body = body[:at] + piece + body[at + length :]
    with contextlib.suppress(SourceUnreadable):
        found = card(body)
        assert compare_cards(found, found) == []


@pytest.mark.parametrize(
    "body",
    [
        "<html><body>" + "<div>" * 5000 + "x",
        "> " * 5000 + "x",
        "[" * 50_000,
        "<table>" + "<tr><td colspan=200>1.5<td colspan=200>2.5" * 2000,
        "x " * 1_500_000,
    ],
    ids=["nested elements", "nested quotes", "nested links", "spans", "long Markdown"],
)
def test_past_a_limit_a_card_is_refused(body):
    with pytest.raises(SourceUnreadable, match="limit"):
        card(body)
