"""What a caller knows about a document's subject. The readers use it where the layout alone is ambiguous."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Hints:
    """Optional tests and words. Each test must be a top-level function, since it is pickled for the PDF worker."""

    states_setting: Callable[[str], bool] | None = None
    """Whether a tooltip on a table's label states a setting, and so belongs in the cell's text."""
    heads_row_labels: Callable[[str], bool] | None = None
    """Whether a text is a usual heading for a table's first column, and so can start a new table."""
    known_words: frozenset[str] = frozenset()
    """Words in lower case that are joined again where a narrow cell cuts them."""
