"""Private suites as people keep them."""

import csv
import gzip
import io
import json
from datetime import date

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftwatch.base.errors import InputError
from driftwatch.reproduce.suites.csv_and_tsv import Layout
from driftwatch.reproduce.suites.rows import read_rows
from tests.support.scoring import as_jsonl, plan_of

HEADER = ["id", "input", "expected"]
ROWS = [["0", 'Café; "crème", €2?\nOr not', 0], ["007", "Is it – open?", False], ["7", "Which release?", "3.10"]]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
YAML = """\
- {id: 0, input: "Café; \\"crème\\", €2?\\nOr not", expected: 0}
- {id: 007, input: "Is it – open?", expected: False}
- {id: 7, input: "Which release?", expected: 3.10}
"""


def delimited(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


def workbook(formats=(), **sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    for cell, style in formats:
        sheet[cell].number_format = style
    book.save(saved)
    return saved.getvalue()


def load(root, name, content, scorer="exact", **test_set):
    (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return plan_of(root, test_set={"source": name, **test_set}, scorer={"type": scorer})


CSV = delimited([HEADER, *ROWS])
UNTIDY = [
    ["Support tickets, October"],
    [],
    [" ID ", "Input ", "EXPECTED", "Notes"],
    ROWS[0],
    [],
    ["", "", ""],
    *ROWS[1:],
]
FORMS = {
    "bom.jsonl": as_jsonl(RECORDS).encode("utf-8-sig"),
    "crlf-and-blank-lines.jsonl": as_jsonl(RECORDS).replace("\n", "\r\n\r\n"),
    "utf16.jsonl": as_jsonl(RECORDS).encode("utf-16"),
    "pretty.jsonl": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "number.jsonl": as_jsonl(RECORDS).replace('"3.10"', "3.10").replace('"7"', "7"),
    "packed.jsonl.gz": gzip.compress(as_jsonl(RECORDS).encode()),
    "reordered.jsonl": as_jsonl(RECORDS[::-1]),
    "array.json": json.dumps(RECORDS, indent=1),
    "wrapped.json": json.dumps({"name": "Tickets", "items": RECORDS}),
    "by-id.json": json.dumps({row[0]: {"input": row[1], "expected": row[2]} for row in ROWS}),
    "lines.json": as_jsonl(RECORDS),
    "plain.yaml": YAML,
    "plain.csv": CSV,
    "bom.csv": CSV.encode("utf-8-sig"),
    "windows.csv": CSV.replace("\nOr", "\r\nOr").replace("False", "FALSE").encode("cp1252"),
    "mac.csv": CSV.replace("\r\n", "\r").replace("\n", "\r"),
    "mac-rows.csv": CSV.replace("\r\n", "\r"),
    "mac.jsonl": as_jsonl(RECORDS).replace("\n", "\r"),
    "doubled-returns.csv": CSV.replace("\r\n", "\r\r\n").encode("cp1252"),
    "fenced.csv": f"```csv\n{CSV}```\n",
    "fenced.jsonl": f"```json\n{as_jsonl(RECORDS)}\n```\n",
    "semicolons.csv": delimited([HEADER, *ROWS], delimiter=";"),
    "declared.csv": "sep=|\r\n" + delimited([HEADER, *ROWS], delimiter="|"),
    "untidy.csv": delimited(UNTIDY, delimiter=";"),
    "joined.csv": delimited([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "formula.csv": CSV.replace("007", '="007"'),
    "plain.tsv": delimited([HEADER, *ROWS], delimiter="\t"),
    "unicode.txt": delimited([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "plain.xlsx": workbook(Items=[HEADER, *ROWS]),
    "untidy.xlsx": workbook(Notes=[["Read me first"]], Items=UNTIDY),
    "formatted.xlsx": workbook(
        [("A3", "000"), ("C4", "0.00")], Items=[HEADER, ROWS[0], [7, *ROWS[1][1:]], [7.0, ROWS[2][1], 3.1]]
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_items_and_digest(tmp_path, name):
    plan = load(tmp_path, name, FORMS[name])
    assert sorted((item.id, item.input, item.expected) for item in plan.items) == [
        ("0", ROWS[0][1], "0"),
        ("007", "Is it – open?", "false"),
        ("7", "Which release?", "3.10"),
    ]
    assert plan.digest == plan_of(tmp_path, RECORDS).digest


@pytest.mark.parametrize(
    ("name", "content", "told"),
    [
        ("s.csv", "input,expected\rCafé,1\r".encode("mac_roman"), "s.csv: has classic Mac line ends and is not UTF-8"),
        ("s.csv", "input,expected\na\0,1\n", "Remove any NUL characters."),
        ("s.csv", "input,expected\na,1\nb,2\nc, \n", "s.csv: row 4 (data row 3): 'expected' is blank"),
        ("s.xlsx", workbook(S=[HEADER, [1, "a", 1], [2, "b", "#N/A"]]), "row 3 (data row 2): 'expected' is blank"),
        ("s.jsonl", '{"input":"a","expected":1}\n{"input":"b","expected":NaN}', "row 2: 'expected' is blank"),
        ("s.jsonl", '{"input":"a","expected":1}\n{"input":"b"}', "row 2: there is no column 'expected'"),
        (
            "s.jsonl",
            '{"id":7,"input":"a","expected":1}\n{"id":"7","input":"b","expected":1}',
            "row 2: duplicate id '7'",
        ),
        ("s.jsonl", '{"input":"a","expected":1}\n{"id":1,"input":"b","expected":1}', "the first row has none"),
        ("s.jsonl", '{"input":"a","expected":1}\n{"input":"b",', "row 2: not valid JSON"),
        ("s.jsonl", '{"input":"a","expected":1,"expected":2}', "'expected' is given twice"),
        ("s.jsonl", '{"input":"a","expected":["x","y"]}', "any_of"),
        ("s.json", "[" * 100_000, "nested deeper"),
        ("s.json", '["a"]', "row 1: is not an object"),
        ("s.csv", "input,expectd\na,1\n", "no column 'expected'. Did you mean 'expectd'?"),
        ("s.csv", "input,expected\na, or b,1\n", "row 2 (data row 1): has 3 cells"),
        ("s.csv", 'input,expected\na,1\n"b,2\nc,3\n', "row 3: its quotes do not pair up"),
        ("s.csv", "input,expected,Expected\na,1,2\n", "two columns 'expected'"),
        ("s.csv", "input,expected\né,1\n".encode() + b"\xe9,2\n", "line 3: mixes UTF-8"),
        ("s.csv", "input,expected\n", "holds no items"),
        ("s.jsonl", "", "holds no items"),
        ("s.xlsx", workbook(A=[HEADER, ROWS[0]], B=[HEADER, ROWS[1]]), "several sheets ('A', 'B')"),
        ("s.xlsx", b"PK\x03\x04 cut short", "not a workbook"),
        ("s.xls", b"\xd0\xcf\x11\xe0", "old .xls"),
        ("s.jsonl.gz", gzip.compress(b"{}" * 100)[:20], "damaged or incomplete"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_fault_is_named_with_its_row(tmp_path, name, content, told):
    with pytest.raises(InputError) as error:
        load(tmp_path, name, content)
    assert told in str(error.value)


def test_without_ids_the_rows_that_hold_data_are_counted_from_zero(tmp_path):
    plan = load(tmp_path, "s.csv", "Title\n\ninput, expected\na, 1\n\nb, 2\n")
    assert [(item.id, item.input) for item in plan.items] == [("0", "a"), ("1", "b")]


def test_quotes_are_plain_characters_in_a_script_s_tsv(tmp_path):
    assert load(tmp_path, "s.tsv", 'input\texpected\n"Hi" she said\t1\n').items[0].input == '"Hi" she said'


def test_a_sheet_gives_dates_and_shares_as_it_shows_them(tmp_path):
    rows = [HEADER, [1, "a", date(2027, 3, 31)], [2, "b", 0.07], [3, "c", 0.1 + 0.2]]
    plan = load(tmp_path, "s.xlsx", workbook([("C3", "0%")], A=[HEADER, ROWS[0]], B=rows), sheet="b")
    assert [item.expected for item in plan.items] == ["2027-03-31", "7%", "0.3"]


def test_numbers_keep_their_digest_through_a_european_spreadsheet(tmp_path):
    european = load(tmp_path, "s.csv", "input;expected\na;1.250,50\nb;18\nc;0,125\n", "number")
    rows = [{"input": "a", "expected": 1250.5}, {"input": "b", "expected": 18.0}, {"input": "c", "expected": 0.125}]
    assert european.digest == plan_of(tmp_path, rows, scorer={"type": "number"}).digest


def test_structures_keep_their_digest_as_json_in_a_cell(tmp_path):
    row = {"input": [{"role": "user", "content": "Hi"}], "follow_ups": ["And?"], "expected": {"refunded": 20}}
    table = load(tmp_path, "s.csv", delimited([list(row), map(json.dumps, row.values())]), "effects")
    assert table.digest == plan_of(tmp_path, [row], scorer={"type": "effects"}).digest


def test_where_keeps_rows_and_their_row_numbers(tmp_path):
    rows = [{"input": "a", "expected": "1", "level": level, "split": split} for level in (1, 5) for split in "xy"]
    plan = plan_of(tmp_path, rows, test_set={"where": {"split": "y", "level": {"at_least": 2}}})
    assert [item.id for item in plan.items] == ["3"]


CELLS = st.text(st.characters(exclude_categories=("Cs", "Cc"), include_characters='\n\t",;'), max_size=12)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_cell_survives_a_table(pairs, delimiter):
    rows = [[f"x{first}", second] for first, second in pairs]
    data = delimited([["input", "expected"], *rows], delimiter=delimiter).encode()
    read = read_rows(data, "s.csv", Layout(frozenset(("input", "expected"))))
    assert [list(row.cells.values()) for row in read] == rows


@given(st.binary(max_size=40) | st.text('[]{}",:\n -a1\t', max_size=40).map(str.encode), st.sampled_from(list(FORMS)))
def test_any_bytes_are_read_or_refused(data, name):
    try:
        indexes = [row.index for row in read_rows(data, name, Layout(frozenset("a")))]
    except InputError as error:
        assert name in str(error)  # noqa: PT017
    else:
        assert indexes == list(range(len(indexes)))
