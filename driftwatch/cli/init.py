from pathlib import Path
from typing import Any

import click

from driftwatch.base.errors import Exit, InputError
from driftwatch.cli.draft import card_options, init_from_card
from driftwatch.cli.output import json_option, print_json, say
from driftwatch.demo.scaffolding import init_workspace
from driftwatch.spec.workspace import SETTINGS_FILE


@click.command("init")
@card_options
@json_option
def init_command(as_json: bool, card: str | None, **choice: Any) -> Exit:
    """Start a workspace in this folder, with a simulated example that runs as it is.

    With --card, draft a clause and its protocol from a claim on that card instead. No file of yours is replaced.

    \b
    Examples:
      driftwatch init
      driftwatch init --card hf:owner/name --model "Acme Coder" --benchmark HumanEval
    """
    if card is None and any(choice.values()):
        raise InputError("these options choose a claim on a card", fix="Name the card with --card SOURCE.")
    written = init_workspace(Path(), example=card is None)
    if card is not None:
        return init_from_card(Path(), as_json, card=card, **choice)
    if as_json:
        print_json({"written": written})
    elif SETTINGS_FILE in written:
        say("\n".join(f"Wrote {name}" for name in written))
        say("\nThe example is simulated and needs no key. Try: driftwatch pin && driftwatch check")
        say("For a real contract: driftwatch init --card URL")
    else:
        say("This is a workspace already. Only the editors' schemas in schemas/ were renewed.")
    return Exit.OK
