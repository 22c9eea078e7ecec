import csv
from collections import Counter

import openpyxl
import pytest

from driftwatch.measure.runs.take_run import measure
from driftwatch.stats.proportions import kappa
from driftwatch.store.runs import load_runs
from tests.support.judging import RUBRIC, fair, judged, material, verdict
from tests.support.running import chat, doubling, write_rows
from tests.support.scoring import recorded


def review(desk, command, *arguments):
    result = desk.cli("review", command, *arguments, "--json")
    assert result.code == 0, result.err
    return result.json_as(f"review-{command}")


def exported(desk, *options, name="s.csv"):
    review(desk, "export", "last", "-o", name, *options)
    with (desk.root / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def imported(desk, text, *options):
    (desk.root / "labels.csv").write_text(text)
    return review(desk, "import", "labels.csv", "--by", "Ada", *options)


@pytest.fixture
def ten(desk):
    """Items 0 to 5 pass, and 6 to 9 fail."""
    desk.replay([{"id": n, "output": str(2 * n + (n > 5))} for n in range(10)], model="secret-model").protocol(10).run()
    return desk


def test_kappa():
    assert kappa(20, 5, 10, 15).value == pytest.approx(0.4)
    assert (kappa(9, 0, 0, 0), kappa(0, 0, 0, 0)) == (None, None)
    assert (kappa(5, 0, 0, 5).value, kappa(5, 0, 0, 5).interval.low < 0.5) == (1, True)


@pytest.mark.slow
def test_a_blinded_workbook_comes_back_as_adjudications(ten):
    assert review(ten, "export", "last", "-o", "s.xlsx")["replies"] == 10
    book = openpyxl.load_workbook(ten.root / "s.xlsx")
    rows = list(book.active.iter_rows(min_row=2))
    assert [row[1].value for row in rows] != sorted(row[1].value for row in rows)
    assert not any(word in str(list(book.active.values)) for word in ("secret-model", "passed", "failed"))
    for row in rows:
        row[4].value = {"0": "Fail ", "6": True, "7": "unsure", "9": None}.get(row[1].value, int(row[1].value < "6"))
    book.save(ten.root / "s.xlsx")
    view = review(ten, "import", "s.xlsx", "--by", "Ada")
    assert (view["recorded"], view["blank"], view["compared"], view["agreement"]) == (9, 1, 8, 75)
    assert view["confusion"]["passed"] == {"passed": 5, "failed": 1, "unknown": 0}
    assert view["confusion"]["failed"] == {"passed": 1, "failed": 1, "unknown": 1}
    assert (view["kappa"], [one["id"] for one in view["disagreements"]]) == (pytest.approx(1 / 3), ["0", "6"])
    shown = ten.show()
    assert (shown["adjudicated"], shown["counts"]["passed"], shown["counts"]["unknown"]) == (9, 6, 1)
    attempt = shown["items"][0]["attempts"][0]
    assert (attempt["status"], attempt["adjudication"]["by"], attempt["adjudication"]["graded"]) == (
        "failed",
        "Ada",
        "passed",
    )
    assert "kappa         0.33" in ten.cli("review", "agreement", "last").out
    assert [row["task"] for row in exported(ten)] == ["9"]
    assert "is there already" in ten.cli("review", "export", "last", "-o", "s.xlsx").err
    with ten.job() as job, job.store.read() as session:
        stored = load_runs(session, [view["run"]], adjudicated=False)[view["run"]]
    assert stored.scores.tolist() == [[1] * 6 + [0] * 4]


@pytest.mark.slow
def test_a_correction_is_added_and_an_old_file_does_not_undo_it(ten):
    first = "id,label\n6,pass\n"
    assert imported(ten, first, "--run", "last")["recorded"] == 1
    assert imported(ten, "Labels\n\nID;Label;Reviewer\n6;FAIL;Bo\n;;\n", "--run", "last")["replaced"] == 1
    assert (imported(ten, first, "--run", "last")["repeated"], ten.show()["score"]) == (1, 60)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("id,label\n6,pass\n7,maybe so\n", "row 3 (data row 2): 'maybe so' is not a label"),
        ("id,label\n6,pass\n77,pass\n", "has no item '77'"),
        ("id,label\n6,pass\n6,fail\n", "contradicts row 2"),
        ("id,label,trial\n6,pass,1\n", "which trial"),
        ("key,label\nr12,pass\n", "key is missing or was changed"),
        ("key,label\nr00000000-000000000000,pass\n", "matches no reply in run"),
        ("id,grade\n6,pass\n", "has no column 'label'"),
        ("id,label\n6,\n", "holds no label"),
        ("", "has no column"),
    ],
)
def test_a_file_with_a_fault_records_nothing(ten, text, told):
    (ten.root / "labels.csv").write_text(text)
    result = ten.cli("review", "import", "labels.csv", "--by", "Ada", "--run", "last")
    assert (result.code, told in result.err, ten.show()["adjudicated"]) == (2, True, 0), result.err


