"""Secrets in driftwatch.yaml, and `${NAME}` in its texts. Neither is resolved until its value is needed.

A secret is a text, or `{command: ...}`, a program that prints it.
"""

import math
import os
import re
import subprocess
import threading
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE
from time import monotonic
from typing import Annotated, Any

from pydantic import Field, PrivateAttr

from driftwatch.base import secrets
from driftwatch.base.errors import InputError
from driftwatch.base.json_object import dig, json_or_none
from driftwatch.base.programs import find_program, kill_group
from driftwatch.net.retries import Backoff, RetryBudget, retry
from driftwatch.spec.fields import Arguments, Model, Number, Text

_FRESH_SECONDS = 300
"""How long a command's output is used before the command runs again. Cloud tokens last at least this long."""
_PAUSES = (0.5, 2)
"""The seconds before each retry of a command that fails, since most ask a service for the secret."""
_MAX_BYTES = 64 * 1024
_TRY_IT = "Run it yourself in the workspace's folder to see why: what it prints may be secret, so it is not shown."

_VARIABLE = re.compile(r"\$\{(\w+)\}")


@dataclass
class _CachedOutput:
    """The last result of one command line, shared by all the keys and threads that use it."""

    folder: Path
    text: str | None = field(default=None, repr=False)
    failure: InputError | None = None
    fresh_until: float = -math.inf
    lock: threading.Lock = field(default_factory=threading.Lock)


@dataclass
class CommandCache:
    """The validation context of driftwatch.yaml: the folder that its secrets' commands run in, and their outputs."""

    folder: Path = Path()
    outputs: dict[tuple[str, ...], _CachedOutput] = field(default_factory=dict)


class SecretCommand(Model):
    """A program that prints a secret. It runs when the secret is first needed, and again when it expires."""

    command: Annotated[Arguments, Field(min_length=1, repr=False)]
    """The program and its arguments. It runs in the workspace's folder, without a shell."""
    field: Text | None = None
    """Where it prints a JSON object, the key that holds the secret, as in access_token."""
    timeout: Annotated[Number, Field(gt=0, le=600)] = 60
    """The seconds that it may take."""

    _output: _CachedOutput = PrivateAttr()

    def model_post_init(self, context: Any) -> None:
        shared = context or CommandCache()
        self._output = shared.outputs.setdefault(self.command, _CachedOutput(shared.folder))

    def value(self, where: str) -> str:
        with (output := self._output).lock:
            if monotonic() >= output.fresh_until:
                try:
                    output.text, output.failure = self._run(where), None
                except InputError as error:
                    output.failure = error  # An earlier output serves until it is refused.
                output.fresh_until = monotonic() + _FRESH_SECONDS
            text, failure = output.text, output.failure
        if failure and text is None:
            raise InputError(failure.problem, where=where, fix=failure.fix)
        return secrets.remember(self._secret_in(text or "", where))

    def expire(self) -> None:
        with self._output.lock:
            self._output.text, self._output.fresh_until = None, -math.inf

    def _run(self, where: str) -> str:
        program, *rest = (expand(word, where=where) for word in self.command)
        arguments = [find_program(program, self._output.folder, where=where), *rest]
        backoff = Backoff(_PAUSES, RetryBudget(self.timeout))
        attempt = partial(_run_command, arguments, self._output.folder, self.timeout, where)
        return retry(attempt, InputError, lambda error: backoff.next_pause())

    def _secret_in(self, text: str, where: str) -> str:
        if self.field:
            if not isinstance(found := dig(json_or_none(text), self.field), str):
                problem = f"its command printed no JSON object with text under '{self.field}'"
                raise InputError(problem, where=where, fix=_TRY_IT)
            text = found.strip()
        if len(lines := text.splitlines()) != 1:
            problem = f"its command printed {f'{len(lines)} lines' if lines else 'nothing'}"
            fix = "It must print the secret alone, on one line. If it prints JSON, add 'field: KEY'."
            raise InputError(problem, where=where, fix=fix)
        return text


Secret = Text | SecretCommand
TOKEN_VARIABLES = {"huggingface": "HF_TOKEN", "github": "GITHUB_TOKEN"}


class Tokens(Model):
    """Access tokens for the hosts of cards."""

    huggingface: Secret | None = Field(None, repr=False)
    """In place of HF_TOKEN."""
    github: Secret | None = Field(None, repr=False)
    """In place of GITHUB_TOKEN."""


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


def reveal(secret: str | SecretCommand, where: str) -> str:
    """Return the secret's value, and mask it from now on in all that driftwatch prints or stores."""
    return secret.value(where) if isinstance(secret, SecretCommand) else expand(secret, where=where, secret=True)


def commands_in(value: object) -> list[SecretCommand]:
    """Return the commands among some settings, at any depth."""
    if isinstance(value, SecretCommand):
        return [value]
    inner = dict(value).values() if isinstance(value, Model | dict) else ()
    return [command for item in inner for command in commands_in(item)]


def expire(value: object) -> bool:
    """Discard the outputs of the commands among some settings, after a refusal. Return whether there were any."""
    for command in (commands := commands_in(value)):
        command.expire()
    return bool(commands)


def _run_command(arguments: list[str], folder: Path, seconds: float, where: str) -> str:
    """Return what the command prints. Its arguments and stderr may hold secrets, so errors name only the program."""
    name, printed = Path(arguments[0]).name, bytearray()
    try:
        process = subprocess.Popen(
            arguments, cwd=folder, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL, bufsize=0, start_new_session=True
        )
    except OSError as error:
        raise InputError(f"its command '{name}' cannot start ({error.strerror})", where=where, fix=_TRY_IT) from None
    reader = threading.Thread(target=_read, args=(process, printed), name="secret", daemon=True)
    try:
        reader.start()
        code = process.wait(seconds)
    except subprocess.TimeoutExpired:
        fix = "It cannot ask for input here. If it is only slow, add 'timeout: SECONDS' beside 'command'."
        raise InputError(f"its command '{name}' did not end within {seconds:g} s", where=where, fix=fix) from None
    finally:
        if process.returncode is None:
            kill_group(process)
            process.wait()
    reader.join(2)  # An agent that the command left running may keep the pipe open.
    if len(printed) > _MAX_BYTES:
        raise InputError(f"its command '{name}' printed more than {_MAX_BYTES:,} bytes", where=where, fix=_TRY_IT)
    if code:
        raise InputError(f"its command '{name}' ended with code {code}", where=where, fix=_TRY_IT)
    return printed.decode("utf-8-sig", errors="replace").strip()


def _read(process: subprocess.Popen[bytes], printed: bytearray) -> None:
    if pipe := process.stdout:
        with pipe:
            while len(printed) <= _MAX_BYTES and (chunk := pipe.read(_MAX_BYTES)):
                printed += chunk
