"""The `pack` command."""

from pathlib import Path

import click

from driftwatch.base.text import count
from driftwatch.cli.output import FILE, force_option, json_option, print_json, say, warn_each
from driftwatch.packs.commitments import reveal
from driftwatch.packs.write_pack import write_pack
from driftwatch.reports.output_files import require_suffix
from driftwatch.spec.workspace import Workspace


@click.command("pack")
@click.argument("clause")
@click.option("-o", "--output", type=FILE, help="The file to write.  [default: CLAUSE.zip, or revealed.json]")
@click.option("--reveal", "items", multiple=True, metavar="ITEM", help="Open a private item, by id or as '#17'.")
@click.option("--from", "pack", type=FILE, metavar="FILE.zip", help="With --reveal: the pack that the vendor has.")
@click.option("--disclose", is_flag=True, help="Pack a pinned suite although another clause keeps it private.")
@force_option
@json_option
def pack_command(
    clause: str,
    output: Path | None,
    items: tuple[str, ...],
    pack: Path | None,
    disclose: bool,
    force: bool,
    as_json: bool,
) -> None:
    """Write the evidence for one clause as a zip that the vendor can verify and rerun.

    It holds the report, the cards as served, and the pinned protocol with every request and reply. Of a private
    suite it holds only scores, and a salted hash by which each item can be revealed later.

    \b
    Examples:
      driftwatch pack acme-humaneval -o acme.zip
      driftwatch pack acme-humaneval --from acme.zip --reveal '#17' -o item.json
    """
    if bool(items) != bool(pack):
        raise click.UsageError("--reveal and --from go together.")
    workspace = Workspace.open()
    name = workspace.clause(clause).id
    output = output or Path("revealed.json" if pack else f"{name}.zip")
    require_suffix(output, ".json" if pack else ".zip")
    if pack:
        revealed = reveal(workspace, name, pack, items, output, force=force)
        fields = {"revealed": revealed}
        lines = [f"Wrote {output}, which reveals {', '.join(revealed)}."]
    else:
        written = write_pack(workspace, name, output, force=force, disclose=disclose)
        warn_each(written.warnings)
        fields = vars(written)
        lines = [f"Wrote {output} ({count(len(written.files), 'file')}).", f"Pack digest: {written.digest}"]
        if written.may_share is False:
            lines.append("It is marked confidential: the contract lets only the two parties see it.")
    if as_json:
        print_json({"ok": True, "problems": [], "file": str(output), "clause": name, **fields})
    else:
        say("\n".join(lines))
