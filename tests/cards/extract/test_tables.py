import pytest

from tests.support.cards import card, claim, html_table, markdown_table, page, results, scores


def table(*lines):
    return markdown_table([[cell.strip() for cell in line.split(";")] for line in lines])


@pytest.mark.parametrize(
    "lines",
    [
        ("Model; Quux", "Zorblax; 84.0"),
        ("Benchmark; Zorblax", "Quux; 84.0"),
        ("Task; Zorblax", "Quux; 84"),
        ("; Zorblax", "Quux; 84.0%"),
        ("; Quux", "Zorblax; 84.0"),
        ("Model; Benchmark; Score", "Zorblax; Quux; 84.0"),
        ("Benchmark; Model; Result", "Quux; Zorblax; 84.0"),
        ("Benchmark; Score", "Quux; 84.0"),
        ("Metric; Value", "Quux; 84.0"),
        ("Eval; Metric; Shots; Zorblax", "Quux; acc; 5; 84.0"),
        ("Rank; Model; Params; Released; Quux; Price ($/M)", "1; Zorblax; 7B; 2026-03-01; 84.0; 0.50"),
        ("Model; Quux (pass@1)", "**Zorblax**; **84.0**"),
        ("Quux", "84.0"),
    ],
)
def test_small_tables_with_invented_names(lines):
    assert scores("# Zorblax\n\n## Results\n\n" + table(*lines)) == {("Zorblax", "Quux", 84.0)}


@pytest.mark.parametrize("lines", [("Model; Quux", "Zorblax 2; 84.0"), ("Benchmark; Zorblax 2", "Quux; 84")])
def test_a_bare_table_is_read(lines):
    assert scores(table(*lines)) == {("Zorblax 2", "Quux", 84.0)}


@pytest.mark.parametrize(
    ("cell", "printed", "value", "error"),
    [
        ("84.0 ± 1.2", "84.0", 84.0, 1.2),
        ("84.0% (+/- 1.2)", "84.0", 84.0, 1.2),
        (r"$84.0 \pm 1.2$", "84.0", 84.0, 1.2),
        (r"$\mathbf{84.0}$", "84.0", 84.0, None),
        ("84.0<sub>1.20</sub>", "84.0", 84.0, 1.2),
        ("84.0 (+3.1)", "84.0", 84.0, None),
        ("84.0 ↑", "84.0", 84.0, None),
        ("84.0 [81.2, 86.8]", "84.0", 84.0, None),
        ("84.0 🥇", "84.0", 84.0, None),
        ("84,0 %", "84,0", 84.0, None),
        ("0.840", "0.840", 0.84, None),
        ("2,439", "2,439", 2439, None),
        ("84.0<sup>12</sup>", "84.0", 84.0, None),
        ("84²", "84", 84.0, None),
        ("~~81.0~~ 84.0", "84.0", 84.0, None),
        ("[84.0](https://acme.example/run)", "84.0", 84.0, None),
        ("84.0% (138/164)", "84.0", 84.0, None),
        ("138/164", "138", 138, None),
    ],
)
def test_one_score_in_a_cell(cell, printed, value, error):
    found = [each for each in card(markdown_table(results(cell))).claims if each.benchmark == "HumanEval"]
    assert [(each.printed, each.value, each.error) for each in found] == [(printed, value, error)]


@pytest.mark.parametrize("cell", ["-", "n/a", "TBD", "7B", "128K", "2026/01", "2026-01-15", "$0.50", "3-5", "12 ms"])
def test_cells_that_hold_no_score(cell):
    assert claim(markdown_table(results(cell))) is None


@pytest.mark.parametrize(
    ("label", "cell", "expected"),
    [
        ("HumanEval (+)", "60.4 (55.5)", [("HumanEval", None, 60.4), ("HumanEval+", None, 55.5)]),
        ("HumanEval / HumanEval+", "60.4 / 55.5", [("HumanEval", None, 60.4), ("HumanEval+", None, 55.5)]),
        ("SQuAD (EM/F1)", "60.4/75.5", [("SQuAD", "EM", 60.4), ("SQuAD", "F1", 75.5)]),
        ("SQuAD (EM / F1)", "- / 75.5", [("SQuAD", "F1", 75.5)]),
        ("MBPP (pass@1 / pass@10)", "60.4 / 75.5", [("MBPP", "pass@1", 60.4), ("MBPP", "pass@10", 75.5)]),
    ],
)
def test_two_scores_in_a_cell(label, cell, expected):
    found = card(table(f"Model; {label}", f"Acme 2; {cell}")).claims
    assert [(each.benchmark, each.metric, each.value) for each in found] == expected


