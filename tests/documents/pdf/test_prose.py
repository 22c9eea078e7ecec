import pytest

from driftwatch.documents.document import Heading, Link
from tests.support.pdf import PROSE, bare_pdf, grid, paragraphs, read, tables, text, typeset


def said(body):
    return [block.text for block in paragraphs(read(body))]


@pytest.mark.parametrize("columns", [1, 2, 3])
@pytest.mark.parametrize("justify", ["true", "false"])
@pytest.mark.parametrize("style", ["spacing: 1.2em", "spacing: 0.65em, first-line-indent: 1.5em"])
def test_paragraphs_survive_any_wrapping(columns, justify, style):
    written = [f"Part {name} finds official differences. " + (PROSE * 3).strip() for name in "ABCDEF"]
    source = f"""#set page(columns: {columns}, height: 13cm, header: [Acme report], numbering: "1 of 1")
        #set par(justify: {justify}, {style})\n""" + "\n\n".join(written)
    found = said(typeset(source))
    assert " ".join(found) == " ".join(written)
    assert [paragraph[:6] for paragraph in found if "Part" in paragraph] == [paragraph[:6] for paragraph in written]


@pytest.mark.parametrize(
    ("end", "start", "joined"),
    [
        ("tempera-", "ture", "temperature"),
        ("zero-", "shot", "zero-shot"),
        ("5-", "shot", "5-shot"),
        ("SWE-", "Bench", "SWE-Bench"),
        ("chain-of-", "thought", "chain-of-thought"),
        ("pre-", "and post", "pre- and post"),
        ("https://example.com/", "method", "https://example.com/method"),
    ],
)
def test_only_a_typesetters_hyphen_is_removed(end, start, joined):
    lead = "All of the scores in this report were measured in the same way with"
    assert said(bare_pdf([text(72, 100, f"{lead} {end}"), text(72, 112, f"{start} as usual.")])) == [
        f"{lead} {joined} as usual."
    ]


def test_a_paragraph_goes_on_past_a_footnote_and_a_floating_table():
    table = "figure(table(columns: 2, [Task], [Acme], [MMLU], [88.1]), caption: [Scores.], placement: top)"
    source = f"#set page(height: 9cm)\nStart#footnote[At temperature 0.] {PROSE * 5}#{table}{PROSE * 4}"
    first, *rest = paragraphs(read(typeset(source)))
    (note,) = (block for block in rest if block.label)
    assert first.markers == ("1",)
    assert first.text.startswith(f"Start {PROSE * 5}".strip())
    assert (note.label, note.text) == ("1", "At temperature 0.")


def test_notes_under_a_table_are_one_paragraph_each_even_on_the_next_page():
    rows = [["Benchmark", "Acme 2"], ["MMLU", "88.1*"], ["GSM8K", "92.0†"]]
    notes = [text(72, 60, "* 5-shot, greedy decoding", 8), text(72, 70, "† majority vote of 32 samples", 8)]
    assert said(bare_pdf(grid(rows, top=680), notes)) == ["* 5-shot, greedy decoding", "† majority vote of 32 samples"]


def test_short_lines_that_each_state_a_thing_stay_apart():
    lines = ["MMLU: 5-shot with greedy decoding.", "GSM8K: 8-shot with chain of thought and a vote.", "DROP: 3-shot"]
    assert said(bare_pdf([text(72, 100 + 13 * at, line) for at, line in enumerate(lines)])) == lines


def test_a_sentence_at_the_same_place_on_every_page_is_kept_but_the_footer_is_not():
    pages = [
        [text(72, 72, f"All scores below are {shots}-shot."), text(72, 770, f"Acme report, page {number}", 8)]
        for number, shots in enumerate((5, 8, 0), 1)
    ]
    assert said(bare_pdf(*pages)) == [f"All scores below are {shots}-shot." for shots in (5, 8, 0)]


def test_headings_have_levels_in_the_appendix_too():
    source = f"""#set heading(numbering: "1.1")\n= Results\n{PROSE}\n== Coding\n{PROSE}\n=== Agents\n{PROSE}
        #counter(heading).update(0)\n#set heading(numbering: "A.1")\n= Evaluation details\n== MMLU\n{PROSE}"""
    headings = [(block.text, block.level) for block in read(typeset(source)).blocks if isinstance(block, Heading)]
    assert headings == [
        ("1 Results", 1),
        ("1.1 Coding", 2),
        ("1.1.1 Agents", 3),
        ("A Evaluation details", 1),
        ("A.1 MMLU", 2),
    ]


def test_unnumbered_headings_are_ranked_by_size():
    document = read(typeset(f"= Acme 2\n{PROSE}\n== Results\n{PROSE}\n== Limits\n{PROSE}"))
    assert [block.level for block in document.blocks if isinstance(block, Heading)] == [1, 2, 2]
    assert document.title == "Acme 2"


def test_list_items_are_paragraphs_without_their_bullets():
    found = paragraphs(read(typeset(f"Settings:\n- {PROSE}\n- Greedy decoding\n\nSteps:\n+ Sample\n+ Vote")))
    assert [(block.item, block.text[:6]) for block in found] == [
        (None, "Settin"), (0, "We eva"), (0, "Greedy"), (None, "Steps:"), (1, "Sample"), (2, "Vote"),
    ]  # fmt: skip


def test_links_are_kept_in_prose_cells_and_captions():
    document = read(
        typeset("""See #link("https://example.com/a")[our method] for more.
        #figure(table(columns: 2, [Task], [Acme], link("https://example.com/b")[MMLU], [88.1]),
          caption: link("https://example.com/c")[Details])""")
    )
    (table,) = tables(document)
    assert paragraphs(document)[0].links == (Link("our method", "https://example.com/a"),)
    assert table.rows[1][0].links == (Link("MMLU", "https://example.com/b"),)
    assert table.links == (Link("Details", "https://example.com/c"),)
