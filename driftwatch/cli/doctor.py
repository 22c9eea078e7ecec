import click

from driftwatch.base.errors import Exit, worst_exit
from driftwatch.cli.output import json_option, print_json, say
from driftwatch.cli.progress import stderr_progress
from driftwatch.spec.workspace import Workspace
from driftwatch.workflows.doctor import Diagnosis, doctor


@click.command("doctor")
@click.argument("clauses", nargs=-1, metavar="[CLAUSE]...")
@json_option
def doctor_command(clauses: tuple[str, ...], as_json: bool) -> Exit:
    """Try the files, keys, sources, sandbox and channels.

    It sends each protocol's endpoint one item, or twelve where the output budget may be too small. If a setting is
    rejected or replies are cut, it prints the protocol that runs there. Nobody is alerted.

    \b
    Example, in the bare environment that cron gives:
      env -i PATH="$PATH" HOME="$HOME" driftwatch doctor
    """
    found = []
    for diagnosis in doctor(Workspace.open(), clauses, stderr_progress()):
        found.append(diagnosis)
        if not as_json:
            say_diagnosis(diagnosis)
    if as_json:
        problems = [f"{diagnosis.name}: {diagnosis.detail}" for diagnosis in found if diagnosis.exit]
        print_json({"ok": not problems, "problems": problems, "checks": list(map(diagnosis_json, found))})
    return worst_exit(diagnosis.exit for diagnosis in found)


def say_diagnosis(diagnosis: Diagnosis) -> None:
    say(f"{'FAILED' if diagnosis.exit else 'ok':<7}{diagnosis.name}: {diagnosis.detail}")


def diagnosis_json(diagnosis: Diagnosis) -> dict[str, object]:
    return {"name": diagnosis.name, "ok": not diagnosis.exit, "detail": diagnosis.detail}
