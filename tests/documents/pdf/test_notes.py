from driftwatch.documents.pdf.tables.from_tags import full_grid
from driftwatch.documents.pdf.tables.structure_tags import TaggedCell
from tests.support.cards import card
from tests.support.pdf import PROSE, typeset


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


def figure(benchmark, score, caption="Results."):
    cells = f"[Benchmark], [Acme Coder], [Rival 3], [{benchmark}], [{score}], [50.5], [DROP], [61.5], [60.5]"
    return f"#figure(table(columns: 3, inset: 7pt, {cells}), caption: [{caption}])\n"


def stated(source):
    return {each.value: each.methodology for each in card(typeset(source)).claims if each.value > 70}


def test_a_sentence_that_names_a_table_governs_no_other():
    source = f"= Acme Coder\n== Results\n{PROSE} The scores in Table 2 use 5-shot prompts.\n"
    assert stated(source + figure("GSM8K", 84.0) + figure("MMLU", 71.2)) == {84.0: {}, 71.2: {"shots": 5}}


def test_a_table_that_floats_into_another_section_keeps_the_settings_of_its_own():
    source = f"""
= Acme Coder
== Results of the base model
{PROSE} Table 1 has the results. We use 5-shot prompts.
== Results of the chat model
{figure("MMLU", 71.2)}
{PROSE} Table 2 has the results. We use 0-shot prompts.
{figure("GSM8K", 84.0)}
"""
    assert stated(source) == {71.2: {"shots": 5}, 84.0: {"shots": 0}}


def test_a_dagger_is_not_explained_by_the_note_of_another_numbered_table():
    first, second = figure("GSM8K", "84.0#super[†]"), figure("MMLU", "71.2#super[†]")
    source = f"= Acme Coder\n{second}\n#pagebreak()\n{first}\n#super[†]Obtained with 8-shot prompts."
    assert stated(source) == {84.0: {"shots": 8}, 71.2: {}}


def test_a_chapter_on_training_says_nothing_of_the_results():
    source = f"""
= Acme Coder
== Reinforcement learning
{PROSE} For GSM8K we sample 16 responses for each question at temperature 1.0.
== Results
{PROSE}
{figure("GSM8K", 84.0)}
"""
    assert stated(source) == {84.0: {}}
