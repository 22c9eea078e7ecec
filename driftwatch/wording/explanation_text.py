"""Writes the explanation of a card's move from measured effects. It says what was served, never why."""

from collections.abc import Sequence

from driftwatch.stats.contrasts import remainder
from driftwatch.stats.proportions import Interval, Measured
from driftwatch.verdict.result import Explanation, FacetEffect, HeadlineResult
from driftwatch.wording.card_text import notes_before_and_after
from driftwatch.wording.number_text import signed, signed_span


def explanation_of(
    card: HeadlineResult,
    model: FacetEffect,
    facets: Sequence[FacetEffect],
    together: Measured,
    *,
    assumptions: Sequence[str],
    questions: Sequence[str],
) -> Explanation:
    """Split the card's move into parts. `together` is the effect of all the facets at once, the sum of theirs."""
    move = card.move or 0.0
    rest = remainder(move, [Measured(model.effect, Interval(*model.interval)), together])
    ranked = sorted(facets, key=lambda part: -abs(part.effect))
    return Explanation(
        headline_change=move,
        parts=(model, *ranked),
        unexplained=rest.value,
        unexplained_interval=rest.interval,
        summary=_summary(move, [*ranked, model], rest.value),
        assumptions=tuple(assumptions),
        questions=(*questions, *_open_questions(card, rest, asked=bool(questions or facets))),
    )


def _summary(move: float, parts: Sequence[FacetEffect], rest: float) -> str:
    first, *others = parts
    verb = "give" if "+" in first.facet or first.facet == "prompt.shots" else "gives"
    shares = [f"{first.label} {verb} {_figure(first)}", *(f"{part.label} {_figure(part)}" for part in others)]
    return f"Of {signed(move)} points, {', '.join(shares)}, and {signed(rest)} is unexplained."


def _figure(part: FacetEffect) -> str:
    remarks = "; ".join(filter(None, [signed_span(part.interval), "an upper bound" * part.upper_bound]))
    return signed(part.effect) + (f" ({remarks})" if remarks else "")


def _open_questions(card: HeadlineResult, rest: Measured, *, asked: bool) -> list[str]:
    questions = []
    if card.method_mark and not asked:
        before, after = notes_before_and_after(card)
        questions.append(f"The card's note went from {before} to {after}. What changed in the measurement?")
    if (rest.interval.low > 0 or rest.interval.high < 0) and signed(rest.value) != signed(0):
        questions.append(
            f"Our reruns do not account for {signed(rest.value)} points. Which model version, protocol and number of "
            "runs gave each of the card's two numbers?"
        )
    return questions
