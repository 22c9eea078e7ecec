"""Writes the report as JSON. Each clause is as `status --json` gives it, with its page's fields beside."""

import json

from driftwatch.base.secrets import redact
from driftwatch.base.text import printable_json
from driftwatch.reports.formats import Warn
from driftwatch.reports.view import Report


def write_json(report: Report, warn: Warn) -> bytes:
    content = report.model_dump(mode="json")
    content["clauses"] = [page.pop("result") | page for page in content["clauses"]]
    text = redact(json.dumps({"schema": 1, **content}, indent=1, ensure_ascii=False))
    return printable_json(text).encode() + b"\n"


WRITER = write_json
