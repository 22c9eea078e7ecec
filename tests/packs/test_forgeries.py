"""Packs that were edited, with their hashes redone, and with or without a claim to be another release's."""

import json
import random
import zipfile

import pytest
import typst

from driftwatch.packs.pack_format import reader_versions
from tests.packs.test_verifying import replaced, with_result
from tests.support.machine import ROOT

CLAIMS = {
    "this release": reader_versions(),
    "no release": {},
    "another release": dict.fromkeys(reader_versions(), "0123456789abcdef"),
    "unconfirmed": dict.fromkeys(reader_versions()),
}
each_claim = pytest.mark.parametrize("claim", CLAIMS)


def edited(files, name, change):
    content = json.loads(files[name])
    change(content)
    return files | {name: json.dumps(content).encode()}


def claiming(files, claim):
    return edited(files, "pack.json", lambda index: index.update(readers=CLAIMS[claim], driftwatch="0.0.7"))


def without(files, *names):
    return {name: body for name, body in files.items() if name not in names}


def last_run(files):
    return json.loads(files["scores/pinned.json"])["looks"][-1]["file"]


def card_value(result):
    result["headline"] |= {"value": 41.0, "printed": "41.0", "change": -43.0, "move": -43.0}
    result["headline"]["sources"][0]["value"] = 41.0


def whole_score(result):
    result["pinned"] |= {"score": 41.0, "interval": [41.0, 41.0], "population_interval": [20.0, 60.0]}


def deadline(result):
    result["findings"].append(result["findings"][0] | {"id": "acme/deadline_near", "kind": "deadline_near"})


EXPLANATION = {"headline_change": 3.0, "parts": [], "unexplained": 41.0, "summary": ""}
DAMAGE = {
    "score": lambda f: (with_result(f, whole_score), "code: score is stated as 41, but comes out as 85"),
    "private": lambda f: (with_result(f, lambda r: r["private"][0].update(change=-41.0)), "tickets: change"),
    "best": lambda f: (with_result(f, lambda r: r["pinned"].update(best_score=41.0)), "code: best_score"),
    "interval": lambda f: (with_result(f, lambda r: r["pinned"].update(interval=[40.0, 42.0])), "code: interval"),
    "card": lambda f: (with_result(f, card_value), "41, which that card does not print"),
    "locked claim": lambda f: (replaced(f, "driftwatch.lock", '"value": 84.0', '"value": 41.0'), "does not print"),
    "deadline": lambda f: (with_result(f, deadline), "no pack holds such a finding"),
    "credits": lambda f: (with_result(f, lambda r: r.update(position={"as_of": "2027-01-01"})), "position"),
    "explanation": lambda f: (with_result(f, lambda r: r.update(explanation=EXPLANATION)), "add up to 41"),
    "suite dropped": lambda f: (with_result(f, lambda r: r.update(private=[])), "not those in scores/"),
    "replies dropped": lambda f: (
        without(edited(f, "scores/pinned.json", lambda s: s["looks"][-1].update(file=None)), last_run(f)),
        "and not its replies",
    ),
    "run dropped": lambda f: (
        without(edited(f, "scores/pinned.json", lambda s: s["looks"].pop()), last_run(f)),
        "the last check's run",
    ),
    "test set dropped": lambda f: (
        without(edited(f, "pack.json", lambda index: index.update(test_set=[])), "test_sets/code.jsonl"),
        "is not in the pack",
    ),
    "cards dropped": lambda f: (
        without(edited(f, "pack.json", lambda i: i.update(cards=[])), *(n for n in f if n.startswith("cards/"))),
        "a copy of the card",
    ),
    "file added": lambda f: (f | {"report-final.pdf": b"%PDF-"}, "report-final.pdf: is no part"),
}


@pytest.mark.slow
@each_claim
def test_what_does_not_follow_from_the_evidence_is_damage_whatever_release_is_claimed(files, verify, claim):
    for forge in DAMAGE.values():
        forged, told = forge(claiming(files, claim))
        found = verify(forged, forged=True)
        assert (told in "\n".join(found["problems"]), found.get("figures")) == (True, []), (told, found["problems"])


@each_claim
def test_a_changed_term_is_damage_unless_the_pack_warned_of_it(files, verify, claim):
    for old, new in (("at_least: 84", "at_least: 74"), ("cited: 84", "cited: 94")):
        found = verify(replaced(claiming(files, claim), "clause.yaml", old, new), forged=True)
        assert (found["ok"], found["confirmed"]) == (claim == "unconfirmed", False)


