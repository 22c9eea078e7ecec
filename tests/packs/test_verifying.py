import io
import json
import socket
import zipfile

import pytest

from driftwatch.packs import archive
from driftwatch.packs.verify import mismatches
from driftwatch.reproduce.scorers.exact import ExactScorer


def first(files, folder):
    return min(name for name in files if name.startswith(folder))


def replaced(files, name, old, new):
    assert old.encode() in files[name]
    return files | {name: files[name].replace(old.encode(), new.encode(), 1)}


def with_result(files, change):
    result = json.loads(files["result.json"])
    change(result)
    return files | {"result.json": json.dumps(result).encode()}


@pytest.mark.slow
def test_a_pack_verifies_offline_and_leaves_nothing_behind(files, verify, tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    found = verify(files)
    assert (found["problems"], found["differences"]) == ([], [])
    assert (found["checked"]["cards"], found["checked"]["runs"], found["checked"]["grades"] >= 60) == (2, 2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["pack.zip"]
    rezipped = {f"acme/{name}": body for name, body in files.items()} | {"acme/": b"", "__MACOSX/._acme": b"x"}
    assert verify(rezipped)["digest"] == found["digest"]


@pytest.mark.slow
def test_a_changed_removed_or_added_file_is_named(files, verify):
    for name, body in files.items():
        for place in (0, len(body) // 2, len(body) - 1):
            edited = body[:place] + bytes([body[place] ^ 1]) + body[place + 1 :]
            assert name in "".join(verify(files | {name: edited})["problems"])
        assert verify({n: body for n, body in files.items() if n != name})["problems"] == [f"{name}: is missing"]
    assert verify(files | {"more.txt": b""})["problems"] == ["more.txt: is not listed in SHA256SUMS"]


def test_damage_in_the_zip_itself_is_named(packed, cli, tmp_path):
    whole = (packed.root / "acme.zip").read_bytes()
    entry = zipfile.ZipFile(io.BytesIO(whole)).getinfo("result.json")
    place = entry.header_offset + 30 + len(entry.filename) + entry.compress_size // 2
    cases = {whole[:place] + bytes([whole[place] ^ 255]) + whole[place + 1 :]: "result.json", whole[:-100]: "cut short"}
    for data, named in cases.items():
        (tmp_path / "pack.zip").write_bytes(data)
        result = cli("verify", "pack.zip")
        assert (result.code, named in result.out) == (1, True)


FORGERIES = {
    "card": lambda f: (replaced(f, first(f, "cards/"), "71.3", "71.4"), "is not the snapshot"),
    "reply": lambda f: (replaced(f, first(f, "runs/"), '"text": "yes"', '"text": "no"'), "comes out as failed"),
    "grade": lambda f: (
        replaced(f, first(f, "runs/"), '"passed", "score": 1.0', '"failed", "score": 0.0'),
        "its grades",
    ),
    "raw": lambda f: (replaced(f, first(f, "runs/"), r"content\": \"yes", r"content\": \"no"), "its raw response"),
    "setting": lambda f: (replaced(f, first(f, "runs/"), r"temperature\":0", r"temperature\":2"), "its request lacks"),
    "prompt": lambda f: (replaced(f, first(f, "runs/"), r":\"code ", r":\"hint "), "its request lacks"),
    "report": lambda f: ({name: body for name, body in f.items() if name != "report.pdf"}, "report.pdf: is missing"),
    "answer": lambda f: (replaced(f, "test_sets/code.jsonl", "yes", "no"), "not what was pinned"),
    "decode": lambda f: (replaced(f, "protocols/code.yaml", "0.0", "0.5"), "decode.temperature"),
    "threshold": lambda f: (replaced(f, "clause.yaml", "at_least: 84", "at_least: 94"), "code: status"),
    "baseline": lambda f: (replaced(f, "driftwatch.lock", " 0.0,", " 1.0,"), "its baseline is not"),
    "private": lambda f: (replaced(f, "scores/private-1.json", "[[1.0", "[[0.0"), "tickets: baseline"),
    "claim": lambda f: (with_result(f, lambda r: r["headline"].update(value=89.0)), "value is stated as 89"),
    "status": lambda f: (with_result(f, lambda r: r.update(status="met")), "status is stated as met"),
    "finding": lambda f: (with_result(f, lambda r: r.update(findings=[])), "acme/headline_divergence, which is not"),
    "malformed": lambda f: (f | {first(f, "runs/"): b'{"kind": "outcome"}'}, "cannot be used"),
    "nested": lambda f: (f | {"result.json": b"[" * 100_000}, "cannot be used"),
    "outside": lambda f: (replaced(f, "protocols/code.yaml", "test_sets/", "../"), "is not in the pack"),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_an_edit_is_found_although_the_manifest_was_rewritten(files, verify, name):
    forged, told = FORGERIES[name](files)
    assert told in "\n".join(verify(forged, forged=True)["problems"])


def test_a_later_release_that_reads_otherwise_reports_a_difference_and_still_finds_damage(files, verify, monkeypatch):
    """As if an earlier release had read the neighbouring column of this card, and had come to another verdict."""
    monkeypatch.setattr(mismatches, "reader_versions", lambda: dict.fromkeys(("cards", "rules", "exchanges"), "later"))
    monkeypatch.setattr(ExactScorer, "version", ExactScorer.version + 1)

    def misread(result):
        result["headline"] |= {"value": 71.3, "printed": "71.3", "change": -12.7, "move": -12.7}
        result["headline"]["sources"][0]["value"], result["status"] = 71.3, "met"
        result["served"]["move"] = -12.7

    older = with_result(files, misread)
    found = verify(older, forged=True)
    told = "\n".join([*found["differences"], *found["notes"]])
    assert found["problems"] == []
    assert [part in told for part in ("value is stated as 71.3", "stated as met", "another version of its scorer")] == [
        True
    ] * 3
    for forgery in ("card", "grade", "baseline"):
        assert verify(FORGERIES[forgery](older)[0], forged=True)["problems"]


def test_a_newer_pack_and_other_files_are_refused(files, cli, tmp_path, verify):
    with pytest.raises(Exception, match="a newer driftwatch"):
        verify(replaced(files, "pack.json", '"format": 1', '"format": 2'), forged=True)
    (tmp_path / "text.zip").write_text("hello")
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as other:
        other.writestr("a.txt", "")
    assert [cli("verify", name).code for name in ("pack.zip", "text.zip", "other.zip", "absent.zip")] == [2] * 4


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_hostile_zip_is_refused_before_anything_is_unpacked(files, verify, cli, tmp_path, monkeypatch):
    assert "would be unpacked outside" in verify(files | {"../x": b""}, forged=True)["problems"][0]

    def added(name, body, method=zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
            for one, content in (files | {name: b""}).items():
                if one != name or body == b"twice":
                    bad.writestr(one, content, zipfile.ZIP_DEFLATED)
            bad.writestr(name, body, method)
        result = cli("verify", "bad.zip")
        return result.code, result.out + result.err

    assert added("README.txt", b"twice")[1].startswith("damaged: README.txt: is in the zip twice")
    assert "never uses" in added("README.txt", files["README.txt"], zipfile.ZIP_BZIP2)[1]
    code, told = added("zeros", bytes(150_000_000))
    assert (code, "times the zip's size" in told) == (2, True)
    monkeypatch.setattr(archive, "_MAX_DIRECTORY_BYTES", 100)
    assert "limit of 50,000 files" in added("one", b"")[1]