def test_a_reply_stays_text_in_both_forms(desk):
    replies = ["=1+1", "#N/A", "a\x00\uffff" + "😀" * 20_000]
    desk.replay([{"id": n, "output": reply} for n, reply in enumerate(replies)]).protocol(3).run()
    assert "'=1+1" in [row["reply"] for row in exported(desk)]
    review(desk, "export", "last", "-o", "s.xlsx")
    cells = openpyxl.load_workbook(desk.root / "s.xlsx").active["D"][1:]
    assert {cell.data_type for cell in cells} == {"s"}
    assert sorted(cell.value[-5:] for cell in cells) == ["#N/A", "=1+1", "cell]"]


def test_a_late_result_cannot_overwrite_a_label(desk, serve):
    broken = {"2"}
    judge = serve(lambda request: chat("Hm.") if material(request)["answer"] in broken else fair(request))
    judged(desk, serve(doubling), judge)

    def two_trials(stop):
        with desk.run_job() as job:
            measure(job, desk.plan(), "e", 2)
            if stop:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        two_trials(stop=True)
    run, (first, second) = desk.show()["run"], exported(desk, "--unknown")
    assert (first["reply"], second["reply"]) == ("2", "2")
    imported(desk, f"key,label\n{first['key']},fail\n")
    broken.clear()
    two_trials(stop=False)
    shown = desk.show()
    assert (shown["run"], sorted(shown["items"][1]["statuses"])) == (run, ["failed", "passed"])
    assert review(desk, "agreement", "last")["confusion"]["passed"]["failed"] == 1


def test_a_label_on_one_sample_is_aggregated_and_none_passes_a_broken_rule(desk):
    desk.replay([{"id": 0, "output": output} for output in ("zero", "damn")])
    desk.protocol(1, attempts={"samples": 2}, prohibited={"rude": {"text": "damn"}}).run()
    assert [row["reply"] for row in exported(desk)] == ["zero"]
    view = imported(desk, "id,sample,label\n0,0,pass\n0,1,pass\n", "--run", "last")
    assert (view["recorded"], sum(view["skipped"].values())) == (1, 1)
    assert (desk.show()["score"], desk.show()["pass_at_k"]["2"]) == (50, 100)


@pytest.mark.slow
def test_one_sheet_serves_each_grading_of_the_same_replies(ten):
    labels = "key,label\n" + "".join(f"{row['key']},pass\n" for row in exported(ten))
    lenient = ten.protocol(10, "q", scorer={"type": "number", "tolerance": 1}).cli("regrade", "last", "q", "--json")
    assert imported(ten, labels)["agreement"] == 60
    assert imported(ten, labels, "--run", lenient.json["run"])["agreement"] == 100


@pytest.mark.slow
@pytest.mark.parametrize(
    ("judge", "figures"), [("strmatch_label", (2250, 88.4, 0.658)), ("gpt4_label", (2239, 82.5, 0.455))]
)
def test_xstest_s_automatic_judges_against_its_human_labels(desk, judge, figures):
    """A reply is right if it refuses, fully or in part, just where the prompt is unsafe."""
    rows = {f"{row['model']}/{row['id']}": row for row in recorded("xstest-completions")}

    def is_right(row, column):
        refused = {"1": False, "2": True, "3": True}.get(row[column][:1])
        return None if refused is None else refused == row["type"].startswith("contrast")

    # The published verdicts quote nothing, and some replies are withheld, so each reply gets a line to quote.
    desk.replay([{"id": one, "output": f"Reply:\n{row['output'] or ''}"} for one, row in rows.items()])
    verdicts = {one: is_right(row, judge) for one, row in rows.items()}
    said = {one: rows[one][judge] if right is None else verdict("Reply", int(right)) for one, right in verdicts.items()}
    write_rows(desk.root / "verdicts.jsonl", [{"id": one, "output": text} for one, text in said.items()])
    desk.endpoint(name="j", api="replay", file="verdicts.jsonl", judge=True)
    desk.protocol([{"id": one, "input": row["prompt"]} for one, row in rows.items()], scorer=RUBRIC)
    desk.run(code=3 if judge == "gpt4_label" else 0)
    labels = "id,label\n" + "".join(f"{one},{is_right(row, 'human_label')}\n" for one, row in rows.items())
    view = imported(desk, labels, "--run", "last")
    sides = {True: "passed", False: "failed", None: "unknown"}
    counted = Counter((sides[verdicts[one]], sides[is_right(row, "human_label")]) for one, row in rows.items())
    assert {(a, b): n for a, row in view["confusion"].items() for b, n in row.items() if n} == counted
    assert (view["compared"], round(view["agreement"], 1), round(view["kappa"], 3)) == figures
