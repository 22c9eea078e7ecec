import io
import json
import shutil
import subprocess
import zipfile

import pytest
from pypdf import PdfReader

from driftwatch.packs.protocol_files import pack_protocol, plan_in
from driftwatch.reproduce import datasets
from driftwatch.reproduce.plan import prepare
from driftwatch.spec.workspace import Workspace
from tests.support.machine import need, shared
from tests.support.stores import problems, shrink, sql


@pytest.mark.slow
def test_a_pack_holds_nothing_private(packed, files):
    texts = {name: body.decode(errors="replace") for name, body in files.items()}
    texts["report.pdf"] = "".join(page.extract_text() for page in PdfReader(io.BytesIO(files["report.pdf"])).pages)
    lock = json.loads((packed.root / "driftwatch.lock").read_text())["clauses"]["acme"]["suites"]
    unsalted = [mark for mark, _ in lock["tickets"]["items"].values()]
    assert packed.mark in json.dumps(packed.result)
    assert "tickets" in texts["report.pdf"]
    for private in (packed.mark, str(packed.root), *unsalted):
        assert [name for name, text in texts.items() if private in "".join(text.split())] == []


@pytest.mark.slow
def test_the_vendor_checks_the_hashes_and_reruns_the_protocol_from_the_pack_alone(packed, cli, tmp_path):
    need(shutil.which("sha256sum"), "needs sha256sum")
    shutil.unpack_archive(packed.root / "acme.zip", tmp_path)
    subprocess.run(["sha256sum", "--strict", "-c", "SHA256SUMS"], cwd=tmp_path, check=True, capture_output=True)
    readme = (tmp_path / "README.txt").read_text().splitlines()
    settings = "\n".join(line for line in readme if line.strip().startswith(("version:", "endpoints:", "yours:")))
    (tmp_path / "driftwatch.yaml").write_text(
        settings.replace("https://HOST", packed.vendor.url).replace("${API_KEY}", "k")
    )
    command = next(line for line in readme if "driftwatch run" in line).split()[1:]
    run = cli(*command, "--json").json
    assert (run["digest"], run["score"]) == (packed.result["pinned"]["digest"], 85.0)


@pytest.mark.slow
def test_single_private_items_are_revealed_and_checked(packed, files, verify):
    packed("pack", "acme", "-o", "second.zip")
    asked = ("--reveal", "#12", "--reveal", f"tickets:{packed.mark}-id-3")
    result = packed("pack", "acme", "--from", "acme.zip", *asked, "--json")
    assert result.json_as("pack")["revealed"] == ["tickets#4", "tickets#12"]
    path = packed.root / "revealed.json"
    text, item = path.read_text(), json.loads(path.read_text())["items"][1]
    said = [{reply["text"].rpartition("-")[2] for reply in run["replies"]} for run in item["runs"].values()]
    assert (item["input"], said, text.count("-id-")) == (f"{packed.mark} 11", [{"answer"}, {"reply"}], 2)
    found = verify(files, "--revealed", path)
    assert (found["problems"], found["checked"]["revealed items"]) == ([], 2)
    # Each pack has its own salts, so two packs cannot be matched item by item.
    assert "not what the pack committed to" in problems(packed, "second.zip", "--revealed", path)
    path.write_text(text.replace("-reply", "-worse", 1))
    assert verify(files, "--revealed", path)["problems"] == [
        "revealed item tickets#12: is not what the pack committed to"
    ]
    assert packed("pack", "acme", "--from", "acme.zip", "--reveal", "#21").code == 2


@pytest.mark.slow
def test_a_pack_of_a_card_alone_that_may_not_be_shared(buyer):
    buyer.write("cards/acme.html", buyer.pages["/card"])
    buyer.clause = {"id": "acme", "contract": {"vendor": "Acme AI", "may_share": False}} | {
        "headline": buyer.clause["headline"] | {"sources": ["cards/acme.html"]}
    }
    assert buyer("pack", "acme").code == 2
    buyer("pin")
    buyer.write("cards/acme.html", buyer.pages["/card"].replace("HumanEval<", "MBPP<"))
    assert buyer.look()[1] == {"claim_withdrawn": "new"}
    assert ("confidential" in buyer("pack", "acme").out, "Confidential" in buyer("verify", "acme.zip").out) == (
        True,
        True,
    )
    with zipfile.ZipFile(buyer.root / "acme.zip") as archive:
        assert b"Confidential" in archive.read("README.txt")
        assert str(buyer.root).encode() not in archive.read("pack.json")
    found = buyer("verify", "acme.zip", "--json").json
    assert (found["problems"], found["differences"], found["checked"]["cards"]) == ([], [], 2)


