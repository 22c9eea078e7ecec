"""The page of `sensitivity`."""

from driftwatch.base.text import listed
from driftwatch.reports.blocks import ParagraphBlock, Section, TableCell, Tone, table
from driftwatch.reports.studies.answer_sheet import AnswerSheet, bullet_section
from driftwatch.reports.studies.study_charts import Curve, EffectBar, curves_chart, effects_chart
from driftwatch.studies.sensitivity.run_sensitivity import Robustness, SensitivityResult
from driftwatch.wording.number_text import signed, signed_span

_TONES: dict[Robustness, Tone] = {"robust": "good", "brittle": "bad", "undecided": "warn"}
_MOST_NAMED = 200
_GLOSSARY = (
    "Scores are in points. The intervals are those of the run-to-run noise on these same items, and all hold together "
    "95% of the time. pass@k is the chance that one of k attempts passes, and pass^k that all do."
)


def sensitivity_sheet(result: SensitivityResult) -> AnswerSheet:
    never = ParagraphBlock(text=listed(result.reach.never_passed, _MOST_NAMED))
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
    bars = [EffectBar(one.change, one.effect, one.interval, _TONES[one.verdict]) for one in result.variants]
    rows: list[list[TableCell | str]] = [
        [
            one.change,
            one.kind,
            f"{one.score:.1f}",
            signed(one.effect),
            signed_span(one.interval),
            TableCell(text=one.verdict, tone=_TONES[one.verdict], style="badge"),
        ]
        for one in result.variants
    ]
    columns = {"Variant": 8, "Kind": 2, "Score": 2, "Effect": 2, "Interval": 3, "Verdict": 2}
    blocks = effects_chart(bars, result.margin), table(columns, rows)
    return Section(title="Variants", note=f"margin ±{result.margin:g} points", blocks=blocks)


def _attempts(result: SensitivityResult) -> Section:
    curve, last = result.curve, result.curve[-1]
    curves = [
        Curve(f"pass@k {last.pass_at_k:.1f}", "pinned", [(one.k, one.pass_at_k) for one in curve]),
        Curve(f"pass^k {last.pass_hat_k:.1f}", "private", [(one.k, one.pass_hat_k) for one in curve]),
    ]
    rows: list[list[TableCell | str]] = [
        [str(one.k), f"{one.pass_at_k:.1f}", f"{one.pass_hat_k:.1f}", f"{one.ratio:.2f}" if one.ratio else ""]
        for one in curve
    ]
    columns = {"k": 1, "pass@k": 2, "pass^k": 2, "pass@k / pass@1": 3}
    return Section(title="More attempts", blocks=(curves_chart(curves, "attempts, k"), table(columns, rows)), half=True)


def _reach(result: SensitivityResult) -> Section:
    reach = result.reach
    attempts = [(one.k, one.pass_at_k * reach.items / 100) for one in result.curve]
    prompts = list(enumerate((reach.by_attempts, *reach.by_prompts), reach.attempts))
    curves = [Curve("attempts", "pinned", attempts)]
    curves += [Curve(f"variants {reach.by_prompts[-1]:,}", "headline", prompts)] if reach.by_prompts else []
    chart = curves_chart(curves, f"{reach.attempts} attempts, then each variant")
    return Section(title="Items reached", note=f"of {reach.items:,}", blocks=(chart,), half=True)