def test_two_settings_in_a_cell_keep_their_own_facets():
    found = card(table("Model; MMLU (0-shot / 5-shot); GSM8K", "Acme 2; 60.4 / 65.5; 70.1 (8-shot)")).claims
    assert [(each.benchmark, each.value, each.methodology) for each in found] == [
        ("MMLU", 60.4, {"shots": 0}),
        ("MMLU", 65.5, {"shots": 5}),
        ("GSM8K", 70.1, {"shots": 8}),
    ]


@pytest.mark.parametrize(
    "lines",
    [
        ("Model; Parameters; Context length; Input price; Release date", "Acme 2; 7.2; 8192; 0.50; 2026"),
        ("Hyperparameter; Value", "n_layers; 32", "d_model; 4096", "Dropout; 0.1", "Adam epsilon; 0.001"),
        ("Dataset; Tokens; Weight; Epochs", "Books; 26; 4.5%; 2.2", "C4; 175; 15.0%; 1.1"),
        ("Plan; Monthly; Seats", "Team; 19.99; 5", "Business; 49.99; 20"),
        ("Model; Latency (ms); Tokens/s; GPU memory (GB)", "Acme 2; 120.5; 88.1; 14.2"),
        ("Model; Input; Output", "Acme 2; $0.50; $1.50"),
        ("Training Loss; Epoch; Step; Validation Loss", "0.52; 1.0; 500; 0.48"),
    ],
)
def test_tables_of_other_numbers(lines):
    assert scores("# Acme 2\n\n" + table(*lines)) == set()


@pytest.mark.parametrize(
    "lines",
    [
        ("Benchmark; Shots; Metric; Acme 2", "MMLU; 5; acc; 71.2"),
        ("Model; MMLU", "Shots; 5", "Metric; acc", "Acme 2; 71.2"),
        ("Model; MMLU", "; 5-shot acc", "Acme 2; 71.2"),
        ("Model; MMLU<br>5-shot, acc", "Acme 2; 71.2"),
        ("Model; MMLU (acc, 5-shot)", "Acme 2; 71.2"),
        ("Benchmark; Metric; Acme 2", "MMLU; 5-shot, acc; 71.2"),
        ("Benchmark; Acme 2; Setting", "MMLU (acc); 71.2; 5-shot"),
        ("Model; 5-shot MMLU acc", "Acme 2; 71.2"),
    ],
)
def test_settings_wherever_the_table_puts_them(lines):
    (found,) = card(table(*lines)).claims
    assert (found.model, found.benchmark, found.metric, found.methodology) == ("Acme 2", "MMLU", "acc", {"shots": 5})


def test_stacked_headers_and_spans():
    found = card(
        page("""<table><tr><th rowspan=2>Area<th rowspan=2>Benchmark<th colspan=2>Acme 2<th rowspan=2>Rival 3
        <tr><th>low<th>high
        <tr><td rowspan=2>Code<td>HumanEval<td>80.1<td>84.0<td>79.0
        <tr><td>MBPP<td colspan=2>not run<td>60.5</table>""")
    ).claims
    assert [(each.model, each.benchmark, each.value, each.methodology.get("reasoning_effort")) for each in found] == [
        ("Acme 2", "HumanEval", 80.1, "low"),
        ("Acme 2", "HumanEval", 84.0, "high"),
        ("Rival 3", "HumanEval", 79.0, None),
        ("Rival 3", "MBPP", 60.5, None),
    ]


def test_a_table_of_metrics_takes_its_benchmark_from_the_heading():
    found = card("# Acme\n\n## HumanEval\n\n" + table("Model; pass@1; pass@10", "Acme 2; 84.0; 91.5")).claims
    assert [(each.benchmark, each.metric, each.methodology) for each in found] == [
        ("HumanEval", "pass@1", {}),
        ("HumanEval", "pass@10", {"samples": 10, "aggregation": "pass@k"}),
    ]


