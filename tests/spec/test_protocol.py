"""The protocol file, `extends`, and the digest."""

import pytest

from driftwatch.base.errors import InputError
from driftwatch.reproduce.plan import prepare
from driftwatch.spec.digest import manifest_differences
from driftwatch.spec.protocol_loading import LIBRARY, list_protocols, load_protocol
from tests.support.scoring import as_jsonl, first_digest, plan_of, write_protocol

ROWS = [{"id": f"t{number}", "input": f"{number}?", "expected": str(number)} for number in range(20)]
BASE = {"decode": {"temperature": 0, "max_tokens": 8}}


def written(root, text, name="p"):
    (root / "protocols").mkdir(exist_ok=True)
    (root / "protocols" / f"{name}.yaml").write_text(text)
    return name


def test_the_digest_is_frozen(tmp_path):
    assert (
        first_digest(plan_of(tmp_path, ROWS, **BASE))
        == "a9a01b352758515096f41b0b068e0fb83d8bedc45a50a7c9ab01f5c6a06ffbdf"
    )


def test_the_digest_ignores_all_that_reaches_neither_model_nor_scorer(tmp_path):
    rows = [{"Key": row["id"], "question": row["input"], "answer": int(row["expected"]), "note": "x"} for row in ROWS]
    (tmp_path / "elsewhere.jsonl").write_text(as_jsonl(rows[::-1]))
    text = """
    scorer: {ignore_case: false, type: exact}  # a comment
    decode: {max_tokens: 8, temperature: 0.0, top_p: provider_default}
    attempts: {samples: 1, aggregation: mean}
    prompt: {system: null, template: "{{ input }}", shots: 0, cot: false}
    scaffold: direct
    test_set:
      name: Tickets
      version: 2026.10
      source: elsewhere.jsonl
      fields: {id: key, input: question, expected: answer}
      limit: 200
      grows: true
    description: Anything
    id: another
    """
    written(tmp_path, text, "file-name")
    assert prepare(tmp_path, "another").digest == plan_of(tmp_path, ROWS, **BASE).digest


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"prompt": {"system": "Be brief"}}, "prompt.system"),
        ({"prompt": {"template": "{{ input }} "}}, "prompt.template"),
        ({"prompt": {"form": "completion"}}, "prompt.form"),
        ({"prompt": {"tools": [{"name": "add"}]}}, "prompt.tools"),
        ({"prompt": {"output_schema": {"type": "string"}}}, "prompt.output_schema"),
        ({"decode": {"temperature": None}}, "decode.temperature"),
        ({"decode": {"stop": ["\n"]}}, "decode.stop"),
        ({"attempts": {"samples": 3}}, "attempts.samples"),
        ({"scorer": {"ignore_case": True}}, "scorer.ignore_case"),
        ({"scorer": {"extract": "A: (.*)"}}, "scorer.extract"),
        ({"scorer": {"type": "number"}}, "scorer.type"),
        ({"test_set": {"limit": 5}}, "items"),
    ],
)
def test_a_change_moves_the_digest_and_is_named(tmp_path, change, field):
    base, changed = plan_of(tmp_path, ROWS, **BASE), plan_of(tmp_path, name="q", extends="p", **change)
    assert changed.digest != base.digest
    assert [name for name, _, _ in manifest_differences(base.manifest, changed.manifest)] == [field]


@pytest.mark.parametrize("column", ["id", "input", "expected", "slice", "tier"])
def test_an_edited_item_changes_only_its_own_digest(tmp_path, column):
    rows, prompt = [row | {"tier": "a"} for row in ROWS], {"system": "{{ tier }}"}
    before = plan_of(tmp_path, rows, prompt=prompt)
    after = plan_of(tmp_path, [rows[0] | {column: "new"}, *rows[1:]], prompt=prompt)
    assert len(before.item_digests.items() - after.item_digests.items()) == 1
    assert [name for name, _, _ in manifest_differences(before.manifest, after.manifest)] == ["items"]


def test_a_scorer_s_new_version_differs_in_that_alone(tmp_path, monkeypatch):
    before = plan_of(tmp_path, ROWS)
    monkeypatch.setattr("driftwatch.reproduce.scorers.exact.ExactScorer.version", 3)
    assert manifest_differences(before.manifest, prepare(tmp_path, "p").manifest) == [("scorer.version", 2, 3)]


def test_a_limit_takes_the_same_items_from_any_order_and_says_so(tmp_path):
    five, ten = (plan_of(tmp_path, rows, test_set={"limit": size}) for rows, size in ((ROWS, 5), (ROWS[::-1], 10)))
    assert five.item_digests.keys() < ten.item_digests.keys()
    assert five.subset == "A subset of the test set: 5 of 20 items, chosen by hash."


