"""Runs math-verify and jsonschema in a process of its own, since an answer or a schema can keep either busy for ever.

It is started as a script, and imports no driftwatch.
"""

import faulthandler
import functools
import json
import sys
from decimal import Decimal
from typing import Any

SECONDS = 20
_MIN_DIGITS = 3


def _start_timeout() -> None:
    """End this process after `SECONDS`, even if one long operation holds the interpreter."""
    faulthandler.dump_traceback_later(SECONDS, exit=True)


@functools.cache
def _math_verify() -> tuple[Any, Any]:
    """Return math-verify's `parse` and `verify`, patched: as shipped, it treats any two tiny numbers as equal."""
    from math_verify import grader, parse, verify

    is_near = grader.sympy_numeric_eq
    grader.sympy_numeric_eq = lambda a, b, *precision: is_near(a, b, *precision) and not _differ(a, b)
    return parse, verify


def _differ(first: Any, second: Any) -> bool:
    """Return whether two close values really differ. A decimal may be the other value, rounded."""
    from sympy import Expr, Float  # type: ignore[import-untyped, unused-ignore]
    from sympy.core.evalf import PrecisionExhausted  # type: ignore[import-untyped, unused-ignore]

    if not (isinstance(first, Expr) and isinstance(second, Expr)) or first.is_Matrix:
        return False
    first, second = first.doit(), second.doit()
    if not (gap := first - second).is_number or gap == 0:
        return False
    try:
        size = abs(gap.evalf(strict=True, maxn=1000))
    except PrecisionExhausted:  # No digit of the difference could be found.
        return False
    if not size.is_comparable or size > 1e-5:  # 10% and 10 are held equal for another reason.
        return False
    if not (first.has(Float) or second.has(Float)):
        return bool(size)
    written = [Decimal(str(value)).normalize().as_tuple() for value in (first, second) if isinstance(value, Float)]
    roundings = [10.0 ** int(value.exponent) / 2 for value in written if len(value.digits) >= _MIN_DIGITS]
    return first.is_number and bool(size > max([1e-12 * abs(first.evalf()), *roundings]))


def math(expected: str, reply: str) -> dict[str, Any]:
    parse, verify = _math_verify()
    _start_timeout()
    is_marked_up = "\\boxed" in expected or "$" in expected.replace("\\$", "")
    right = parse(expected if is_marked_up else f"\\boxed{{{expected}}}", parsing_timeout=None)
    if not right:
        return {"error": "the expected answer cannot be read as mathematics"}
    found = parse(reply, parsing_timeout=None)
    return {"passed": bool(verify(right, found, timeout_seconds=None)), "answer": str(found[0]) if found else None}


def schema(wanted: dict[str, Any], value: Any) -> dict[str, Any]:
    from jsonschema import Draft202012Validator, exceptions, validators
    from referencing import Registry

    _start_timeout()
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