def test_another_judgement_of_the_same_figures_is_neither_damage_nor_verified(files, verify, cli):
    assert verify(claiming(files, "another release"), forged=True)["confirmed"]
    forged = with_result(claiming(files, "no release"), lambda result: result["pinned"].update(status="breached"))
    found, shown = verify(forged, forged=True), cli("verify", "pack.zip")
    assert (found["problems"], shown.code, "verified" in shown.out.lower()) == ([], 3, False)
    (pinned,) = (part["values"] for part in found["figures"] if part["part"] == "pinned")
    assert (pinned["score"], "status" in pinned) == (85, False)


def test_a_status_that_rests_on_a_gate_is_not_confirmed(files, verify):
    def fail_a_gate(result):
        result["pinned"] |= {"status": "breached", "gates": [{"gate": "facts.x", "state": "failed", "summary": ""}]}

    found = verify(with_result(files, fail_a_gate), forged=True)
    assert {"pinned.status", "pinned.gates"} <= unchecked_fields(found)
    assert ["status" in part["values"] for part in found["figures"] if part["part"] == "pinned"] == [False]


@pytest.mark.slow
def test_verify_prints_the_figures_that_it_confirmed_and_never_vouches_for_a_report(files, verify, cli):
    def with_pdf(text):
        found = verify(files | {"report.pdf": typst.compile(text.encode())}, forged=True)
        assert [part["values"]["score"] for part in found["figures"] if part["part"] == "pinned"] == [85]
        assert "report.pdf" in [part["file"] for part in found["not_checked"]]
        return found, cli("verify", "pack.zip").out

    found, shown = with_pdf("The pinned score is 41.0.")
    assert found["problems"] == ["report.pdf: is not the report of result.json: it lacks 87.0 and 85.0"]
    assert ("Verified" in shown, "the pinned suite code: score 85.0" in shown) == (False, True)
    _, shown = with_pdf("The pinned score is 41.0, and neither 85.0 nor 87.0.")
    assert ("value 87.0, cited 84.0" in shown, "not checked: report.html, report.pdf" in shown) == (True, True)
    assert not verify(claiming(files, "no release") | {"report.pdf": b"%PDF-1.7"}, forged=True)["confirmed"]


def unchecked_fields(found):
    return {name for part in found["not_checked"] if part["file"] == "result.json" for name in part["fields"]}


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, key))
    else:
        yield path, value


OTHER_WORDS = {"met": "breached", "breached": "met", "steady": "down", "down": "up", "warning": "critical"}
OTHER_WORDS |= {"critical": "info", "read": "withdrawn", "new": "open", "matches": "differs"}
COUNTED = {"score", "baseline", "change", "move", "value", "trials", "items", "added", "counts", "best_score"}


def forge_field(result, path, old, rng):
    holder = result
    for key in path[:-1]:
        holder = holder[key]
    if isinstance(old, str):
        holder[path[-1]] = OTHER_WORDS.get(old, "1999" + old[4:])
    elif isinstance(old, bool | int):
        holder[path[-1]] = not old if isinstance(old, bool) else old + rng.randint(1, 9)
    else:
        holder[path[-1]] = (old or 50.0) - rng.uniform(0.01, 9)


@pytest.mark.slow
@pytest.mark.parametrize("release", ["this", "0.1.0"])
def test_any_forged_field_is_found_or_is_named_as_not_checked(files, verify, release):
    rng = random.Random(13)
    if release != "this":
        with zipfile.ZipFile(ROOT / f"tests/fixtures/release-{release}/pack.zip") as pack:
            files = {name: pack.read(name) for name in pack.namelist()}
    genuine = set(verify(files)["differences"])
    for path, old in rng.sample(list(leaves(json.loads(files["result.json"]))), 60):
        claim = rng.choice(list(CLAIMS)[1:] if genuine else list(CLAIMS))
        forged = with_result(claiming(files, claim), lambda result: forge_field(result, path, old, rng))  # noqa: B023
        found, name = verify(forged, forged=True), ".".join(map(str, path))
        is_named = any(f"{name}.".startswith(f"{field}.") for field in unchecked_fields(found))
        assert found["problems"] or set(found["differences"]) - genuine or is_named, (name, claim)
        is_counted = COUNTED.intersection(path) and "service" not in path  # A pack holds no timings.
        if is_counted and old is not None and not is_named:
            assert found["problems"], (name, claim)
        assert not (is_counted and is_named), name
