"""PDFs for tests: typeset by Typst, or put together from bare operators as reportlab and fpdf do."""

import io
import zlib
from types import SimpleNamespace

import pypdf
import pypdfium2
import typst

from driftwatch.cards.document_hints import BENCHMARK_HINTS
from driftwatch.documents.document import Paragraph, Table
from driftwatch.documents.formats import read_document
from driftwatch.documents.pdf.build_document import build_from_pdf
from driftwatch.documents.source_file import SourceFile

PROSE = (
    "We evaluate the model on a wide range of public benchmarks and report the results of our own harness, "
    "which uses the same prompts for every model that we compare it with in this section of the report. "
)
_FONTS = {"plain": "Helvetica", "bold": "Helvetica-Bold", "mono": "Courier"}


def typeset(source, *, tagged=False, **inputs):
    """Without tags unless asked, so that the layout alone has to tell."""
    body = typst.compile(source.encode(), ignore_system_fonts=True, sys_inputs=inputs)
    return body if tagged else edited(body, lambda writer: writer.root_object.pop("/StructTreeRoot", None))


def edited(body, change):
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(body))
    change(writer)
    out = io.BytesIO()
    writer.write(out)
    return out.getvalue()


def text(x, y, words, size=10, font="plain"):
    """One text object, with y from the top of a Letter page."""
    escaped = words.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)")
    return f"BT /{font} {size} Tf {x} {792 - y} Td ({escaped}) Tj ET\n"


def grid(rows, xs=(72, 220, 320, 420), top=120, pitch=16):
    """A table's text objects, a cell each, row by row."""
    return [text(x, top + pitch * at, cell) for at, row in enumerate(rows) for x, cell in zip(xs, row, strict=False)]


def stream(data, entries=""):
    return f"<< {entries} /Length {len(data)} >>\nstream\n".encode() + data + b"\nendstream"


def bare_pdf(*pages, compress=False, xobjects=()):
    """Each page is its operators. The XObjects are objects 3, 4 and so on, named X0, X1..."""
    fonts = " ".join(
        f"/{name} << /Type /Font /Subtype /Type1 /BaseFont /{base} /Encoding /WinAnsiEncoding >>"
        for name, base in _FONTS.items()
    )
    named = " ".join(f"/X{at} {at + 3} 0 R" for at in range(len(xobjects)))
    first = 3 + len(xobjects)
    kids = " ".join(f"{first + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 612 792] "
        f"/Resources << /Font << {fonts} >> /XObject << {named} >> >> >>".encode(),
        *xobjects,
    ]
    for page in pages:
        data = page if isinstance(page, bytes) else "".join(page).encode("cp1252")
        objects.append(f"<< /Type /Page /Parent 2 0 R /Contents {len(objects) + 2} 0 R >>".encode())
        objects.append(stream(zlib.compress(data, 1), "/Filter /FlateDecode") if compress else stream(data))
    body, offsets = bytearray(b"%PDF-1.4\n"), []
    for number, content in enumerate(objects, 1):
        offsets.append(len(body))
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    table = "".join(f"{offset:010} 00000 n \n" for offset in offsets)
    count = len(objects) + 1
    end = f"xref\n0 {count}\n0000000000 65535 f \n{table}trailer\n<< /Size {count} /Root 1 0 R >>\n"
    return bytes(body) + f"{end}startxref\n{len(body)}\n%%EOF\n".encode()


def photographed(body, scale=2.5):
    """The first page as a Pillow image."""
    return pypdfium2.PdfDocument(body)[0].render(scale=scale).to_pil().convert("L")


def image_object(image):
    entries = f"/Subtype /Image /Width {image.width} /Height {image.height} /ColorSpace /DeviceGray"
    return stream(zlib.compress(image.tobytes(), 1), f"{entries} /BitsPerComponent 8 /Filter /FlateDecode")


def with_picture(image, *operators, width=450, top=150):
    height = width * image.height / image.width
    drawn = f"q {width} 0 0 {height} {(612 - width) / 2} {792 - top - height} cm /X0 Do Q\n"
    return bare_pdf([*operators, drawn], xobjects=[image_object(image)])


def read(body):
    """In this process, which is quicker than `read_file` and shows tracebacks."""
    no_limits = SimpleNamespace(step=lambda: None, ocr_step=lambda: None)
    return build_from_pdf(body, BENCHMARK_HINTS, no_limits)


def read_file(body, name):
    return read_document(SourceFile(name, name, body), BENCHMARK_HINTS)


def tables(document):
    return [block for block in document.blocks if isinstance(block, Table)]


def paragraphs(document):
    return [block for block in document.blocks if isinstance(block, Paragraph)]


def texts(table):
    return [[cell.text for cell in row] for row in table.rows]
