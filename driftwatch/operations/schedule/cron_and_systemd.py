"""Writes the job for cron and for systemd. Both read their secrets from an environment file, and hold none."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from driftwatch.base.errors import InputError
from driftwatch.base.templates import render
from driftwatch.base.text import listed
from driftwatch.operations.schedule import job_settings
from driftwatch.operations.schedule.job_settings import DAYS, Schedule, ScheduleOptions
from driftwatch.spec.workspace import Workspace

_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_HELPERS = ("bwrap", "chromium", "chromium-browser", "google-chrome", "git")
_LONGEST_CRON_COMMAND = 998


class _LocalJob:
    def __init__(self, workspace: Workspace, options: ScheduleOptions) -> None:
        self.workspace, self.options = workspace, options
        self.name = f"driftwatch-{job_settings.slug(workspace.root.name)}"
        default = Path.home() / ".config/driftwatch" / f"{job_settings.slug(workspace.root.name)}.env"
        self.env_file = str((options.env_file or default).expanduser().absolute())
        # The interpreter is not resolved: its link is what finds a virtual environment. -P keeps the job's folder
        # off the import path.
        self.program = [sys.executable, "-P", "-m", "driftwatch", "-C", str(workspace.root)]
        script = Path(sys.executable).with_name("driftwatch")
        if os.access(script, os.X_OK):
            self.program[:4] = [str(script)]
        self.path = _search_path(workspace)
        variables = job_settings.variables_of(workspace) + job_settings.variables_of_this_machine(workspace)
        self.variables = tuple(dict.fromkeys(variables))
        for text in (*self.program, self.env_file, self.path):
            if "\\" in text or not text.isprintable():
                fix = "Rename the folder, or give --env-file another place."
                raise InputError("a scheduler cannot take a backslash or a line break", where=repr(text), fix=fix)

    def shell(self, *command: str) -> str:
        env_file = shlex.quote(self.env_file)
        program = shlex.join([*self.program, *command])
        return f"set -a; PATH={shlex.quote(self.path)}; [ ! -e {env_file} ] || . {env_file}; exec {program}"

    def schedule(self, files: dict[str, str], install_step: str) -> Schedule:
        steps = []
        if self.variables:
            steps.append(
                f"The job has none of your shell's variables. Put {listed(self.variables, 100)} into {self.env_file}, "
                "one NAME='value' a line, and `chmod 600` it."
            )
        steps.append(f'Try it as the job will run:\n   env -i HOME="$HOME" sh -c {shlex.quote(self.shell("doctor"))}')
        steps += [install_step, *job_settings.last_steps(self.workspace, self.options, self.variables)]
        return Schedule(files=files, variables=self.variables, steps=tuple(steps))


def _search_path(workspace: Workspace) -> str:
    """Return the job's PATH: the folders in which this shell finds the programs that a check runs, in its order."""
    programs = [*(os.path.expandvars(words[0]) for words in job_settings.programs_of(workspace)), *_HELPERS]
    found = {Path(path).parent for name in programs if "/" not in name and (path := shutil.which(name))}
    folders = [folder for folder in os.get_exec_path() if Path(folder) in found and Path(folder).is_absolute()]
    return ":".join(dict.fromkeys([*folders, *_SYSTEM_PATH]))


def for_cron(workspace: Workspace, options: ScheduleOptions) -> Schedule:
    job = _LocalJob(workspace, options)
    command = _for_crontab(job.shell(*options.check))
    if len(command.encode()) > _LONGEST_CRON_COMMAND:
        raise InputError("the paths are too long for a crontab line", fix="Use `schedule systemd`, or shorter paths.")
    install = "Add the line with `crontab -e`. Cron mails you news and errors, and nothing in a quiet week."
    return job.schedule({f"{job.name}.cron": f"{options.cron} {command}\n"}, install)


def _for_crontab(command: str) -> str:
    """Escape each %, at which cron would end the command. It goes outside quotes, where a shell reads it the same."""
    pieces, quoted = [], ""
    for character in command:
        if character in "'\"" and quoted in ("", character):
            quoted = "" if quoted else character
        pieces.append(f"{quoted}\\%{quoted}" if character == "%" else character)
    return "".join(pieces)


def for_systemd(workspace: Workspace, options: ScheduleOptions) -> Schedule:
    job = _LocalJob(workspace, options)
    program, *arguments = [*job.program, *options.check]
    weekday = "" if options.day is None else f"{DAYS[options.day][:3]} "
    values = {
        "name": job.name,
        "path": _for_unit(f"PATH={job.path}"),
        "env_file": "".join(f"[{one}]" if one in "*?[" else one for one in job.env_file).replace("%", "%%"),
        "command": " ".join([_for_unit(program), *(_for_unit(word).replace("$", "$$") for word in arguments)]),
        "calendar": f"{weekday}*-*-* {options.hour:02}:{options.minute:02}:00",
        "period": options.period,
        "timeout": "23h" if options.day is None else "3d",
    }
    files = {f"{job.name}.{kind}": render(__package__, f"systemd.{kind}", values) for kind in ("service", "timer")}
    install = (
        "With both files in ~/.config/systemd/user (-o writes them), start the timer, and keep it going after you "
        f"log out:\n   systemctl --user daemon-reload && systemctl --user enable --now {job.name}.timer"
        "\n   loginctl enable-linger"
    )
    return job.schedule(files, install)


def _for_unit(word: str) -> str:
    return '"' + word.replace("%", "%%").replace('"', '\\"') + '"'
