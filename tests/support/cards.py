"""Small invented cards, and short ways to read and compare them."""

from driftwatch.cards.compare.claim_changes import compare_cards
from driftwatch.cards.extractor import read_card
from driftwatch.cards.select import select_claim
from driftwatch.documents.source_file import SourceFile


def served(body, name="card.md", **more):
    location = f"https://acme.example/models/{name}"
    return SourceFile(location, location, body.encode() if isinstance(body, str) else body, **more)


def card(body, **options):
    return read_card(served(body, "card"), **options)


def scores(body):
    return {(claim.model, claim.benchmark, claim.value) for claim in card(body).claims}


def claim(body, benchmark="HumanEval", model="Acme Coder", **where):
    return select_claim(card(body), model, benchmark, where)


def changes(before, after):
    """Those that count, as (what, model, benchmark)."""
    found = compare_cards(card(before), card(after))
    return [(each.what, each.model, each.benchmark) for each in found if each.counts]


def markdown_table(rows):
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]]) + "\n"


def html_table(rows, extra=""):
    head = "".join(f"<th>{cell}</th>" for cell in rows[0])
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows[1:])
    return f"<table>{extra}<tr>{head}</tr>{body}</table>"


def page(content, *, top="", bottom=""):
    return (
        "<!doctype html><html lang=en><head><title>Acme Coder | Acme</title></head>"
        f"<body>{top}<h1>Acme Coder</h1>{content}{bottom}</body></html>"
    )


def results(cell="84.0", other="71.2"):
    return [["Benchmark", "Acme Coder"], ["HumanEval", cell], ["MMLU", other]]
