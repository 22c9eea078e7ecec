"""The options that are shared by the commands that make runs."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import click

from driftwatch.base.errors import InputError
from driftwatch.spec.workspace import SETTINGS_FILE, Workspace

F = TypeVar("F", bound=Callable[..., Any])

MAX_TRIALS = 10_000


class FiniteRange(click.FloatRange):
    """A range that refuses `nan` and `inf`, which click's own lets through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail("must be a number. Write it in digits, as in 2.5.", param, ctx)
        return number


def max_cost_option(meaning: str) -> Callable[[F], F]:
    return click.option("--max-cost", type=FiniteRange(0), metavar="AMOUNT", help=meaning)


endpoint_option = click.option(
    "--endpoint", "-e", metavar="NAME", help="An endpoint of driftwatch.yaml. Optional if there is only one."
)


def chosen_endpoint(workspace: Workspace, given: str | None) -> str:
    names = [*workspace.settings.endpoints, *(name for section, name in workspace.broken if section == "endpoints")]
    if given is None and len(names) != 1:
        fix = f"Use one of: {', '.join(names)}." if names else f"Add one to {SETTINGS_FILE} first."
        raise InputError("name the endpoint with --endpoint", fix=fix)
    workspace.endpoint(name := names[0] if given is None else given)
    return name
