"""The `driftwatch` command: finds the subcommand, and turns errors into exit codes."""

import gc
import importlib
import io
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import click
from click.shell_completion import CompletionItem

from driftwatch import __version__
from driftwatch.base.errors import DriftwatchError, Exit, InputError
from driftwatch.base.text import suggest
from driftwatch.cli.catalogue import COMMANDS, SECTIONS
from driftwatch.cli.output import print_json, warn

INTERRUPTED = 128 + signal.SIGINT
_CREATE_THE_FOLDER = ("init", "demo")
_MAKE_LITTLE_GARBAGE = ("extract", "diff")


class LazyGroup(click.Group):
    """Imports a command only when it is called."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            if ctx.resilient_parsing:
                return None
            ctx.fail(f"No such command '{cmd_name}'. {suggest(cmd_name, COMMANDS)}")
        module = importlib.import_module(f"driftwatch.cli.{COMMANDS[cmd_name].module}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        names = [name for name in COMMANDS if name.startswith(incomplete)]
        options = click.Command.shell_complete(self, ctx, incomplete)
        return [*(CompletionItem(name, help=COMMANDS[name].summary) for name in names), *options]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), entry.summary) for name, entry in commands.items()])


@click.group(
    "driftwatch",
    cls=LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""\b
Examples:
  driftwatch demo                            see the whole story
  driftwatch init && driftwatch pin          start a workspace here
  driftwatch -C /srv/contracts check --due   the daily job

\b
Exit codes: 0 nothing to act on, 1 an open finding, 2 a wrong call or file,
3 something could not be fetched, measured or delivered, 4 a bug.""",
)
@click.option(
    "-C", "folder", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="Run as if started in DIR."
)
@click.version_option(__version__, prog_name="driftwatch")
@click.pass_context
def root(ctx: click.Context, folder: Path | None) -> None:
    """Watch the benchmark number that a contract cites: on the vendor's card, under the protocol
    that you pinned, and on your own tasks."""
    if not gc.isenabled() and ctx.invoked_subcommand not in _MAKE_LITTLE_GARBAGE:  # See `main`. Imports are done.
        gc.freeze()
        gc.enable()
    if folder is None:
        return
    try:
        if ctx.invoked_subcommand in _CREATE_THE_FOLDER:
            folder.mkdir(parents=True, exist_ok=True)
        os.chdir(folder)
    except OSError as error:
        raise InputError(f"cannot be entered ({error.strerror})", where=folder, fix="Check the value of -C.") from None


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit code."""
    try:
        return int(root.main(arguments, prog_name="driftwatch", standalone_mode=False) or Exit.OK)
    except click.ClickException as error:
        error.show(usage := io.StringIO())
        warn(usage.getvalue().rstrip())
        _print_json_error(error.format_message(), arguments)
        return Exit.BAD_INPUT
    except click.Abort:
        warn("Interrupted. Run the same command within a day to go on from here.")
        return INTERRUPTED
    except DriftwatchError as error:
        return _fail(str(error), error.exit, arguments)
    except Exception as error:
        warn(traceback.format_exc())
        return _fail(f"this is a bug in driftwatch {__version__}: {error!r}", Exit.BUG, arguments)


def _fail(message: str, code: Exit, arguments: Sequence[str]) -> int:
    warn(f"error: {message}")
    _print_json_error(message, arguments)
    return code


def _print_json_error(message: str, arguments: Sequence[str]) -> None:
    if "--json" in arguments:
        print_json({"error": message})


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Modules and most other objects live until the process ends, so the garbage collector is off during imports, runs
    # seldom after them, and skips what is left at exit.
    gc.disable()
    gc.set_threshold(50_000)
    code = run(sys.argv[1:])
    gc.freeze()
    sys.exit(code)