def test_one_name_at_several_sizes():
    assert scores(table("Model; Size; MMLU", "Acme; 7B; 60.1", "; 13B; 65.2", "Rival; 7B; 58.0")) == {
        ("Acme 7B", "MMLU", 60.1),
        ("Acme 13B", "MMLU", 65.2),
        ("Rival", "MMLU", 58.0),
    }


@pytest.mark.parametrize("fence", ["", "```\n"])
def test_a_harness_printout(fence):
    printout = table(
        "Tasks; Version; Filter; n-shot; Metric; ; Value; ; Stderr",
        "gsm8k; 3; flexible-extract; 5; exact_match; ↑; 0.7521; ±; 0.0119",
        "; ; strict-match; 5; exact_match; ↑; 0.7011; ±; 0.0126",
    )
    found = card(f"# Acme 2\n\n{fence}{printout}{fence}").claims
    assert [(each.model, each.benchmark, each.value, each.error, each.methodology) for each in found] == [
        ("Acme 2", "gsm8k", 0.7521, 0.0119, {"shots": 5}),
        ("Acme 2", "gsm8k", 0.7011, 0.0126, {"shots": 5}),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "<table><tr><td>HumanEval</td><td>84.0</td></tr></table>",
        "<table><tr><th>HumanEval</th><td>84.0</td></tr></table>",
        f"<table><tr><td><h2>Results</h2>{html_table(results()[:2])}</td><td>Side bar</td></tr></table>",
        f"<div role=tabpanel hidden>{html_table(results()[:2])}</div>",
        "<div role=table><div role=row><span role=columnheader>Benchmark</span><span role=columnheader>Acme Coder"
        "</span></div><div role=row><span role=cell>HumanEval</span><span role=cell>84.0</span></div></div>",
        "<dl><dt>HumanEval</dt><dd>84.0%</dd></dl>",
        "<div class=stat><div>HumanEval</div><div>84.0%</div></div>",
        "<div class=stat><div>84.0%</div><div>HumanEval</div></div>",
        "<ul><li>HumanEval: 84.0</li></ul>",
        "<ul><li>HumanEval (pass@1): 84%</li></ul>",
    ],
)
def test_other_ways_to_lay_out_a_score(content):
    assert scores(page(content)) == {("Acme Coder", "HumanEval", 84.0)}


def test_commented_out_tables_are_not_claims():
    assert scores(f"# Acme\n\nText <!--\n\n{markdown_table(results())}\n-->") == set()


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Acme Coder scores 84.0% on HumanEval.", [("Acme Coder", "HumanEval", 84.0)]),
        ("It achieves 84.0 pass@1 on the HumanEval benchmark.", [("Acme Coder", "HumanEval", 84.0)]),
        ("On HumanEval, Acme Coder reaches 84%.", [("Acme Coder", "HumanEval", 84.0)]),
        ("Its MMLU score of 71.2 is 3.1 points higher than before.", [("Acme Coder", "MMLU", 71.2)]),
        ("Zorblax 3 achieves 55.5% on Quux.", [("Zorblax 3", "Quux", 55.5)]),
        (
            "It gets 84.0 on HumanEval and 71.2 on MMLU.",
            [("Acme Coder", "HumanEval", 84), ("Acme Coder", "MMLU", 71.2)],
        ),
        (
            "It scores 84.0 and 71.2 on HumanEval and MMLU, respectively.",
            [("Acme Coder", "HumanEval", 84), ("Acme Coder", "MMLU", 71.2)],
        ),
        ("Acme Coder improves on HumanEval from 80.1 to 84.0.", [("Acme Coder", "HumanEval", 84.0)]),
        ("On HumanEval, a test of coding, Acme Coder now leads at 84.0%.", [("Acme Coder", "HumanEval", 84)]),
        ("On MMLU, its accuracy rose from 70% last year to 71.2% today.", [("Acme Coder", "MMLU", 71.2)]),
        ("It solves 84% of HumanEval problems.", [("Acme Coder", "HumanEval", 84)]),
        (
            "It completes 84.0% of tasks on HumanEval, compared to 80.5% for GPT-4o.",
            [("Acme Coder", "HumanEval", 84), ("GPT-4o", "HumanEval", 80.5)],
        ),
        ("It obtains 84.0/71.2 on HumanEval/MMLU.", [("Acme Coder", "HumanEval", 84), ("Acme Coder", "MMLU", 71.2)]),
        ("It knows a lot (MMLU 5-shot: 71.2).", [("Acme Coder", "MMLU", 71.2)]),
        ("In our tests, Llama-3-8B did well. Its MMLU score is 66.6.", [("Llama-3-8B", "MMLU", 66.6)]),
        ("It solves 20% more problems on HumanEval.", []),
        ("It retains 99.1% of the MMLU score.", []),
        ("It beats Rival 3 by 4.5% on HumanEval.", []),
        ("HumanEval has 164 problems, and 12.5% of them time out.", []),
        ("We ran HumanEval at temperature 0.2 with Python 3.11.", []),
    ],
)
def test_scores_in_prose(sentence, expected):
    found = card(f"# Acme Coder\n\n{sentence}").claims
    assert [(each.model, each.benchmark, each.value) for each in found] == expected


