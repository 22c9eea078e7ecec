"""The weekly job, written for the scheduler that the user already has."""

from collections.abc import Callable

from driftwatch.alerts.schedule.github import for_github
from driftwatch.alerts.schedule.local import for_cron, for_systemd
from driftwatch.alerts.schedule.needs import DAYS, Options, Schedule
from driftwatch.spec.workspace import Workspace

__all__ = ["DAYS", "FORMS", "Options", "Schedule", "write_schedule"]

FORMS: dict[str, Callable[[Workspace, Options], Schedule]] = {
    "cron": for_cron,
    "systemd": for_systemd,
    "github": for_github,
}


def write_schedule(workspace: Workspace, form: str, options: Options) -> Schedule:
    if workspace.broken:  # The variables that a broken entry needs would be missing from the job.
        raise next(iter(workspace.broken.values()))
    return FORMS[form](workspace, options)
