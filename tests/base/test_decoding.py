import codecs

import pytest
from bs4 import dammit

from driftwatch.base.decoding import decode_text
from driftwatch.base.errors import InputError

TEXT = "input,expected\n“café\xa0»,84.0 ± 1.2†\n"


@pytest.fixture(params=[None, "cp1251", "utf-16"], autouse=True)
def any_detector(request, monkeypatch):
    monkeypatch.setattr(dammit, "_chardet_dammit", lambda data: request.param)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_each_supported_encoding_gives_the_same_text(encoding):
    assert decode_text(TEXT.encode(encoding), "a.csv") == TEXT


@pytest.mark.parametrize(("data", "text"), [(b"", ""), (codecs.BOM_UTF8, ""), ("a\ufffd".encode(), "a\ufffd")])
def test_an_empty_file_and_a_written_replacement_character_are_kept(data, text, caplog):
    assert decode_text(data, "a.csv") == text
    assert not caplog.records


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8"])
def test_a_declared_charset_counts_unless_the_bytes_are_utf8(encoding):
    assert decode_text("Оценка".encode(encoding), "card", ["no-such-charset", "windows-1251"]) == "Оценка"


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-16-le"),
        TEXT.encode("utf-16")[:-1],
        b"a\0b",
        "評価、結果".encode("shift_jis"),
        "評価".encode("iso-2022-jp"),
        "±\n".encode() + b"\xe9",
    ],
)
def test_what_would_be_misread_is_refused(data):
    with pytest.raises(InputError, match=r"^a\.csv: .* Save it as UTF-8\.( Remove any NUL characters\.)?$"):
        decode_text(data, "a.csv")


def test_a_final_ctrl_z_does_not_become_part_of_the_last_value():
    with pytest.raises(InputError, match="ends with a Ctrl-Z"):
        decode_text(b"input,expected\na,1\x1a", "a.csv")
