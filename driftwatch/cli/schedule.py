import os
import re
from pathlib import Path

import click

from driftwatch.base.errors import InputError
from driftwatch.base.files import write_atomically
from driftwatch.cli.output import FILE, json_option, print_json, say, warn
from driftwatch.operations.schedule import FORMS, write_schedule
from driftwatch.operations.schedule.github_actions import copy_datasets
from driftwatch.operations.schedule.job_settings import DAYS, ScheduleOptions
from driftwatch.spec.workspace import Workspace

_SPELLINGS = {"crontab": "cron", "github-actions": "github", "actions": "github", "gha": "github"}


def _form(text: str) -> str:
    if (form := _SPELLINGS.get(text.lower(), text.lower())) not in FORMS:
        raise ValueError(f"'{text}' is not one of {', '.join(FORMS)}.")
    return form


def _weekday(text: str) -> int:
    days = [number for number, name in enumerate(DAYS) if len(text) > 1 and name.lower().startswith(text.lower())]
    if not days:
        raise ValueError(f"'{text}' is not a day of the week. Write it as in monday or mon.")
    return days[0]


def _time(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([01]?[0-9]|2[0-3])(?:[:.]([0-5][0-9]))?", text.strip())):
        raise ValueError(f"'{text}' is not a time. Write it on the 24-hour clock, as in 06:17.")
    return int(match[1]), int(match[2] or 0)


@click.command("schedule")
@click.argument("form", type=_form, default="cron", metavar="[cron|systemd|github]")
@click.option(
    "--day",
    type=_weekday,
    metavar="DAY",
    help="Run only on this day of the week. Confirming a finding then takes weeks.",
)
@click.option(
    "--at", type=_time, default="06:17", show_default=True, metavar="HH:MM", help="Local time; UTC on GitHub."
)
@click.option(
    "--env-file",
    type=FILE,
    metavar="FILE",
    help="For cron and systemd: the job's secrets. By default ~/.config/driftwatch/FOLDER.env.",
)
@click.option(
    "--source", metavar="URL|PATH", help="For GitHub: a git URL of driftwatch, or its path in the repository."
)
@click.option(
    "--copy-datasets",
    "with_datasets",
    is_flag=True,
    help="For GitHub: copy the test sets that came from `datasets add` into ci-datasets/, for you to commit.",
)
@click.option(
    "-o", "folder", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="Write the files into DIR."
)
@json_option
def schedule_command(
    form: str,
    day: int | None,
    at: tuple[int, int],
    env_file: Path | None,
    source: str | None,
    with_datasets: bool,
    folder: Path | None,
    as_json: bool,
) -> None:
    """Print this workspace's daily job as a crontab line, a systemd timer or a GitHub Actions workflow.

    The job is `check --due`, which runs only the trials that are due. The steps that are left to you go to stderr.
    Nothing is installed, and no secret is printed.

    \b
    Examples:
      driftwatch schedule cron --at 05:30
      driftwatch schedule systemd -o ~/.config/systemd/user
      driftwatch schedule github -o .github/workflows
    """
    workspace = Workspace.open()
    if with_datasets:
        copy_datasets(workspace)
    schedule = write_schedule(workspace, form, ScheduleOptions(day, *at, env_file, source))
    if folder:
        _write(folder, schedule.files)
    if as_json:
        print_json({"form": form, **schedule.model_dump(mode="json")})
        return
    for name, text in schedule.files.items():
        heading = f"# {name}\n" if len(schedule.files) > 1 else ""
        say(f"Wrote {folder / name}" if folder else heading + (text if heading else text.rstrip("\n")))
    warn("\n" + "\n".join(f"{number}. {step}" for number, step in enumerate(schedule.steps, 1)))


def _write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        path = folder / name
        if os.path.lexists(path) and not (path.is_file() and path.read_bytes() == text.encode()):
            raise InputError("is there already, and differs", where=path, fix="Delete it first, or leave out -o.")
    for name, text in files.items():
        write_atomically(folder / name, text.encode())
