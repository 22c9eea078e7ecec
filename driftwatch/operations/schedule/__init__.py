"""Writes the weekly job for the scheduler that the user already has."""

from collections.abc import Callable

from driftwatch.base.errors import InputError
from driftwatch.operations.schedule.cron_and_systemd import for_cron, for_systemd
from driftwatch.operations.schedule.github_actions import for_github
from driftwatch.operations.schedule.job_settings import DAYS, Schedule, ScheduleOptions
from driftwatch.operations.schedule.missing_files import copy_datasets
from driftwatch.spec.workspace import Workspace

__all__ = ["DAYS", "FORMS", "Schedule", "ScheduleOptions", "copy_datasets", "write_schedule"]

FORMS: dict[str, Callable[[Workspace, ScheduleOptions], Schedule]] = {
    "cron": for_cron,
    "systemd": for_systemd,
    "github": for_github,
}


def write_schedule(workspace: Workspace, form: str, options: ScheduleOptions) -> Schedule:
    if workspace.broken:  # The variables that a broken entry needs would be missing from the job.
        raise next(iter(workspace.broken.values()))
    for file in workspace.clause_files():  # So would the files of a broken clause.
        if form == "github" and isinstance(file.clause, InputError):
            raise file.clause
    return FORMS[form](workspace, options)
