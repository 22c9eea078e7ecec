"""The files that commands write: which ones they replace, and that text in them stays text."""

import json
import os
import re
import sqlite3
import zipfile
from contextlib import closing

import openpyxl
import pytest

from driftwatch import api
from driftwatch.base.errors import InputError, Unavailable
from driftwatch.reports.output_files import checked_output, is_report_or_export
from tests.support.buyer import card
from tests.support.machine import ROOT
from tests.support.stores import shrink
from tests.support.web import Response

CELLS = "endpoint,scaffold,protocol,passed,total\na,direct,p,8,10\nb,direct,p,6,10\n"
REPORTS = [
    *(f"report -o report.{suffix}" for suffix in ("html", "pdf", "md", "xlsx", "json", "ics")),
    *(f"report --for-vendor -o vendor.{suffix}" for suffix in ("html", "pdf", "md", "xlsx")),
    *(f"export last -o run.{suffix}" for suffix in ("csv", "xml", "json")),
    *(f"export -o checks.{suffix}" for suffix in ("csv", "xml")),
    *(f"compare acme acme-2 --protocol code -o compared.{suffix}" for suffix in ("html", "md")),
    "map --clause acme -o map.html",
    "explain acme -o why.svg",
    "study cells.csv -o study.html",
    "sensitivity code --endpoint acme --trials 1 -o sensitivity.html",
    "status --metrics driftwatch.prom",
]
RECORDS = ["pack acme -o p.zip", "pack acme --from p.zip --reveal #1 -o item.json", "review export last -o sheet.csv"]
HOSTILE = "\x1b[2J\x07\x08\x9b\u202e\u2066"
CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@pytest.fixture
def small(buyer):
    shrink(buyer).settings["alerts"] = {}
    buyer.write("cells.csv", CELLS)
    return buyer


@pytest.mark.slow
def test_no_command_replaces_a_file_of_the_users_or_spends_before_it_refuses(small):
    small.look("pin")
    for call in map(str.split, [*REPORTS, *RECORDS, "store backup all.db"]):
        (file := small.root / call[-1]).write_text("mine")
        result = small(*call)
        assert (result.code, file.read_text(), small.paid) == (2, "mine", 0), call
        assert (call[-1] in result.err, "--force" in result.err) == (True, True)
    for call in map(str.split, ["report -o report.md", "export last -o run.csv", "store backup all.db", *RECORDS]):
        assert (small(*call, "--force").code, (small.root / call[-1]).read_bytes() == b"mine") == (0, False), call
    for call in map(str.split, RECORDS):
        before = (small.root / call[-1]).read_bytes()
        assert (small(*call).code, (small.root / call[-1]).read_bytes()) == (2, before)
    with pytest.raises(InputError, match="is there already"):
        api.report(small.root, small.root / "report.html")
    api.report(small.root, small.root / "report.html", force=True)
    assert small("report").code == 0