def test_a_claim_knows_its_place():
    found = claim("# Acme Coder\n\n## Results\n\n" + markdown_table(results()))
    assert (found.table, found.line, found.section, found.page) == (1, 5, "Results", None)


def test_a_row_that_is_only_a_metric_goes_on_with_the_benchmark_above():
    found = card(table("Benchmark; Acme Coder", "MATH; 51.2", "maj@8; 60.4", "MMLU; 71.2")).claims
    assert [(each.benchmark, each.methodology.get("samples")) for each in found] == [
        ("MATH", None),
        ("MATH", 8),
        ("MMLU", None),
    ]


def test_thinking_in_a_name_is_a_mode_only_beside_the_other_mode():
    def efforts(other):
        found = card(table(f"Benchmark; Acme-Thinking; {other}", "MMLU; 71.2; 65.0")).claims
        return [each.methodology.get("reasoning_effort") for each in found]

    assert (efforts("Rival 3"), efforts("Acme-NonThinking")) == ([None, None], ["thinking", "non-thinking"])


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Retail 86.2%<br>Airline 70.0%", [(86.2, "Retail", {}), (70, "Airline", {})]),
        ("Retail: 86.2, Airline: 70.0", [(86.2, "Retail", {}), (70, "Airline", {})]),
        ("w/ tools: 84.0<br>w/o tools: 71.2", [(84, "", {"tools": True}), (71.2, "", {"tools": False})]),
        ("100% (python)<br>87.0% (no tools)", [(100, "", {"tools": True}), (87, "", {"tools": False})]),
        ("84.0 (Python)<br>71.2 (Java)", [(84, "Python", {}), (71.2, "Java", {})]),
        ("5-shot 86.4%", [(86.4, "", {"shots": 5})]),
        ("138/164 (84.1%)", [(84.1, "", {})]),
        ("7.9/10", [(7.9, "out of 10", {})]),
        ("GPT 4.1<br>GPT 4.5", []),
        ("temperature: 0.6, top_p: 0.95", []),
    ],
)
def test_a_cell_may_label_its_scores(cell, expected):
    rows = [["Benchmark", "Acme Coder"], ["Tau-bench", cell], ["MMLU", "60.5"], ["DROP", "61.5"], ["BBH", "62.5"]]
    found = [each for each in card(markdown_table(rows)).claims if each.benchmark.startswith("Tau")]
    assert [(each.value, each.label, each.methodology) for each in found] == expected


def test_benchmarks_may_head_groups_of_models():
    body = table("Model; pass@1", "HumanEval; ", "Llama-3-8B; 33.6", "MBPP; ", "Llama-3-8B; 43.6")
    assert scores(body) == {("Llama-3-8B", "HumanEval", 33.6), ("Llama-3-8B", "MBPP", 43.6)}


def test_a_setting_that_is_no_facet_still_tells_a_score_from_its_neighbour():
    body = table("Benchmark; Setting; Acme Coder", "HLE; no tools; 23.9", "; heavy; 51.0")
    assert [(each.label, each.value) for each in card(body).claims] == [("", 23.9), ("heavy", 51)]
