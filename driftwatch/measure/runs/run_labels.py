"""Records reviewers' labels on a run's attempts. A label counts in place of the scorer's grade, which is kept."""

from datetime import datetime

from driftwatch.measure.job import Job
from driftwatch.measure.runs.stored_run import StoredRun
from driftwatch.reproduce.aggregation import aggregate
from driftwatch.reproduce.records import Key
from driftwatch.spec.protocol import Attempts
from driftwatch.store.adjudications import AdjudicationRow, adjudications_of
from driftwatch.store.run_tasks import tasks_of
from driftwatch.store.runs import Run


def why_not_labellable(stored: StoredRun, key: Key) -> str | None:
    """Return the reason why an attempt cannot take a label, or None if it can."""
    attempt = stored.attempt(key)
    if not attempt.replies:
        return "it has no reply"
    graded = attempt.scorer_outcome
    if graded and set(graded.prohibited or ()) & stored.manifest.get("prohibited", {}).keys():
        return "it broke a rule under 'prohibited', so it cannot pass"
    return None


def apply_label(
    job: Job, stored: StoredRun, key: Key, number: int, at: datetime, by: str, status: str, note: str | None
) -> AdjudicationRow:
    """Put a label on `stored`, and return its row with the item's new score. The caller saves the row."""
    label = {"number": number, "at": at, "by": by, "status": status, "note": note, **key._asdict()}
    row = AdjudicationRow(run=stored.run.id, job=job.id, item_status=status, item_passes=0, **label)
    stored.labels[key] = row
    samples, selection = stored.run.settings.samples, stored.selection(key.trial, key.item)
    outcomes = [stored.outcome(key._replace(sample=sample)) for sample in range(samples)]
    settings = Attempts.model_validate({"samples": samples} | stored.manifest.get("attempts", {}))
    row.item_status, row.item_score = aggregate(settings, outcomes, selection.chosen if selection else None)
    row.item_passes = sum(outcome.status == "passed" for outcome in outcomes)
    return row


def carry_labels(job: Job, origin: str, run: Run) -> None:
    """Copy the labels of `origin` to the regrade that replaces it, except where the expected answer has changed."""
    with job.store.read() as session:
        if not (labels := adjudications_of(session, [origin])) or adjudications_of(session, [run.id]):
            return
        stored, before = StoredRun(session, run), tasks_of(session, origin)
        unchanged = {item for item, task in stored.tasks.items() if task.expected == before[item].expected}
        rows = [
            apply_label(job, stored, label.key, label.number, label.at, label.by, label.status, label.note)
            for label in labels
            if label.item in unchanged and label.trial < run.trials and not why_not_labellable(stored, label.key)
        ]
    with job.store.write() as session:
        session.add_all(rows)
