from driftwatch.cards.extractor import read_card
from driftwatch.documents.source_file import SourceFile
from tests.support.cards import card, changes

INDEX = """---
model-index:
- name: Acme 2
  results:
  - task: {type: text-generation}
    dataset: {type: gsm8k, name: GSM8k (5-shot), split: test, args: {num_few_shot: 5}}
    metrics:
    - {type: acc, value: 75.20}
    - {type: f1, value: 71.5 +/- 0.4}
    - {type: time, value: unknown}
---
# Acme 2
"""
RESULTS = b"""- dataset: {id: acme/hle, task_id: default}
  value: 20.90
  notes: no-tools, averaged over 4 runs
- dataset: {id: acme/gpqa, task_id: gpqa_diamond}
  value: 0.412
"""


def from_hub(results):
    return read_card(
        SourceFile("hf:acme/Acme-2", "README.md", b"# A model\n", extras=((".eval_results/a.yaml", results),))
    )


def test_model_index():
    stated = {"shots": 5, "test_set": "test"}
    assert [
        (c.model, c.benchmark, c.metric, c.printed, c.error, c.methodology, c.line) for c in card(INDEX).claims
    ] == [
        ("Acme 2", "GSM8k", "acc", "75.20", None, stated, 8),
        ("Acme 2", "GSM8k", "f1", "71.5", 0.4, stated, 9),
    ]


def test_a_changed_split_is_a_change_of_method():
    assert {each[0] for each in changes(INDEX, INDEX.replace("split: test", "split: train"))} == {"methodology"}


def test_eval_results():
    assert [(c.model, c.benchmark, c.printed, c.methodology) for c in from_hub(RESULTS).claims] == [
        ("Acme-2", "hle", "20.90", {"tools": False, "samples": 4, "aggregation": "mean"}),
        ("Acme-2", "gpqa_diamond", "0.412", {}),
    ]
    assert [each.value for each in card(RESULTS).claims] == [20.9, 0.412]


def test_broken_yaml_is_named_and_withdraws_nothing():
    broken = from_hub(b"- dataset: {id: [\n")
    assert not broken.complete
    assert ".eval_results/a.yaml" in broken.warnings[0]
    assert changes(INDEX, INDEX.replace("{type: acc", "{{type: acc")) == []
