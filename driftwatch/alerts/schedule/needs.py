"""What any scheduled job needs: its time, its name, and the variables that no scheduler passes on by itself."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from driftwatch.base.authorities import CA_VARIABLES
from driftwatch.base.record import Record
from driftwatch.spec.workspace import Workspace

DAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
"""As cron counts them."""

_OF_A_MACHINE = re.compile(
    rf"(?i:(https?|all|no)_proxy)|DRIFTWATCH_\w+|XDG_CACHE_HOME|HF_ENDPOINT|HF_TOKEN|GITHUB_TOKEN|{'|'.join(CA_VARIABLES)}"
)


@dataclass(frozen=True)
class Options:
    day: int
    hour: int
    minute: int
    env_file: Path | None = None
    source: str | None = None

    @property
    def cron(self) -> str:
        return f"{self.minute} {self.hour} * * {self.day}"


class Schedule(Record):
    files: dict[str, str]
    variables: tuple[str, ...]
    """Those that the job must be given."""
    steps: tuple[str, ...]
    """What is left to the user."""


def slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:60] or "workspace"


def variables_of(workspace: Workspace) -> list[str]:
    """Those that driftwatch.yaml names, and those that its endpoints read unnamed."""
    settings = workspace.settings
    named = re.findall(r"\$\{(\w+)\}", settings.model_dump_json())
    for endpoint in settings.endpoints.values():
        if endpoint.api == "bedrock" and not endpoint.api_key and not endpoint.aws:
            signing = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]
            bearer = "AWS_BEARER_TOKEN_BEDROCK"
            named += ["AWS_REGION", *([bearer] if os.environ.get(bearer) else signing)]
    return list(dict.fromkeys(named))


def variables_of_this_machine() -> list[str]:
    """Those that are set here, and change how a check runs."""
    return sorted(name for name, value in os.environ.items() if value and _OF_A_MACHINE.fullmatch(name))


def monitor_step(workspace: Workspace) -> tuple[str, ...]:
    if workspace.settings.heartbeat:
        return ()
    return ("Add `heartbeat: URL` to driftwatch.yaml, or nobody will hear if the job stops.",)
