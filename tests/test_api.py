import re

import pytest

from driftwatch import api, stats
from tests.support.machine import ROOT


def test_the_api_gives_what_the_commands_print(buyer, capsys):
    buyer.save()
    assert api.pin(buyer.root)["exit"] == 0
    buyer.drift()
    checked = api.check(str(buyer.root), "acme")
    assert (checked["exit"], checked["clauses"][0]["findings"][0]["kind"]) == (1, "headline_divergence")
    assert len(buyer.news) == 1

    status, printed = api.status(buyer.root), buyer("status", "--json").json
    assert (status["clauses"], set(status) - {"exit"}) == (printed["clauses"], set(printed) - {"schema"})
    api.report(buyer.root, buyer.root / "report.md")
    assert "87.0" in (buyer.root / "report.md").read_text(encoding="utf-8")
    assert capsys.readouterr().out == ""


def test_a_wrong_call_raises(tmp_path):
    with pytest.raises(api.InputError, match=r"there is no driftwatch\.yaml"):
        api.check(tmp_path)


def test_the_docs_list_exactly_the_public_names():
    page = (ROOT / "docs/scripting.md").read_text(encoding="utf-8").partition("## Python API")[2]
    assert {*re.findall(r"(?m)^\| `(\w+)", page), "Movement"} == {*api.__all__, *stats.__all__}
