"""Fixes a study's plan, runs its grid and analyses it. A file of counts is only analysed."""

import json
import math
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from driftwatch.base.errors import InputError, Unavailable
from driftwatch.base.files import canonical_json, sha256
from driftwatch.base.progress import Progress
from driftwatch.base.record import shared_fields
from driftwatch.base.text import count, day, listed
from driftwatch.measure.job import Job, start_job
from driftwatch.reproduce.plan import Plan, prepare
from driftwatch.spec.facet_settings import ProtocolSettings
from driftwatch.spec.loading import read_yaml, validate
from driftwatch.spec.study import OPEN_ENDED, Study
from driftwatch.spec.workspace import Workspace
from driftwatch.store.jobs import JobKind
from driftwatch.store.studies import StudyRow, starts_of
from driftwatch.studies.protocol_edits import edit_plan
from driftwatch.studies.run_grid import GridCell, RunGrid, SpendingOptions, describe_shortfall, is_replay, spent_on
from driftwatch.studies.study.analysis import TESTS, StudyAnalysis, StudyResult, reference_among
from driftwatch.studies.study.arms import Arm, StudyCell
from driftwatch.studies.study.cell_counts import read_counts

_UNPAIRED = (
    "Counts do not say which items changed, so the intervals are unpaired, and the tests were not fixed beforehand."
)


def analyse_counts(path: Path) -> StudyResult:
    margin, alpha = (Study.model_fields[name].default for name in ("margin", "alpha"))
    arms = read_counts(path)
    result = StudyAnalysis(arms, margin, alpha).result(path.name)
    return result.model_copy(update={"caveats": (_UNPAIRED, *_missing_cells(arms))})


def _missing_cells(arms: Sequence[Arm]) -> list[str]:
    """Return a caveat if cells are missing. A misspelt name would otherwise only drop out of the comparisons."""
    present = {arm.place[:3] for arm in arms}
    levels = [dict.fromkeys(names) for names in zip(*(arm.place[:3] for arm in arms), strict=True)]
    first = next((place for place in product(*levels) if place not in present), None)
    lacking = math.prod(map(len, levels)) - len(present)
    return [f"The table lacks {count(lacking, 'cell')} of a full grid, such as {', '.join(first)}."] if first else []


class StudyPlan:
    def __init__(self, workspace: Workspace, path: Path) -> None:
        self.workspace, self._file = workspace, read_yaml(path, str(path))
        self.study = study = validate(Study, self._file)
        plans = dict(self._plans())
        if not plans:
            where = self._file.where("formats")
            raise InputError("no protocol has choices to leave out", where=where, fix="Add 'as_written'.")
        self.cells = {
            StudyCell(endpoint, *key): GridCell(plan, endpoint, study.trials)
            for endpoint, (key, plan) in product(study.endpoints, plans.items())
        }
        self._check_endpoints()
        self.grid = RunGrid(workspace, list(self.cells.values()))
        self.reference = reference_among([scaffold.type for scaffold in study.scaffolds])
        self.manifest = {
            "endpoints": {name: workspace.endpoint(name).model for name in study.endpoints},
            "protocols": {"/".join(key): plan.digest for key, plan in plans.items()},
            "reference": self.reference,
            "tests": TESTS,
            **study.model_dump(include={"trials", "margin", "alpha"}),
        }
        self.digest = sha256(canonical_json(self.manifest))

    def _plans(self) -> Iterator[tuple[tuple[str, str, str], Plan]]:
        root = self.workspace.root
        for index, name in enumerate(self.study.protocols):
            try:
                plan = prepare(root, name)
                has_choices = all(item.choices for item in plan.items)
                for scaffold, form in product(self.study.scaffolds, self.study.formats):
                    changes: ProtocolSettings = {"scaffold": scaffold.model_dump(mode="json")}
                    changes |= {"prompt.open_ended": True} if form == OPEN_ENDED else {}
                    if has_choices or form != OPEN_ENDED:
                        yield (scaffold.type, name, form), edit_plan(root, plan, changes, f"{scaffold.type}+{form}")
            except InputError as error:
                raise InputError(f"{error}\n  (needed by {self._file.where('protocols', index)})") from None

    def _check_endpoints(self) -> None:
        for index, name in enumerate(self.study.endpoints):
            if is_replay(self.workspace, name) and len(self.study.scaffolds) * len(self.study.formats) > 1:
                problem = f"the replies of '{name}' are recorded, so no scaffold or format would change them"
                fix = "Use a live endpoint, or give `study` a file of counts."
                raise InputError(problem, where=self._file.where("endpoints", index), fix=fix)

    def run(self, spending: SpendingOptions, progress: Progress) -> StudyResult:
        study = self.study
        self.grid.require_room(spending.cap(self.workspace))
        with start_job(self.workspace, JobKind.STUDY, study.id, progress=progress) as job:
            starts = self._register(job)
            runs = dict(zip(self.cells, spending.run(job, self.grid), strict=True))
        gaps = [describe_shortfall(run) if run else f"Not run: {', '.join(place)}." for place, run in runs.items()]
        arms = [Arm.of(place, run) for place, run in runs.items() if run and not np.isnan(run.scores).all()]
        if not arms:
            raise Unavailable(gaps[0] or "", where=study.id)
        subsets = dict.fromkeys(cell.plan.subset for cell in self.cells.values())
        again = f"This plan has been run {len(starts)} times. The error rates hold for a single run."
        about = {
            "digest": self.digest,
            "fixed_at": starts[0].at,
            "caveats": tuple(filter(None, [again if len(starts) > 1 else "", *subsets])),
            "gaps": tuple(filter(None, gaps)),
            **shared_fields(spent_on(list(runs.values())), StudyResult),
        }
        return StudyAnalysis(arms, study.margin, study.alpha, self.reference).result(study.id).model_copy(update=about)

    def _register(self, job: Job) -> list[StudyRow]:
        """Record the plan, or refuse one that has changed since it was recorded. Return all its starts."""
        with job.store.write() as session:
            starts = starts_of(session, self.study.id)
            if starts and starts[0].digest != self.digest:
                fixed = json.loads(starts[0].plan)
                changed = listed(key for key, value in self.manifest.items() if fixed.get(key) != value)
                problem = f"the plan was fixed on {day(starts[0].at)}, and has changed since ({changed})"
                fix = "Undo the edit, or give the new plan an id of its own."
                raise InputError(problem, where=self._file.where("id"), fix=fix)
            if job.id not in {start.job for start in starts}:
                plan = canonical_json(self.manifest).decode()
                session.add(StudyRow(job=job.id, study=self.study.id, at=job.clock(), digest=self.digest, plan=plan))
        with job.store.read() as session:
            return starts_of(session, self.study.id)
