"""The page of `sensitivity`."""

from driftwatch.base.text import listed
from driftwatch.reports.blocks import ParagraphBlock, Section, TableCell, Tone, table
from driftwatch.reports.studies.answer_sheet import (
    AnswerSheet,
    Curve,
    EffectBar,
    bullet_section,
    curves_chart,
    effects_chart,
)
from driftwatch.studies.sensitivity.run_sensitivity import Robustness, SensitivityResult
from driftwatch.wording.number_text import signed, signed_span

_TONES: dict[Robustness, Tone] = {"robust": "good", "brittle": "bad", "undecided": "warn"}
_MAX_NAMED = 200
_GLOSSARY = (
    "Scores are in points. The intervals are those of the run-to-run noise on these same items, and all hold together "
    "95% of the time. pass@k is the chance that one of k attempts passes, and pass^k that all do."
)


def sensitivity_sheet(result: SensitivityResult) -> AnswerSheet:
    never = ParagraphBlock(text=listed(result.reach.never_passed, _MAX_NAMED))
    return AnswerSheet(
        title=f"{result.protocol} on {result.endpoint}: {result.score:.1f}, {result.verdict}",
        byline=f"Run {result.run}, digest {result.digest[:12]}, seed {result.seed}",
        tone=_TONES[result.verdict],
        answers={"Does wording matter?": result.summary, "What is out of reach?": result.reach.summary},
        sections=[
            *([_variants(result)] if result.variants else []),
            _attempts(result),
            _reach(result),
            *bullet_section("Caveats", [*result.caveats, *result.gaps]),
        ],
        appendix=[Section(title="Items that never passed", blocks=(never,))] if never.text else [],
        glossary=_GLOSSARY,
    )


def _variants(result: SensitivityResult) -> Section:
    bars = [
        EffectBar(variant.change, variant.effect, variant.interval, _TONES[variant.verdict])
        for variant in result.variants
    ]
    rows: list[list[TableCell | str]] = [
        [
            variant.change,
            variant.kind,
            f"{variant.score:.1f}",
            signed(variant.effect),
            signed_span(variant.interval),
            TableCell(text=variant.verdict, tone=_TONES[variant.verdict], style="badge"),
        ]
        for variant in result.variants
    ]
    columns = {"Variant": 8, "Kind": 2, "Score": 2, "Effect": 2, "Interval": 3, "Verdict": 2}
    blocks = effects_chart(bars, result.margin), table(columns, rows)
    return Section(title="Variants", note=f"margin ±{result.margin:g} points", blocks=blocks)


def _attempts(result: SensitivityResult) -> Section:
    curve, last = result.curve, result.curve[-1]
    curves = [
        Curve(f"pass@k {last.pass_at_k:.1f}", "pinned", [(point.k, point.pass_at_k) for point in curve]),
        Curve(f"pass^k {last.pass_hat_k:.1f}", "private", [(point.k, point.pass_hat_k) for point in curve]),
    ]
    rows: list[list[TableCell | str]] = [
        [str(point.k), f"{point.pass_at_k:.1f}", f"{point.pass_hat_k:.1f}", f"{point.ratio:.2f}" if point.ratio else ""]
        for point in curve
    ]
    columns = {"k": 1, "pass@k": 2, "pass^k": 2, "pass@k / pass@1": 3}
    return Section(title="More attempts", blocks=(curves_chart(curves, "attempts, k"), table(columns, rows)), half=True)


def _reach(result: SensitivityResult) -> Section:
    reach = result.reach
    attempts = [(point.k, point.pass_at_k * reach.items / 100) for point in result.curve]
    prompts = list(enumerate((reach.by_attempts, *reach.by_prompts), reach.attempts))
    curves = [Curve("attempts", "pinned", attempts)]
    curves += [Curve(f"variants {reach.by_prompts[-1]:,}", "headline", prompts)] if reach.by_prompts else []
    chart = curves_chart(curves, f"{reach.attempts} attempts, then each variant")
    return Section(title="Items reached", note=f"of {reach.items:,}", blocks=(chart,), half=True)
