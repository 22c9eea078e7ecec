"""Simulated results tables, in the many styles that publishers set them in."""

import random
from dataclasses import dataclass

from tests.support.pdf import PROSE

_MODELS = ["Acme 2 Large", "Borealis-70B", "Cirrus 3.5 Pro", "Delta Mini", "Ember-8x7B", "Fjord 4 Instruct", "Gale"]
_BENCHMARKS = [
    "MMLU",
    "GPQA Diamond",
    "AIME 2025",
    "HumanEval",
    "SWE-bench Verified",
    "GSM8K (8-shot)",
    "Terminal Bench 2.0",
    "Berkeley Function Calling",
    "DROP",
]
_STROKES = {
    "none": "none",
    "grid": "0.5pt",
    "rows": "(x: none, y: 0.5pt)",
    "booktabs": "(_, y) => if y <= HEAD and (y == 0 or y == HEAD) { (top: 0.6pt) }",
}


@dataclass
class Simulated:
    source: str
    """Typst."""
    header: list[str]
    """Each column's name, its levels joined by spaces."""
    body: list[list[str]]


def simulate(seed):
    pick = random.Random(seed)
    names, labels = pick.sample(_MODELS, pick.randint(2, 5)), pick.sample(_BENCHMARKS, pick.randint(3, 7))
    corner = pick.choice(["Benchmark", ""])
    if pick.random() < 0.3:
        names, labels, corner = labels[:4], pick.sample(_MODELS, pick.randint(2, 6)), "Model"
    grouped = pick.random() < 0.3
    header = [f"{name} {part}" for name in names[:2] for part in ("base", "chat")] if grouped else names
    form = pick.choice(["{:.1f}", "{:.1f}%", "{:.0f}", "{:.2f}", "{:.1f} ± 0.4"])
    body = [[label, *(form.format(pick.uniform(5, 99)) for _ in header)] for label in labels]
    body[-1][pick.randint(1, len(header))] = pick.choice(["—", "n/a", "" if len(body) > 2 else "-"])
    if grouped:
        spans = ", ".join(f'table.cell(colspan: 2, "{name}")' for name in names[:2])
        head = f'table.cell(rowspan: 2, "{corner}"), {spans}, "base", "chat", "base", "chat"'
    else:
        head = ", ".join(f'"{name}"' for name in (corner, *names))
    wrap = pick.random() < 0.5
    widths = ["7.5em" if wrap else "auto", *["6.5em" if wrap and not grouped else "auto"] * len(header)]
    stroke = _STROKES[pick.choice(list(_STROKES))].replace("HEAD", str(1 + grouped))
    level, upright = pick.choice(["center", "center", "left", "right"]), pick.choice(["top", "horizon"])
    table = (
        f"table(columns: ({', '.join(widths)}), stroke: {stroke}, inset: (x: {pick.choice([5, 8])}pt, y: 5pt), "
        f"align: (x, y) => {upright} + if x == 0 {{ left }} else {{ {level} }}, table.header({head}), "
        + ", ".join(f'"{cell}"' for row in body for cell in row)
        + ")"
    )
    bold = f"#show table.cell: it => if it.y <= {int(grouped)} {{ strong(it) }} else {{ it }}\n" * pick.randint(0, 1)
    above = "#show figure: set figure.caption(position: top)\n" * pick.randint(0, 1)
    placed = pick.choice([f"#figure({table}, caption: [Simulated results.])", f"#{table}"])
    setup = f"#set page(margin: 1.5cm)\n#set text(size: {pick.choice([8, 10])}pt)\n{bold}{above}"
    return Simulated(f"{setup}= Results\n{PROSE * 2}\n\n{placed}\n\n{PROSE}", [corner, *header], body)


def as_read(table):
    """A Table in the terms of `Simulated`."""
    columns = zip(*table.rows[: table.header_rows], strict=True)
    header = [" ".join(" ".join(dict.fromkeys(cell.text for cell in column)).split()) for column in columns]
    return header, [[" ".join(cell.text.split()) for cell in row] for row in table.rows[table.header_rows :]]
