import csv
import json

import jsonschema
import junitparser
import pytest

from driftwatch.base.files import sha256
from tests.support.machine import ROOT, need
from tests.support.web import Response

HOSTILE = '=HYPERLINK("x") <b>&\x00\uffff'


@pytest.fixture
def run(buyer):
    """85 items pass, one fails with a hostile reply, and one gets no reply."""
    hostile = Response({"choices": [{"message": {"content": HOSTILE}, "finish_reason": "stop"}]})
    buyer.api = {"code 98": hostile, "code 99": Response("down", 500)}.get
    return buyer("run", "code", "--endpoint", "acme", "--json").json["run"]


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_csv_has_every_attempt_and_no_formula(buyer, run):
    assert buyer("export", run, "-o", "out.CSV", "--json").json_as("export")["files"] == ["out.CSV"]
    rows = rows_of(buyer.root / "out.CSV")
    assert [row["status"] for row in rows] == ["passed"] * 85 + ["failed"] * 14 + ["system_error"]
    assert rows[98]["output"].startswith("'=HYPERLINK")
    assert (rows[0]["input"], rows[0]["expected"], rows[99]["score"]) == ("code 0", "yes", "")


def test_junit_tells_a_failure_from_an_error(buyer, run):
    buyer("export", run, "-o", "out.xml")
    (suite,) = junitparser.JUnitXml.fromfile(str(buyer.root / "out.xml"))
    written = suite.tests, suite.failures, suite.errors
    suite.update_statistics()
    assert written == (suite.tests, suite.failures, suite.errors) == (100, 14, 1)
    assert list(suite)[98].result[0].text.startswith('=HYPERLINK("x") <b>&')


def test_records_pass_every_eval_evers_published_schemas(buyer, run):
    schemas = ROOT / ".cache/every-eval-ever/every_eval_ever/schemas"
    need(schemas.exists(), "needs `make peer-schemas`")
    written = buyer("export", run, "-o", "out", "--items", "--json").json["files"]
    record, items = ((buyer.root / name).read_bytes() for name in written)
    rows, record = [json.loads(line) for line in items.splitlines()], json.loads(record)

    jsonschema.validate(record, json.loads((schemas / "eval.schema.json").read_text()))
    of_item = jsonschema.Draft7Validator(json.loads((schemas / "instance_level_eval.schema.json").read_text()))
    assert [error.message for row in rows for error in of_item.iter_errors(row)] == []
    (result,) = record["evaluation_results"]
    assert result["score_details"]["score"] == sum(row["evaluation"]["is_correct"] for row in rows) == 85
    assert result["generation_config"]["generation_args"] == {"temperature": 0}
    assert written[0].startswith(f"out/data/code/{record['model_info']['id']}/")
    assert record["detailed_evaluation_results"]["checksum"] == sha256(items)


def test_a_record_holds_no_item_unless_asked(buyer, run):
    buyer("export", run, "-o", "record.json")
    assert "code 7" not in (buyer.root / "record.json").read_text()
    assert buyer("export", run, "-o", "record.json", "--items").code == 2
    assert buyer("export", run, "-o", "record.docx").code == 2


@pytest.mark.slow
def test_without_a_run_the_clauses_are_exported(pinned):
    pinned.drift()
    pinned.look()
    pinned("export", "-o", "checks.csv")
    figures = [(row["part"], float(row["value"])) for row in rows_of(pinned.root / "checks.csv")]
    assert figures[-3:] == [("headline", 87), ("pinned", 85), ("private", 88)]

    pinned("export", "-o", "clauses.xml")
    (suite,) = junitparser.JUnitXml.fromfile(str(pinned.root / "clauses.xml"))
    assert {"status", "headline_divergence"} <= {case.name for case in suite if not case.is_passed}
