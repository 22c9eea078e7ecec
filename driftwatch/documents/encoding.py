"""Text from bytes, in the encoding that the server or the page declares."""

import codecs
import re

from driftwatch.base.text import decode, marked_encoding

_DECLARED = re.compile(rb"""<(?:meta[^>]{0,200}?charset|\?xml[^>]{0,100}?encoding)\s*=\s*["']?\s*([\w.:-]+)""", re.I)
# Browsers read these names as their supersets, and pages rely on that.
_SUPERSETS = {"iso8859-1": "cp1252", "ascii": "cp1252", "gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932"}
_NOT_CHARSETS = ("unicode-escape", "raw-unicode-escape", "idna", "punycode", "utf-7", "undefined")


def decode_text(body: bytes, content_type: str | None) -> str:
    if marked_encoding(body) or b"\x00" in body[:400]:
        return decode(body)
    header = re.search(r"""charset\s*=\s*["']?([\w.:-]+)""", content_type or "", re.I)
    meta = _DECLARED.search(body[:4096])
    # Text in another encoding is almost never valid UTF-8, while UTF-8 is often declared wrongly.
    names = [] if b"\x1b$" in body else ["utf-8"]
    names += [header[1]] if header else []
    names += [meta[1].decode()] if meta else []
    for name in names:
        try:
            codec = codecs.lookup(name).name
            if codec not in _NOT_CHARSETS and not codec.startswith(("utf-16", "utf-32")):
                return body.decode(_SUPERSETS.get(codec, codec))
        except (LookupError, ValueError):
            continue
    mostly_utf8 = body.decode(errors="replace")
    broken = mostly_utf8.count("\ufffd")
    return mostly_utf8 if len(re.findall("[^\x00-\x7f]", mostly_utf8)) > 3 * broken else decode(body)
