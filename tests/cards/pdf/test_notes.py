from driftwatch.cards.pdf.spans import full_grid
from driftwatch.cards.pdf.tags import TaggedCell
from tests.support.cards import card
from tests.support.pdf import typeset


def test_a_note_inside_a_caption_governs_only_its_mark():
    source = """
= Acme Coder
#figure(
  table(columns: 2, inset: 7pt, [Benchmark], [Acme Coder], [GSM8K], [84.0#super[†]], [MMLU], [71.2]),
  caption: [Results of our models. #super[†]Obtained with 5-shot prompts.],
)
"""
    assert [each.methodology for each in card(typeset(source)).claims] == [{"shots": 5}, {}]


def test_the_text_around_a_long_table_governs_all_its_pages():
    rows = ", ".join(f"[Task{number}-Bench], [{number}.5]" for number in range(10, 70))
    source = f"""
= Acme Coder
== Results
All answers were graded by a rubric.
#table(columns: 2, inset: 7pt, table.header([Benchmark], [Acme Coder]), {rows})
All scores use greedy decoding.
"""
    claims = card(typeset(source)).claims
    assert len({each.page for each in claims}) > 1
    assert {each.notes for each in claims} == {
        ("All scores use greedy decoding.", "All answers were graded by a rubric.")
    }


def test_cells_find_their_columns_when_the_tags_leave_out_empty_ones():
    def row(*middles):
        return [TaggedCell(paragraphs=[(1, [x])]) for x in middles]

    def middle(cell):
        return cell.paragraphs[0][1][0] if cell.paragraphs else None

    grid = full_grid([row(50, 150, 250), row(48, 253), row(149, 251)], middle)
    assert [list(map(middle, cells)) for cells in grid] == [[50, 150, 250], [48, None, 253], [None, 149, 251]]