@pytest.mark.slow
def test_each_output_is_known_again_by_its_form_and_holds_no_control_character(small):
    def reply(question):
        said = "yes" if int(re.findall(r"\d+", question)[0]) < right else f"no{HOSTILE}"
        return Response({"model": f"m{HOSTILE}", "choices": [{"message": {"content": said}, "finish_reason": "stop"}]})

    small.api, small.clause["contract"]["vendor"], right = reply, "Acme\u202e\x9b", 17
    for suite in small.right:
        rows = [{"input": f"{n}{HOSTILE}", "expected": "yes", "slice": HOSTILE} for n in range(20)]
        small.write(f"suites/{suite}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    assert small.look("pin")[0] == 0, small.last.out
    small.pages["/card"], right = card("87.0"), 8
    assert not CONTROL.search(small("check").out)
    for call in map(str.split, [*REPORTS, RECORDS[-1], "review export last -o sheet.xlsx"]):
        result, file = small(*call), small.root / call[-1]
        assert file.exists(), result.err
        assert is_report_or_export(file.read_bytes()) == (call[0] != "review"), call
        if file.suffix == ".xlsx":
            text = " ".join(str(cell) for sheet in openpyxl.load_workbook(file) for row in sheet.values for cell in row)
        else:
            text = "" if file.suffix == ".pdf" else file.read_text()
        assert not CONTROL.search(text + result.out + result.err), call
    assert "no\ufffd[2J" in (small.root / "run.csv").read_text()
    assert not CONTROL.search(small("show", "last", "--failed").out + small("status", f"--{HOSTILE}").err)
    written = small("export", small.result["pinned"]["latest"]["run"], "-o", "records", "--items", "--json").json[
        "files"
    ]
    assert [is_report_or_export((small.root / name).read_bytes()) for name in written] == [True, True]


def test_the_outputs_of_an_earlier_release_are_replaced_unless_they_were_added_to(tmp_path):
    with zipfile.ZipFile(ROOT / "tests/fixtures/outputs-0.1.0.zip") as old:
        old.extractall(tmp_path)
    for file in list(tmp_path.iterdir()):
        data = file.read_bytes()
        if file.suffix not in (".xlsx", ".md"):
            file.write_bytes(data + b"My note\n")
            with pytest.raises(InputError, match="no report or export"):
                checked_output(file)
        file.write_bytes(data)
        checked_output(file).write(b"new")
        assert file.read_bytes() == b"new"


@pytest.mark.slow
def test_an_export_that_was_edited_or_became_a_suite_is_not_replaced(small):
    small.look("pin")
    call, file = ("export", "last", "-o", "x.csv"), small.root / "x.csv"
    assert [small(*call).code, small(*call).code] == [0, 0]
    written = file.read_bytes()
    file.write_bytes(written.replace(b"failed", b"passed", 1))
    assert "has been changed since" in small(*call).err
    file.write_bytes(written.replace(b"\r\n", b"\n"))
    assert small(*call).code == 0
    small.write_protocol("tickets", {"source": "x.csv"})
    (small.root / "link.csv").symlink_to(file)
    for name in ("x.csv", "link.csv", "suites/../x.csv"):
        assert "is a file that protocols/tickets.yaml reads" in small("export", "-o", name).err


def test_an_export_to_a_folder_writes_all_of_its_files_or_none(small):
    small.look("pin")
    call = ("export", small.result["pinned"]["latest"]["run"], "-o", "out", "--items", "--json")
    record, items = (small.root / name for name in small(*call).json["files"])
    record.unlink()
    items.write_text("mine")
    assert (small(*call).code, record.exists(), items.read_text()) == (2, False, "mine")


def test_links_folders_devices_and_empty_files(tmp_path):
    mine, ours, link = (tmp_path / name for name in ("mine.md", "ours.md", "link.md"))
    mine.write_text("mine")
    ours.touch()
    checked_output(ours).write(b"first")
    link.symlink_to(ours)
    checked_output(link).write(b"second")
    assert (link.is_symlink(), ours.read_bytes()) == (True, b"second")
    for target in (mine, tmp_path / "absent", link):
        link.unlink()
        link.symlink_to(target)
        with pytest.raises(InputError, match="--force"):
            checked_output(link)
        checked_output(link, force=True).write(b"forced")
    assert (mine.read_text(), link.read_text()) == ("mine", "forced")
    os.mkfifo(tmp_path / "pipe")
    reader, writer = os.pipe()
    with os.fdopen(reader), os.fdopen(writer, "w"):
        (tmp_path / "stream").symlink_to(f"/dev/fd/{writer}")
        for name in ("pipe", "stream", "."):
            with pytest.raises(InputError, match="a folder or a device"):
                checked_output(tmp_path / name, force=True)
    with pytest.raises(Unavailable, match="cannot be written"):
        checked_output(mine / "report.md")


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    output = checked_output(tmp_path / "late.html")
    output.path.write_text("mine")
    with pytest.raises(InputError, match="is there already"):
        output.write(b"ours")
    assert output.path.read_text() == "mine"


@pytest.mark.slow
def test_a_backup_replaces_only_an_earlier_one_of_the_same_store(small):
    with closing(sqlite3.connect(small.root / "crm.db")) as crm:
        crm.execute("CREATE TABLE customer (name)")
    small.look("pin")
    assert [small("store", "backup", name).code for name in ("crm.db", "old.db", "weekly.db")] == [2, 0, 0]
    small.look()
    assert small("store", "backup", "weekly.db").code == 0
    small("store", "restore", "old.db", "--force")
    assert "evidence that this store lacks" in small("store", "backup", "weekly.db").err


@pytest.mark.slow
def test_init_renews_its_own_schemas_and_no_others(cli, tmp_path):
    cli("init")
    ours, theirs = tmp_path / "schemas/clause.schema.json", tmp_path / "schemas/study.schema.json"
    current = ours.read_text()
    ours.write_text(json.dumps(json.loads(current) | {"properties": {}}))
    theirs.write_text('{"title": "Our clinical study"}')
    assert (cli("init").code, ours.read_text(), "clinical" in theirs.read_text()) == (0, current, True)
