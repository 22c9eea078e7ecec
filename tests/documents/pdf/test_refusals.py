import contextlib
import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftwatch.documents.pdf import ocr, worker
from driftwatch.documents.source_file import SourceUnreadable
from tests.support.pdf import bare_pdf, edited, grid, read, read_file, stream, tables, text, texts, typeset
from tests.support.pdf_tables import simulate

SCORES = [["Benchmark", "Acme 2"], ["MMLU", "88.1"], ["GSM8K", "92.0"]]
GOOD = bare_pdf(grid(SCORES), grid(SCORES), compress=True)


def corrupted():
    at = GOOD.rindex(b"\nstream\n") + 30
    return GOOD[:at] + b"\0\0\0\0" + GOOD[at + 4 :]


def nested():
    forms = [stream(f"/X{at + 1} Do".encode(), "/Subtype /Form /BBox [0 0 9 9]") for at in range(30)]
    return bare_pdf([*grid(SCORES), "/X0 Do"], xobjects=forms)


def huge_picture():
    image = stream(b"\0", "/Subtype /Image /Width 20000 /Height 20000 /ColorSpace /DeviceGray /BitsPerComponent 8")
    return bare_pdf(["400 0 0 400 50 50 cm /X0 Do"], xobjects=[image])


REFUSED = {
    "its end is missing": lambda: GOOD[:-200],
    "cannot be opened": lambda: b"%PDF-1.7\nnothing\n%%EOF",
    "cannot be decompressed": corrupted,
    "page 2 cannot be read": lambda: GOOD.replace(b"5 0 obj\n<< /Type /Page", b"5 0 obj\nnull          "),
    "page 2 has lost its content": lambda: GOOD.replace(b"/Contents 6 0 R", b"/Contents 9 0 R"),
    "needs a password": lambda: edited(GOOD, lambda writer: writer.encrypt("secret")),
    "over 100 MB, which is past the limit": lambda: GOOD + bytes(100 * 2**20),
    "1,001 pages": lambda: bare_pdf(*[[]] * 1001),
    "decompresses to more": lambda: bare_pdf(*[b" " * 2**26] * 5, compress=True),
    "nests drawings": nested,
    "pixels": huge_picture,
    "100,000 characters": lambda: bare_pdf([text(9, 9 + at, "word " * 100, 1) for at in range(300)]),
    "has no text": lambda: bare_pdf([]),
}


@pytest.mark.slow
@pytest.mark.parametrize("reason", REFUSED)
def test_a_refusal_names_the_source_and_the_reason(reason):
    with pytest.raises(SourceUnreadable, match=f"^card.pdf: .*{reason}"):
        read_file(REFUSED[reason](), "card.pdf")


@pytest.mark.parametrize(
    "body",
    [
        edited(GOOD, lambda writer: writer.encrypt("", "owner only")),
        b"\xef\xbb\xbf\r\n" + GOOD + b"\0" * 5000,
        GOOD.replace(b"startxref\n", b"startxref\n1"),
    ],
    ids=["locked against editing", "padded", "wrong offsets"],
)
def test_a_file_that_viewers_show_whole_is_read(body):
    assert read_file(body, "card.pdf") == read(GOOD)


def test_a_blank_page_is_no_damage():
    assert len(tables(read_file(bare_pdf(grid(SCORES), [], compress=True), "card.pdf"))) == 1


@pytest.mark.parametrize(
    ("reason", "fix"),
    [
        ("cannot be opened", "Check that the source serves the whole file, or save a plain copy and give that."),
        ("needs a password", "Save a copy with no password, and give that."),
        ("1,001 pages", None),
    ],
)
def test_a_refusal_brings_its_own_fix_out_of_the_worker(reason, fix):
    with pytest.raises(SourceUnreadable) as refusal:
        read_file(REFUSED[reason](), "card.pdf")
    assert refusal.value.fix == fix


@pytest.mark.slow
def test_threads_may_read_at_once():
    bodies = [bare_pdf(grid([*SCORES, ["DROP", f"{at}.5"]])) for at in range(6)]
    with ThreadPoolExecutor(6) as pool:
        documents = list(pool.map(read_file, bodies, "abcdef"))
    assert [texts(tables(document)[0])[-1][1] for document in documents] == [f"{at}.5" for at in range(6)]


def test_a_workspace_file_is_not_imported_by_the_worker(tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    assert read_file(GOOD, "card.pdf") == read(GOOD)


@pytest.mark.parametrize(
    ("limit", "reason"),
    [("MAX_STEP_SECONDS = 0.01", "took more than the limit"), ("MAX_MEMORY_BYTES = 2**25", "MB of memory")],
)
def test_a_worker_that_overruns_is_ended(limit, reason, monkeypatch):
    lowered = f"import driftwatch.documents.pdf.limits as limits; limits.{limit}; from driftwatch"
    monkeypatch.setattr(worker, "_START", worker._START.replace("from driftwatch", lowered))
    with pytest.raises(SourceUnreadable, match=reason):
        read_file(bare_pdf(b"0 0 m 9 9 l S\n" * 300_000, compress=True), "card.pdf")


@pytest.mark.parametrize("seed", range(8))
def test_a_mutated_file_is_read_or_refused(seed, monkeypatch):
    monkeypatch.setattr(ocr, "available", lambda: False)
    pick = random.Random(seed)

    def uncompress(writer):
        for page in writer.pages:
            page.replace_contents(page.get_contents())

    body = edited(typeset(simulate(seed).source, tagged=seed % 2), uncompress)
    digits = [match.start() for match in re.finditer(rb"\d", body)]
    outcomes = []
    for _ in range(25):
        mutated = bytearray(body)
        for _ in range(pick.choice([1, 5, 50])):
            mutated[pick.choice(digits)] = pick.choice(b"0123456789-. ")
        mutated[pick.randrange(len(body))] = pick.randrange(256)
        with contextlib.suppress(SourceUnreadable):
            outcomes.append(read(bytes(mutated)).format)
    assert set(outcomes) == {"pdf"}


_SYMBOLS = ["88.1", "7", "-", "±", "(", "*", "•", "|", "------", "a."]
_WORDS = st.sampled_from([*_SYMBOLS, "MMLU", "Table 1:", "Figure 2.", "1.2 Setup", "we ran all of the tests", "pre-"])
_TEXTS = st.builds(
    text,
    st.sampled_from(range(40, 420, 45)),
    st.sampled_from(range(60, 200, 6)),
    _WORDS,
    st.sampled_from([6, 10, 10, 14]),
)
_RULES = st.builds(
    "{0} {1} {2} {3} re f\n".format,
    st.integers(30, 300),
    st.integers(590, 740),
    st.sampled_from([0.5, 90, 400]),
    st.sampled_from([0.5, 60]),
)


@pytest.mark.slow
@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.lists(_TEXTS | _RULES, min_size=15, max_size=70), min_size=1, max_size=2))
def test_any_scatter_of_words_gives_full_grids(pages):
    for table in tables(read(bare_pdf([text(72, 400, "Anchor")], *pages))):
        assert len({len(row) for row in table.rows}) == 1
        assert table.header_rows <= len(table.rows)