def test_a_growing_subset_keeps_its_pinned_items(tmp_path):
    pinned = plan_of(tmp_path, ROWS[:6], test_set={"limit": 5, "grows": True})
    assert plan_of(tmp_path, ROWS, test_set={"limit": 5, "grows": True}).digest != pinned.digest
    assert prepare(tmp_path, "p", keep=pinned.item_digests).digest == pinned.digest


def test_extends_drops_what_described_a_replaced_value(tmp_path):
    changes = {
        "test_set": {"source": "mine.jsonl"},
        "attempts": {"aggregation": "majority"},
        "scorer": {"type": "exact"},
    }
    protocol = load_protocol(tmp_path, write_protocol(tmp_path, extends="humaneval-pass-at-10", **changes))
    assert (protocol.test_set.sha256, protocol.test_set.fields.id, protocol.description) == ((), "task_id", None)
    assert (protocol.attempts.samples, protocol.attempts.k, protocol.decode.max_tokens) == (20, None, 1024)


def test_a_workspace_may_hide_a_library_protocol_but_not_change_its_children(tmp_path):
    write_protocol(tmp_path, name="gsm8k-zero-shot", extends="gsm8k-zero-shot", decode={"max_tokens": 5})
    budgets = [load_protocol(tmp_path, name).decode.max_tokens for name in ("gsm8k-zero-shot", "gsm8k-8-shot")]
    assert budgets == [5, 1024]
    assert len(list_protocols(tmp_path)) == len(list(LIBRARY.glob("*.yaml")))


def test_a_broken_protocol_fails_alone_and_in_its_own_file(tmp_path):
    written(tmp_path, "id: [", "broken")
    written(tmp_path, "id: base\ntest_set: {source: a}\nscorer: exact\ndecode:\n  temprature: 0\n", "base")
    assert load_protocol(tmp_path, write_protocol(tmp_path)).id == "p"
    with pytest.raises(InputError, match=r"base.yaml:5: decode.temprature: unknown key. Did you mean 'temperature'"):
        load_protocol(tmp_path, write_protocol(tmp_path, extends="base"))


def test_facets_hold_only_what_is_fixed(tmp_path):
    keys = {"decode": {"temperature": "provider_default"}, "attempts": {"samples": 5, "aggregation": "pass@5"}}
    protocol = load_protocol(tmp_path, write_protocol(tmp_path, **keys))
    assert protocol.facets() == {
        "shots": 0,
        "samples": 5,
        "aggregation": "pass@k",
        "tools": False,
        "scaffold": "direct",
    }
    assert protocol.decode.provider_defaults() == ("temperature",)


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({"attempts": {"samples": 2, "aggregation": "pass@5"}}, "pass@5 cannot be told from 2 samples"),
        ({"attempts": {"samples": 2, "aggregation": "pass@k", "k": 5}}, "pass@5 cannot be told from 2 samples"),
        ({"attempts": {"samples": 3, "aggregation": "best_of"}}, "attempts.selector: best_of must say how it picks"),
        ({"attempts": {"aggregation": "best_of", "selector": "visible_tests"}}, "only code has visible tests"),
        ({"decode": {"temperature": 3}}, "decode.temperature: '3' is not allowed here. It must be less than"),
        ({"decode": {"max_tokens": True}}, "decode.max_tokens: must be a number"),
        ({"prompt": {"shots": 3}}, "prompt.shots: needs fixed examples"),
        ({"prompt": {"shots": 1, "examples": {"ids": ["nobody"]}}}, "no example has the id 'nobody'"),
        ({"prompt": {"output_schema": {"type": "text"}}}, "is not a valid JSON Schema"),
        ({"scorer": {"type": "exakt"}}, "Did you mean 'exact'?"),
        ({"scorer": {"type": "exact", "extract": "(a"}}, "is not a regular expression"),
        ({"scorer": {"type": "exact", "extract": "((a{9999}){9999}){9999}"}}, "repeats"),
        ({"test_set": {"source": "https://data.example/a.jsonl"}}, "test_set.sha256: a URL needs a sha256"),
        ({"test_set": {"source": "../a.jsonl"}}, "outside the workspace"),
        ({"test_set": {"source": ".env"}}, "names a dotfile"),
        ({"test_set": {"source": "${HOME}/a.jsonl"}}, "there is no file '${HOME}/a.jsonl'"),
        ({"test_set": {"sha256": "0" * 64}}, "has the sha256"),
        ({"test_set": {"fields": {"id": "key"}}}, "no column 'key'"),
        ({"extends": "p"}, "leads back to this protocol"),
        ({"extends": "../other.yaml"}, "outside the workspace"),
        ({"extends": "gsm8k-8shot"}, "Did you mean 'gsm8k-8-shot'?"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_protocol_is_refused(tmp_path, keys, told):
    with pytest.raises(InputError) as error:
        plan_of(tmp_path, ROWS, **keys)
    assert told in str(error.value)
