"""decisions.yaml: what people decided about findings, and the notices that were exchanged. It belongs in git."""

import io
import re
import unicodedata
from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, AwareDatetime, BeforeValidator, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from driftwatch.base.decoding import decode_text
from driftwatch.base.errors import InputError
from driftwatch.base.files import write_atomically
from driftwatch.spec.contract import Date, FromNotice, way_of_sending
from driftwatch.spec.fields import Day, FieldError, Model, Number, Several, Text, read_date
from driftwatch.spec.loading import read_yaml, validate

DECISIONS_FILE = "decisions.yaml"

NoticeKind = Literal[
    "breach", "query", "reservation", "claim", "non-renewal", "renewal", "exit", "audit", "change", "retirement", "fix"
]
FROM_THE_VENDOR: tuple[NoticeKind, ...] = ("change", "retirement", "fix")
_ONLY_FOR = {
    "findings": ("breach", "query", "reservation"),
    "cure": ("breach",),
    "month": ("claim",),
    "effective": FROM_THE_VENDOR,
}


class Acknowledgement(Model):
    finding: Text
    seen: str = ""
    """The state of the finding when it was acknowledged. A further change is not covered."""
    level: Number | None = None
    """The score at that time, for a finding about a score."""
    at: AwareDatetime
    by: Text | None = None
    why: Text | None = None
    until: Day | None = None
    """The last day on which the acknowledgement holds."""

    def lapsed(self, now: datetime) -> bool:
        return self.until is not None and now.date() > self.until


def read_month(value: Any) -> str:
    """Return a month as "2027-01", given that, "01/2027", "January 2027" or any day in it."""
    text = str(value).strip()
    year_first = re.fullmatch(r"(?P<year>\d{4})[-/](?P<month>\d\d?)", text)
    if match := year_first or re.fullmatch(r"(?P<month>\d\d?)[-/.](?P<year>\d{4})", text):
        text = f"{match['year']}-{match['month']}-1"
    try:
        return f"{read_date(f'1 {text}' if re.fullmatch(r'[A-Za-z]+[ .-]+[0-9]{4}', text) else text):%Y-%m}"
    except ValueError:
        raise ValueError(f"'{value}' is not a month. Write it as year-month, as in 2027-01.") from None


def _loosely(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


class Notice(Model):
    """Written notice from one party to the other."""

    clause: Text
    kind: NoticeKind = "breach"
    """The kind of notice. `change`, `retirement` and `fix` come from the vendor; the others go to the vendor."""
    sent: Date | None = None
    received: Date | None = None
    """The day on which the other party received the notice."""
    via: Annotated[Text, AfterValidator(way_of_sending)] | None = None
    """The way of sending: one of those under the contract's `receipt`."""
    findings: Several[Text] = ()
    """The findings that the notice is about. By default, all that were open when it was sent."""
    month: Annotated[str, BeforeValidator(read_month)] | None = None
    """The month that a claim is for."""
    effective: Date | None = None
    """The day on which the vendor's change, retirement or fix takes effect."""
    cure: FromNotice | None = None
    """The time to cure, where the contract lets you set it."""
    by: Text | None = None
    note: Text | None = None

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if not (self.sent or self.received):
            raise FieldError("is missing. Give the day on which the notice was sent, or received.", "sent")
        if self.sent and self.received and self.received < self.sent:
            raise FieldError(f"is before the notice was sent, on {self.sent}. Check both dates.", "received")
        if self.kind == "claim" and not self.month:
            raise FieldError("is missing. Give the month that the claim is for, as in 2027-01.", "month")
        for key, kinds in _ONLY_FOR.items():
            if getattr(self, key) and self.kind not in kinds:
                raise FieldError(f"belongs to a notice of {' or '.join(kinds)}. Remove it, or change the kind.", key)
        return self

    def is_about(self, clause: str) -> bool:
        return _loosely(self.clause) == _loosely(clause)

    @property
    def day(self) -> date:
        """The earliest day on which the notice is known to have existed."""
        return min(filter(None, (self.sent, self.received)))


class Decisions(Model):
    """decisions.yaml, which `driftwatch ack` and `driftwatch notice` write."""

    acknowledgements: tuple[Acknowledgement, ...] = ()
    notices: tuple[Notice, ...] = ()

    def notices_of(self, clause: str) -> list[Notice]:
        """Return the clause's notices, oldest first. A later entry about the same notice replaces the earlier one."""
        own = (notice for notice in self.notices if notice.is_about(clause))
        latest = {(notice.kind, notice.day, notice.month, notice.findings): notice for notice in own}
        return sorted(latest.values(), key=lambda notice: notice.day)

    def unknown_clauses(self, known: Sequence[str]) -> list[str]:
        """Return the clause ids in notices that match none of the `known` ones."""
        return list(dict.fromkeys(notice.clause for notice in self.notices if not any(map(notice.is_about, known))))


def read_decisions(root: Path) -> Decisions:
    if not (root / DECISIONS_FILE).exists():
        return Decisions()
    parsed = read_yaml(root / DECISIONS_FILE, DECISIONS_FILE)
    return Decisions() if parsed.value is None else validate(Decisions, parsed)


def add_acknowledgements(root: Path, added: Sequence[Acknowledgement]) -> None:
    _append(root, "acknowledgements", [entry.model_dump(mode="json", exclude_none=True) for entry in added])


def add_notice(root: Path, notice: Notice) -> None:
    _append(root, "notices", [{key: value for key, value in notice.model_dump(mode="json").items() if value}])


def _append(root: Path, section: str, entries: list[dict[str, Any]]) -> None:
    """Append entries, keeping the file's comments. An invalid file is left as it is."""
    read_decisions(root)
    path = root / DECISIONS_FILE
    text = decode_text(path.read_bytes(), DECISIONS_FILE) if path.exists() else ""
    yaml = YAML()
    yaml.width = 120
    try:
        document = yaml.load(text)
    except YAMLError:
        fix = "Indent it with plain spaces, and keep one document in it."
        raise InputError("can be read, but not added to", where=DECISIONS_FILE, fix=fix) from None
    out = io.StringIO()
    if document is None:
        document = {}
        out.writelines(f"{line}\n" for line in text.splitlines() if line.startswith("#"))
    key = next((key for key in document if str(key).strip().casefold() == section), section)
    document[key] = document.get(key) or []
    document[key].extend(entries)
    yaml.dump(document, out)
    write_atomically(path, out.getvalue().encode())
