"""The command line as a user meets it, run in this process."""

import contextlib
import functools
import io
import json
from dataclasses import dataclass

import jsonschema

from driftwatch.cli.root import run
from tests.support.machine import ROOT


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def json_as(self, schema):
        """The JSON output, checked against `schemas/output/<schema>.json`."""
        validator_of(schema).validate(self.json)
        return self.json


@functools.cache
def validator_of(name):
    schema = json.loads((ROOT / "schemas/output" / f"{name}.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def driftwatch(folder, *arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.chdir(folder), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = run([str(argument) for argument in arguments])
    return Result(code, out.getvalue(), err.getvalue())
