"""Whole reports: the floors on published ones, whose labels are model-labelled, and edits to a simulated one."""

import json
import shlex
import subprocess
import sys

import pytest

from driftwatch.cards.compare.claim_changes import compare_cards
from driftwatch.cards.extractor import read_card
from driftwatch.documents.pdf import ocr
from driftwatch.documents.source_file import SourceFile
from tests.support.machine import need, shared
from tests.support.pdf import PROSE, bare_pdf, grid, text, typeset


def figures(name):
    command = shlex.join([sys.executable, "-m", "driftwatch"])
    arguments = [shared("tools/score_cards.py"), "claims", shared(f"cards/{name}"), "--command", command]
    return json.loads(subprocess.check_output([sys.executable, *arguments]).splitlines()[-1])


@pytest.mark.slow
def test_floors_on_published_reports():
    found = figures("pdf")
    assert found["recall"] >= 90
    assert found["facet_recall"] >= 70
    assert found["facet_precision"] >= 90


@pytest.mark.slow
def test_floor_on_a_table_that_is_a_picture():
    need(ocr.available(), "needs the ocr extra")
    assert figures("image")["recall"] >= 85


def report(*, score="88.1", shots=5, columns=1, tagged=False):
    source = f"""#set page(columns: {columns}, numbering: "1")\n#set par(justify: true)\n= Acme 2 report\n{PROSE * 3}
        #figure(table(columns: 2, stroke: none, [Benchmark], [Acme 2], [MMLU], [{score}], [GSM8K], [92.0#super[1]]),
          caption: [Main results. See Appendix A.])\n#super[1] Majority vote of 32 samples.\n#pagebreak()
        = Appendix A: Evaluation details\nMMLU is evaluated {shots}-shot without chain of thought.

        GSM8K is evaluated 8-shot with chain of thought at temperature 0.7."""
    return read_card(SourceFile("report.pdf", "report.pdf", typeset(source, tagged=tagged)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edit", "changes"),
    [
        ({"columns": 2, "tagged": True}, []),
        ({"score": "87.1"}, [("value", "MMLU")]),
        ({"shots": 0}, [("methodology", "MMLU")]),
    ],
    ids=["new layout", "one cell", "one sentence in the appendix"],
)
def test_an_edit_changes_exactly_its_own_claim(edit, changes):
    assert [(change.what, change.benchmark) for change in compare_cards(report(), report(**edit))] == changes


def test_a_note_on_the_next_page_governs_the_rows_before_the_break():
    header = ["Benchmark", "Acme 2", "Acme 1"]
    first = grid([header, ["MMLU", "88.1", "70.0"], ["BBH", "81.1", "71.0"]], top=680)
    second = [*grid([header, ["GSM8K", "92.0", "80.0"]], top=72), text(72, 110, "Note: scores use temperature 0.6.", 8)]
    claims = read_card(SourceFile("report.pdf", "report.pdf", bare_pdf(first, second))).claims
    found = {(claim.benchmark, claim.page, claim.methodology.get("temperature")) for claim in claims}
    assert found == {("MMLU", 1, 0.6), ("BBH", 1, 0.6), ("GSM8K", 2, 0.6)}
