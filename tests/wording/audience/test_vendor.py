"""What goes to a vendor: its report, its pack and its letter."""

import json
import zipfile

import pytest

from tests.support.buyer import card
from tests.support.leaks import all_text, leaked
from tests.support.planted import PRIVATE, SECRETS
from tests.support.reports import FORMATS, MadeUp, quiet
from tests.support.web import Response

TACTICS = ["hushreason", "hushname", "acknowledged", "Give notice of", "What do I do", "your own tasks", "Internal."]
NOT_FOR_THE_VENDOR = PRIVATE + SECRETS + TACTICS


def packed(buyer, *options):
    """The files of a pack that is written without a warning, and confirmed."""
    assert buyer("pack", "acme", "-o", "p.zip", "--force", *options, "--json").json["warnings"] == []
    assert buyer("verify", "p.zip", "--json").json["confirmed"]
    with zipfile.ZipFile(buyer.root / "p.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [*FORMATS, ".ics"])
def test_the_vendors_report_holds_nothing_private(drifted, tmp_path, suffix):
    assert drifted("report", "--for-vendor", "-o", tmp_path / f"r{suffix}").code == 0
    assert leaked(tmp_path, NOT_FOR_THE_VENDOR) == []
    assert suffix == ".ics" or leaked(tmp_path, ["Copy for Acme AI", "rlkey=REDACTED"])[1:]


@pytest.mark.slow
def test_the_letter_holds_nothing_private_and_its_notes_are_apart(drifted):
    draft = drifted("notice", "acme", "--draft")
    assert leaked(draft.out, NOT_FOR_THE_VENDOR) == []
    assert ("rlkey=REDACTED" in draft.out, "Give notice of" in draft.err) == (True, True)


@pytest.mark.slow
def test_a_pack_holds_no_secret_and_is_confirmed(drifted):
    files = packed(drifted)
    assert {name: found for name, body in files.items() if (found := leaked(body, NOT_FOR_THE_VENDOR))} == {}
    run = next(body for name, body in files.items() if name.startswith("runs/"))
    call = next(record for record in map(json.loads, run.splitlines()) if "request" in record)
    request = json.loads(call["request"])
    assert (request["top_k"], request["metadata"], "cost" in call) == (20, {"org": "[redacted]"}, False)


def test_a_secret_in_extra_body_is_sent_but_not_stored(drifted):
    run = drifted.result["pinned"]["latest"]["run"]
    shown = drifted("show", run, "--item", "code-0", "--raw", "--json").out
    assert ("top_k" in shown, "l1teral-token" in shown) == (True, False)


def test_a_source_keeps_its_name_in_the_lock(drifted):
    lock = json.loads((drifted.root / "driftwatch.lock").read_text())
    assert list(lock["clauses"]["acme"]["headline"]["sources"]) == [f"{drifted.url}#fr4gment"]


@pytest.mark.slow
def test_sources_that_differ_only_in_a_masked_value_stay_apart(buyer):
    del buyer.clause["private"], buyer.clause["pinned"]
    buyer.pages = {"/card?id=1": card(), "/card?id=12": card(), "/moved;jsessionid=s3ssion?sig=s1gned": card()}
    buyer.pages["/card?id=3"] = Response("", 302, {"Location": "/moved;jsessionid=s3ssion?sig=s1gned"})
    buyer.clause["headline"]["sources"] = [f"{buyer.vendor.url}/card?id={n}" for n in (1, 12, 3)]
    buyer.look("pin")
    buyer.pages["/card?id=12"] = card("87.0")
    buyer.look()
    files = packed(buyer)
    sources = json.loads(files["result.json"])["headline"]["sources"]
    assert len({one["source"] for one in sources}) == 3
    assert leaked(list(files.values()), ["id=1", "id=3", "s3ssion", "s1gned"]) == []


@pytest.mark.slow
def test_a_key_that_was_rotated_since_the_pin_is_masked_too(planted):
    planted.pages["/card?code=n3wer-code"] = card("87.0")
    planted.clause["headline"]["sources"] = [f"{planted.vendor.url}/card?code=n3wer-code"]
    planted.settings["endpoints"]["acme"].pop("extra_body")
    planted.api = None
    planted.look()
    assert leaked(list(packed(planted).values()), [*SECRETS, "n3wer-code"]) == []


@pytest.mark.slow
def test_an_error_of_a_private_request_does_not_reach_the_pack_through_a_closed_endpoint(planted):
    planted.write("clauses/a-first.yaml", {**planted.clause, "id": "a-first", "pinned": None, "headline": None})
    planted.look("pin")
    flagged = Response({"error": {"message": "Flagged: hushinput, sent with he4der-value"}}, 403)
    planted.api = lambda question: flagged if question.startswith("hushinput") else None
    planted.clause["pinned"]["gates"] = {"max_unknown": 0}
    planted.look()
    assert planted("pack", "acme", "-o", "p.zip").code == 0
    assert "system_error" in all_text(planted.root / "p.zip")
    assert leaked(planted.root / "p.zip", PRIVATE + SECRETS) == []


@pytest.mark.slow
def test_a_pack_says_nothing_of_other_contracts_or_of_plans(pinned):
    pinned.settings["benchmarks"] = {"Borealis Claims Test": ["BCT"]}
    pinned.clause["successors"] = [{"since": "2099-01-01", "model": "Acme Coder Nine"}]
    pinned.write("clauses/b.yaml", pinned.clause | {"id": "borealis", "contract": {"vendor": "Borealis"}})
    assert leaked(list(packed(pinned).values()), ["borealis", "Acme Coder Nine"]) == []


@pytest.mark.slow
def test_a_pinned_suite_that_another_clause_keeps_private_is_not_disclosed_unasked(pinned):
    other = {"id": "b", "contract": {"vendor": "Borealis"}, "endpoint": "acme-2", "private": [{"protocol": "code"}]}
    pinned.right["code"] = 70
    pinned.look()
    pinned.write("clauses/b.yaml", other)
    refused = pinned("pack", "acme", "-o", "p.zip")
    assert (refused.code, "--disclose" in refused.err, (pinned.root / "p.zip").exists()) == (2, True, False)
    pinned("report", "acme", "--for-vendor", "-o", "r.md")
    assert leaked(pinned.root / "r.md", ["code 70", "pinned score fell"]) == ["pinned score fell"]
    assert "test_sets/code.jsonl" in packed(pinned, "--disclose")


@pytest.fixture
def two_vendors(tmp_path):
    made = MadeUp(tmp_path).clause("a-1", quiet()).clause("a-2", quiet(), vendor="ACME  ai")
    return made.clause("b-1", quiet(), vendor="Borealis")


@pytest.mark.parametrize("name", ["r.pdf", "r.ics"])
@pytest.mark.parametrize("clauses", [(), ("a-1", "b-1")])
def test_a_vendors_copy_of_two_vendors_clauses_is_refused(two_vendors, cli, clauses, name):
    refused = cli("report", *clauses, "--for-vendor", "-o", name)
    assert (refused.code, (two_vendors.root / name).exists()) == (2, False)
    assert leaked(refused.err, ["Borealis", "--vendor NAME", "name the clause"])[2:]


@pytest.mark.slow
def test_a_vendor_is_chosen_by_name_or_by_clause(two_vendors, cli):
    assert cli("report", "--for-vendor", "--vendor", "acme ai", "--json").json["clauses"] == ["a-1", "a-2"]
    assert leaked(two_vendors.root / "report.html", ["Borealis", "b-1"]) == []
    assert cli("report", "b-1", "--for-vendor", "--json").json["clauses"] == ["b-1"]
    assert "Did you mean 'Borealis'?" in cli("report", "--for-vendor", "--vendor", "Boreals").err


def test_a_clause_whose_vendor_is_in_doubt_is_in_no_vendors_copy(two_vendors, cli):
    file = two_vendors.root / "clauses/b-1.yaml"
    file.write_text(file.read_text().replace("Borealis", "Acme AI"))
    assert "its results are those of Borealis" in cli("report", "--for-vendor").err
    file.write_text("id: b-1\n")
    assert "its vendor is not known" in cli("report", "--for-vendor").err
    told = cli("report", "--for-vendor", "--vendor", "Acme AI", "-o", "r.json")
    assert (told.code, "b-1.yaml" in told.err, leaked(two_vendors.root / "r.json", ["b-1"])) == (2, True, [])
