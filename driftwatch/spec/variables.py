"""Expands `${NAME}` in driftwatch.yaml, only when the value is needed."""

import os
import re

from driftwatch.base import secrets
from driftwatch.base.errors import InputError

_VARIABLE = re.compile(r"\$\{(\w+)\}")


def has_variable(text: str) -> bool:
    return bool(_VARIABLE.search(text))


def expand(text: str, *, where: str, secret: bool = False) -> str:
    """Replace each variable with its value. A `secret` is masked from then on in all that is printed or stored."""

    def lookup(match: re.Match[str]) -> str:
        if not (value := os.environ.get(match[1], "").strip()):
            fix = "Export it; under cron, set it in the crontab, which does not read your shell's profile."
            raise InputError(f"the environment variable {match[1]} is not set", where=where, fix=fix)
        return secrets.remember(value) if secret else value

    expanded = _VARIABLE.sub(lookup, text)
    return secrets.remember(expanded) if secret else expanded
