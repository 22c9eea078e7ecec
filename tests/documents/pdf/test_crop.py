import io

import numpy as np
import pytest
from PIL import Image

from driftwatch.documents.pdf import crop_png
from driftwatch.documents.source_file import SourceUnreadable
from tests.support.cards import card
from tests.support.pdf import typeset

REPORT = """
= Acme Coder
#pagebreak()
#v(300pt)
#table(columns: 2, inset: 9pt, "Benchmark", "Acme Coder", "HumanEval", "84.0", "MMLU", "71.2")
"""


def test_the_mark_encloses_the_score_and_nothing_else():
    body = typeset(REPORT)
    claim = card(body).claims[0]
    pixels = np.asarray(Image.open(io.BytesIO(crop_png(body, claim.page, claim.box))))
    rows, columns = np.nonzero((pixels == (200, 30, 30)).all(axis=2))
    inside = pixels[rows.min() + 4 : rows.max() - 4, columns.min() + 4 : columns.max() - 4].sum(axis=2) < 200
    assert pixels.shape[1] in (1400, 1401)
    assert inside.any()
    assert not any(edge.any() for edge in (inside[0], inside[-1], inside[:, 0], inside[:, -1]))


@pytest.mark.parametrize(
    ("page", "box", "problem"), [(3, (1, 1, 9, 9), "no page 3"), (1, (9000, 1, 9009, 9), "outside page 1")]
)
def test_a_place_that_is_not_in_the_file_is_refused(page, box, problem):
    with pytest.raises(SourceUnreadable, match=problem):
        crop_png(typeset(REPORT), page, box)
