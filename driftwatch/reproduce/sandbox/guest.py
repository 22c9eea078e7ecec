"""Runs inside both sandboxes, with nothing but the standard library: executes a program, then its tests.

A pass is proved by a token that the host makes for this one run. While the program runs, the token lies only on the
interpreter's value stack, where no name leads to it, and it comes out only if the last test ends without an error.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

MISSING, BAD_TESTS, FAILED = "missing ", "bad tests ", "failed "

# With these a program could read the stack, or jump over an assertion.
_BARRED = ("gc.get_", "sys.settrace", "sys.setprofile", "sys.monitoring", "ctypes.")


def _guard(event: str, arguments: object, barred: tuple[str, ...] = _BARRED) -> None:
    if event.startswith(barred):
        raise ModuleNotFoundError(f"{event} is not available", name=event)


def _describe(error: BaseException) -> str:
    try:
        return f"{type(error).__name__}: {error}"[:500].removesuffix(": ")
    except BaseException:
        return type(error).__name__


def run(program: list[str], tests: str, take_token: "Callable[[], str]") -> str:
    """Return the token if the tests pass, or else the reason. The parts of `program` and the tests share one module."""
    sys.set_int_max_str_digits(0)
    module = sys.modules["candidate"] = type(sys)("candidate")
    try:
        checks = compile(tests, "<tests>", "exec")
    except (SyntaxError, ValueError) as error:
        return BAD_TESTS + _describe(error)
    if any("random" in source for source in (*program, tests)):
        __import__("random").seed(0)  # Some tests draw their inputs, and a grade must repeat.
    sys.settrace = lambda function: None  # doctest calls it, only to put back what was there.
    sys.addaudithook(_guard)
    try:
        steps = (*(compile(source, "<program>", "exec") for source in program), checks)
        return take_token() + "".join(filter(None, map(exec, steps, (vars(module),) * len(steps))))
    except ModuleNotFoundError as error:
        return MISSING + str(error.name or error)[:100]
    except BaseException as error:
        return FAILED + _describe(error)


def _serve_one() -> None:
    """Run one job in this process: read the job and then the token from stdin, and write the result to stdout."""
    import marshal
    import os
    import resource

    with open(0, "rb", buffering=0, closefd=False) as stream:
        left, chunks = int(stream.read(16)), []
        while left and (chunk := stream.read(left)):
            chunks.append(chunk)
            left -= len(chunk)
    program, tests, limits = marshal.loads(b"".join(chunks))
    for name, limit in limits.items():
        kind = getattr(resource, name)
        allowed = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (limit if allowed == resource.RLIM_INFINITY else min(limit, allowed),) * 2)
    outcome, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    sys.modules["ctypes"] = sys.modules["_ctypes"] = None  # type: ignore[assignment]
    vars(__import__("builtins")).update(exit=sys.exit, quit=sys.exit)  # `site`, which is not loaded, adds these.
    os.write(outcome, b"started\n")
    os.write(outcome, run(program, tests, lambda: os.read(0, 64).decode()).encode(errors="replace"))
    os._exit(0)


if __name__ == "__main__":
    _serve_one()
