"""Tables that are not marked up as tables."""

import pytest

from tests.support.cards import card, changes, html_table, page, scores

ROWS = [["Benchmark", "Acme Coder", "Rival 3"], ["HumanEval", "84.0%", "80.5%"], ["MMLU", "71.2%", "70.3%"]]
NOTE = "<p>All scores use greedy decoding.</p>"


def cells(row, cell="<div>{}</div>"):
    return "".join(map(cell.format, row))


def boxes(rows, cell="<div>{}</div>", row="<div>{}</div>"):
    return "\n".join(row.format(cells(each, cell)) for each in rows)


LAYOUTS = {
    "rows": f"<div>{boxes(ROWS)}</div>{NOTE}",
    "a note in the same box": f"<section><h2>Results</h2>{boxes(ROWS)}{NOTE}</section>",
    "head and body": f"<div><div>{boxes(ROWS[:1])}</div><div>{boxes(ROWS[1:])}</div></div>{NOTE}",
    "wrapped cells": f"<div>{boxes(ROWS, '<div><p><span>{}</span></p></div>')}</div>{NOTE}",
    "a list": f"<ul>{boxes(ROWS, '<span>{}</span>', '<li>{}</li>')}</ul>{NOTE}",
    "a band": f"<div>{boxes(ROWS[:2])}<div>Knowledge</div>{boxes(ROWS[2:])}</div>{NOTE}",
    "a grid by class": f'<div class="grid md:grid-cols-3">{"".join(map(cells, ROWS))}</div>{NOTE}',
    "a grid by style": f'<div style="grid-template-columns: repeat(3, 1fr)">{"".join(map(cells, ROWS))}</div>{NOTE}',
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_table_of_boxes_gives_the_claims_of_a_real_one(layout):
    real, built = page(html_table(ROWS) + NOTE), page(LAYOUTS[layout])
    assert (scores(built), len(scores(built)), changes(real, built)) == (scores(real), 4, [])


def test_rows_without_a_header_give_no_score_to_the_wrong_benchmark():
    assert scores(page(f"<div>{boxes(ROWS[1:])}</div>{NOTE}")) == set()


@pytest.mark.parametrize("order", [1, -1])
def test_tiles_stay_tiles(order):
    tiles = boxes([row[:2][::order] for row in ROWS[1:]])
    found = scores(page(f'<div class="grid grid-cols-2">{tiles}</div>'))
    assert found == {("Acme Coder", "HumanEval", 84), ("Acme Coder", "MMLU", 71.2)}


def test_a_logo_names_a_model_and_a_tooltip_gives_settings():
    label = 'MMLU <span data-tooltip="5-shot">ⓘ</span>'
    rows = [["Model", label], ['<img alt="Acme Coder logo" src="a.png">', "71.2"], ["Rival 3", "70.3"]]
    first = card(page(html_table(rows))).claims[0]
    assert (first.model, first.benchmark, first.methodology) == ("Acme Coder", "MMLU", {"shots": 5})


GRID = """
+-----------+------------+---------+
| Benchmark | Acme Coder | Rival 3 |
+===========+============+=========+
| HumanEval | 84.0       | 80.5    |
+-----------+------------+---------+
| MMLU      | 71.2       | 70.3    |
+-----------+------------+---------+
"""
BOXED = """
┏━━━━━━━━━━━┳━━━━━━━━━━━━┳━━━━━━━━━┓
┃ Benchmark ┃ Acme Coder ┃ Rival 3 ┃
┡━━━━━━━━━━━╇━━━━━━━━━━━━╇━━━━━━━━━┩
│ HumanEval │ 84.0       │ 80.5    │
│ MMLU      │ 71.2       │ 70.3    │
└───────────┴────────────┴─────────┘
"""


@pytest.mark.parametrize("drawn", [GRID, BOXED], ids=["grid", "boxed"])
@pytest.mark.parametrize("fence", ["", "```"])
def test_a_table_that_a_program_drew(drawn, fence):
    assert scores(f"# Acme Coder\n\n{fence}{drawn}{fence}\n") == scores(page(html_table(ROWS)))
