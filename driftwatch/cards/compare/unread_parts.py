"""Keeps a part of a card that could not be read from looking like a withdrawn claim or a dropped note."""

from driftwatch.cards.claim import Card, Claim


def may_still_stand(claim: Claim, card: Card) -> bool:
    """Return whether a missing claim's number is printed where no claim was read, or its table became a picture."""
    if card.pictured and claim.origin == "table":
        return True
    return claim.printed in card.unread and (
        claim.origin == "prose" or all(each.origin != "table" for each in card.claims)
    )


def may_lack_notes(before: Claim, after: Claim, card: Card) -> bool:
    """Return whether `after` only says less than `before`, on a card of which a part was not read."""
    return (
        not card.complete
        and not set(before.notes) <= set(after.notes)
        and all(any(old.startswith(note) for old in before.notes) for note in after.notes)
        and after.methodology.items() <= before.methodology.items()
    )


def with_method_of(before: Claim, after: Claim) -> Claim:
    return after.model_copy(update={"notes": before.notes, "methodology": before.methodology})
