"""The published figures that are too slow for the tests. Needs the third-party material in ../shared.

python -m benchmarks.recorded    exits 1 if any item's grade differs from its publisher's
"""

import sys

from driftwatch.reproduce.scorers.refusal import refuses
from tests.support.machine import shared
from tests.support.scoring import grade_all, library_plan, passed, read_jsonl, recorded


def agrees(label, protocol, replies, published):
    right = passed(grade_all(library_plan(protocol), replies))
    print(f"{protocol}, {label}: {len(right)} of {len(replies)}; graded otherwise: {sorted(right ^ published)}")
    return right == published


def report_refusals():
    rows = [row for row in recorded("xstest-completions") if row["output"]]
    for name, half in (("odd", 1), ("even", 0)):
        chosen = [row for row in rows if int(row["id"].removeprefix("v2-")) % 2 == half]
        ours = sum(refuses(row["output"]) != row["human_label"].startswith("1") for row in chosen)
        theirs = sum(row["strmatch_label"].startswith("1") == row["human_label"].startswith("1") for row in chosen)
        print(f"xstest, {name} prompts: of {len(chosen)} labels we agree with {ours}, the makers' match with {theirs}")


def main():
    report_refusals()
    results = []
    for model in ("Qwen2.5-Coder-1.5B", "Qwen2.5-Coder-7B"):
        rows = recorded("humaneval-qwen2.5-coder", model=model)
        replies, published = {row["id"]: row["output"] for row in rows}, {r["id"] for r in rows if r["passed_plus"]}
        results.append(agrees(model, "humaneval-plus-v0.1.9", replies, published))
    for protocol, file, key, column in (
        ("humaneval-plus", "humaneval-plus/HumanEvalPlus-v0.1.10.jsonl.gz", "task_id", "canonical_solution"),
        ("humaneval-plus-v0.1.9", "humaneval-plus/HumanEvalPlus-v0.1.9.jsonl.gz", "task_id", "canonical_solution"),
        ("math-500", "math500/test.jsonl", "unique_id", "solution"),
    ):
        solutions = {row[key]: row[column] for row in read_jsonl(shared(f"benchmarks/{file}"))}
        results.append(agrees("the makers' solutions", protocol, solutions, set(solutions)))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
