"""Pages for the buyer say that they are internal, and never that they may be shared."""

import io

import openpyxl
import pytest

from driftwatch.reports.addressee import INTERNAL
from tests.support.leaks import leaked
from tests.support.planted import PRIVATE, SECRETS
from tests.support.reports import FORMATS, pdf_pages


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_report_that_the_contract_lets_one_share_is_still_internal(drifted, tmp_path, suffix):
    drifted("report", "-o", file := tmp_path / f"r{suffix}")
    assert leaked(file, [*PRIVATE, INTERNAL, "be shared", *SECRETS]) == [*PRIVATE, INTERNAL]
    if suffix == ".pdf":
        pages = pdf_pages(file.read_bytes())
        assert [INTERNAL in page for page in pages] == [True] * max(len(pages), 3)
    if suffix == ".xlsx":
        for sheet in openpyxl.load_workbook(io.BytesIO(file.read_bytes())):
            assert INTERNAL in [cell.value for cell in sheet[2]]
            assert sheet.oddHeader.center.text == INTERNAL


def test_the_terminal_gives_no_leave_to_pass_it_on(drifted):
    told = [drifted("status").out, drifted("status", "--json").out]
    assert leaked(told, ["be shared", "All else here is internal"]) == ["All else here is internal"]


def test_comparisons_and_maps_are_internal(drifted, tmp_path):
    suite = drifted.result["private"][0]
    runs = suite["at_pin"]["run"], suite["latest"]["run"]
    for command, name in (("compare", "c.html"), ("compare", "c.md"), ("map", "m.html")):
        drifted(command, *runs, "-o", tmp_path / name)
        assert leaked(tmp_path / name, [INTERNAL]) == [INTERNAL]