@pytest.mark.slow
def test_a_clause_edited_since_its_check_is_warned_of_and_a_damaged_store_is_not_packed(buyer):
    shrink(buyer).look("pin")
    buyer.clause["pinned"]["at_least"] = 95
    assert "run `driftwatch check` and pack again" in buyer("pack", "acme").err
    found = buyer("verify", "acme.zip", "--json").json
    assert (found["ok"], found["confirmed"]) == (True, False)
    assert "at_least is stated as 84" in "".join(found["differences"])
    sql(buyer, "UPDATE run SET model = 'other'")
    assert (buyer("pack", "acme", "-o", "later.zip").code, (buyer.root / "later.zip").exists()) == (3, False)


@pytest.mark.slow
def test_a_pack_from_a_clone_without_the_history_says_so(buyer):
    shrink(buyer).look("pin")
    shutil.rmtree(buyer.root / ".driftwatch")
    buyer.pages["/card"] += "<!-- Other bytes. -->"
    buyer.look()
    assert "Restore the store" in buyer("pack", "acme").err
    assert "is not in the pack" in buyer("verify", "acme.zip", "--json").json["differences"][0]


def repacked(buyer, name="code"):
    buyer.save()
    plan = prepare(buyer.root, name)
    file, files = pack_protocol(Workspace.open(buyer.root), plan)
    return files, len(files) > 1 and plan_in(files, file).digest == plan.digest


def test_a_subset_keeps_its_reason_when_the_test_sets_name_has_a_colon(buyer):
    buyer.write("suites/all.csv", "input,expected\na,1\nb,2\nc,3\n")
    buyer.write_protocol("code", {"source": "suites/all.csv", "name": "Sums: easy", "limit": 2})
    files, _ = repacked(buyer)
    assert plan_in(files, "protocols/code.yaml").subset == "A subset of Sums: easy: 2 of 3 items, chosen by hash."


def test_a_file_shared_with_a_private_suite_gives_up_only_the_public_rows(buyer):
    buyer.write("suites/all.csv", "input,expected,kind,remark\na,1,open,hush\nhush,2,own,\nb,3,open,\n")
    buyer.write_protocol("tickets", {"source": "suites/all.csv", "where": {"kind": "own"}})
    buyer.write_protocol("code", {"source": "suites/all.csv", "where": {"kind": "open"}})
    files, same_digest = repacked(buyer)
    assert (same_digest, b"hush" in b"".join(files.values())) == (True, False)
    buyer.write_protocol("code", {"source": "suites/all.csv"}, prompt={"shots": 1, "examples": {"ids": ["0"]}})
    assert list(repacked(buyer)[0]) == ["protocols/code.yaml"]


@pytest.mark.parametrize(
    ("row", "test_set", "keys"),
    [
        (
            {"a": "x", "b": "y", "expected": "B"},
            {"fields": {"choices": ["a", "b"]}, "shuffle_choices": True},
            {"scorer": "choice"},
        ),
        ({"test": "def check(f): assert f()", "entry_point": "f"}, {"limit": 2}, {"scorer": "python_tests"}),
        (
            {"expected": "x", "tone": "dry"},
            {"limit": 2},
            {"prompt": {"template": "{{ tone }}: 'é' \"\\n\"\n\t{{ input }} #"}},
        ),
        (
            {"expected": "x"},
            {},
            {"prompt": {"shots": 1, "examples": {"ids": ["0"]}}, "decode": {"stop": ["no", "1.0", "\n"]}},
        ),
        ({"expected": "x"}, {}, {"prompt": {"shots": 1, "examples": {"source": "suites/shots.csv"}}}),
    ],
)
def test_a_protocol_keeps_its_digest_in_a_pack(buyer, row, test_set, keys):
    buyer.write("suites/shots.csv", "input,expected\nq,a\n")
    buyer.write("suites/code.jsonl", "".join(json.dumps({"input": f"q{n}"} | row) + "\n" for n in range(4)))
    buyer.write_protocol("code", test_set, **keys)
    assert repacked(buyer)[1]


def test_a_library_protocol_takes_its_published_file_along(buyer):
    (file,) = shared("benchmarks").rglob("HumanEval.jsonl*")
    datasets.add(file)
    files, same_digest = repacked(buyer, "humaneval-greedy")
    assert (same_digest, file.read_bytes() in files.values()) == (True, True)
