"""The process that runs math-verify and jsonschema, either of which an answer or a schema can keep busy for ever.

It is started as a script, and imports no driftwatch.
"""

import faulthandler
import json
import sys
from typing import Any

SECONDS = 20


def _start_clock() -> None:
    """Ends this process even while one long operation holds the interpreter."""
    faulthandler.dump_traceback_later(SECONDS, exit=True)


def math(expected: str, reply: str) -> dict[str, Any]:
    from math_verify import parse, verify

    _start_clock()
    is_marked_up = "\\boxed" in expected or "$" in expected.replace("\\$", "")
    right = parse(expected if is_marked_up else f"\\boxed{{{expected}}}", parsing_timeout=None)
    if not right:
        return {"error": "the expected answer cannot be read as mathematics"}
    found = parse(reply, parsing_timeout=None)
    return {"passed": bool(verify(right, found, timeout_seconds=None)), "answer": str(found[0]) if found else None}


def schema(wanted: dict[str, Any], value: Any) -> dict[str, Any]:
    from jsonschema import Draft202012Validator, exceptions, validators
    from referencing import Registry

    _start_clock()
    # With an empty registry, a `$ref` to a URL or a file is an error and is never fetched.
    validator = validators.validator_for(wanted, Draft202012Validator)(wanted, registry=Registry())
    fault = exceptions.best_match(validator.iter_errors(value))
    return {"fault": fault and f"{fault.json_path}: {fault.message}"}


def serve() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    checks: dict[str, Any] = {"math": math, "schema": schema}
    for line in sys.stdin.buffer:
        try:
            name, *arguments = json.loads(line)
            answer = checks[name](*arguments)
        except Exception as error:
            answer = {"error": f"{type(error).__name__}: {error}"}
        faulthandler.cancel_dump_traceback_later()
        answers.write(json.dumps(answer) + "\n")
        answers.flush()


if __name__ == "__main__":
    serve()
