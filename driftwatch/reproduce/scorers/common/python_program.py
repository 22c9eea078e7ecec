"""Extracts the program from a reply: a function body, a whole function, or blocks among prose. Nothing is run here."""

import ast
import builtins
import re
import symtable
import sys
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

MAX_CODE_LENGTH = 200_000
_MAX_CUTS = 50

_END_OF_TURN = re.compile(r"(?:</s>|<\|\w{1,20}\|>|<end_of_turn>)\s*+\Z")
_LANGUAGES = ("", "python", "python3", "py", "py3")
_CODE_START = re.compile(r"^(?:(?:async )?def \w+ ?\(|class \w+[(:]|import \w|from [\w.]+ import |@\w)", re.MULTILINE)
_PROSE = re.compile(r"\W{0,4}[A-Z][\w']*(?:[,:]? [`\w]|[:.!]\W*$)|</?\w+>|\[/?[A-Z]+\]|---")

warnings.filterwarnings("ignore", module="<reply>")

_MAX_BLOCKS = 50

_FENCE = re.compile(r"^([ \t]*+)(?:[^\n`]*[:.] ?)?(```++|~~~++)[ \t]*+([\w+-]*+)[^\n`]*+$", re.MULTILINE)
_AS_FENCES = (
    (re.compile(r"(?<=[^\s`])```[ \t]*+$", re.MULTILINE), "\n```"),
    (re.compile(r"^ ?(?:\[PYTHON\]|\[BEGIN\]|<code>) ?$", re.MULTILINE), "```python"),
    (re.compile(r"^ ?(?:\[/PYTHON\]|\[DONE\]|</code>) ?$", re.MULTILINE), "```"),
)

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_NOT_PYTHON = (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError)


def _syntax_error_line(source: str) -> int | None:
    """Return the line of the first syntax error, or None if the source compiles."""
    try:
        compile(source, "<reply>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return error.lineno or 1
    except _NOT_PYTHON:
        return 1
    return None


def defines(source: str, name: str | None) -> bool:
    """Return whether the source defines `name` at its top level. None stands for any function or class."""
    wanted = re.escape(name) if name else r"\w+"
    assigned = rf"|^{wanted} ?=" if name else ""
    return bool(re.search(rf"^(?:(?:async )?def|class) +{wanted}\b{assigned}", source, re.MULTILINE))


def preamble(prompt: str, entry_point: str | None) -> str | None:
    """Return the prompt as a program of its own, for its imports and helpers. None if the prompt is prose."""
    if not defines(prompt, entry_point):
        return None
    sources = (prompt, f"{prompt.rstrip()}\n    pass\n")
    return next((source for source in sources if _syntax_error_line(source) is None), None)


def assemble(prompt: str, reply: str, entry_point: str | None) -> tuple[str, ...]:
    """Return the source texts to run, in order."""
    reply = _END_OF_TURN.sub("", reply[:MAX_CODE_LENGTH].replace("\r\n", "\n"))
    start = preamble(prompt, entry_point)
    candidates = _candidates(reply, entry_point)
    readings = [parts for code in candidates for parts in _readings(prompt, start, code, entry_point)]
    # Where nothing compiles, the likeliest reading gets its syntax error in the sandbox.
    return next((parts for parts in readings if _syntax_error_line(parts[-1]) is None), readings[0])


def _readings(prompt: str, start: str | None, code: str, entry_point: str | None) -> list[tuple[str, ...]]:
    whole = textwrap.dedent(code) if _is_indented_whole(code, entry_point) else code
    if start is None:
        return [(_without_prose(_from_first_statement(textwrap.dedent(code))),)]
    joined = prompt if prompt.endswith("\n") or code.startswith("\n") else f"{prompt}\n"
    as_body: list[tuple[str, ...]] = [(_without_prose(joined + code),)]
    if defines(whole, entry_point):
        texts = (whole, _from_first_statement(whole))
        as_whole: list[tuple[str, ...]] = [(start, _without_prose(text)) for text in texts]
        return as_body + as_whole if whole.lstrip("\n")[:1].isspace() else as_whole
    if code.lstrip("\n")[:1].isspace():
        return as_body
    # An API that trims its replies takes the first line's indentation, and a model may leave out that of all.
    indented = (textwrap.indent(code, "    "), "    " + code.lstrip())
    return [(_without_prose(joined + body),) for body in indented] + as_body


def _is_indented_whole(code: str, entry_point: str | None) -> bool:
    """Return whether the code is the whole function, indented, and not a body with a helper of the same name."""
    name = re.escape(entry_point or "")
    return bool(re.match(rf"\s+def {name}\(", code)) and not re.search(rf"(?m)^ {{1,4}}return {name}\(", code)


def _candidates(reply: str, entry_point: str | None) -> list[str]:
    """Return the texts that may be the code, the likeliest first."""
    before, fenced = _split_blocks(reply)
    if not fenced:
        return [reply]
    blocks = [block.text for block in fenced if block.language in _LANGUAGES and block.text.strip()]
    # A model that was given an open fence only closes it.
    is_code = defines(before, entry_point) or (before.lstrip("\n")[:1].isspace() and before.strip())
    defining = [position for position, block in enumerate(blocks) if defines(block, entry_point)]
    likeliest = sorted(defining, key=lambda position: (_is_outline(blocks[position]), -position))[:3]
    wholes = [_with_helpers(blocks, position, entry_point) for position in likeliest]
    return [*([before] if is_code and not fenced[0].language else []), *wholes, *blocks[:1], reply]


def _with_helpers(blocks: list[str], position: int, entry_point: str | None) -> str:
    """Prepend what the block needs from other blocks. Without an entry point, the tests may need any earlier one."""
    earlier = [] if entry_point else list(filter(_is_definitions, blocks[:position]))
    code = "\n".join([*earlier, blocks[position]])
    return "\n".join([*_needed_by(code, blocks), code])


def _is_definitions(block: str) -> bool:
    statements = [line for line in block.split("\n") if line[:1].isalpha()]
    return bool(statements) and all(map(_CODE_START.match, statements)) and _syntax_error_line(block) is None


def _from_first_statement(code: str) -> str:
    first = _CODE_START.search(code)
    return code[first.start() :] if first and _syntax_error_line(_without_prose(code)) is not None else code


def _without_prose(source: str) -> str:
    """Cut off an explanation that follows the code. Broken code stays broken."""
    if (error_line := _syntax_error_line(source)) is None:
        return source
    lines = source.split("\n")
    prose = [position for position, line in enumerate(lines[:error_line]) if _PROSE.match(line)]
    cuts = ("\n".join(lines[:position]) for position in prose[-_MAX_CUTS:] if _syntax_error_line(lines[position]))
    return next((code for code in cuts if defines(code, None) and _syntax_error_line(code) is None), source)


class _FencedBlock(NamedTuple):
    language: str
    text: str


def _split_blocks(reply: str) -> tuple[str, list[_FencedBlock]]:
    """Return the text before the first fence, and the blocks. The last block need not be closed."""
    for written, fence in _AS_FENCES:
        reply = written.sub(fence, reply)
    fences = _fences(reply)
    ends = [fence.start() for fence in fences[1::2]] + [len(reply)]
    blocks = [
        _FencedBlock(opening[3].lower(), re.sub(rf"(?m)^{opening[1]}", "", reply[opening.end() + 1 : end]))
        for opening, end in zip(fences[: 2 * _MAX_BLOCKS : 2], ends, strict=False)
    ]
    return reply[: fences[0].start()] if fences else reply, blocks


def _fences(reply: str) -> list[re.Match[str]]:
    """Return the fences, without those inside a docstring."""
    fences, quotes, position = [], 0, 0
    for fence in _FENCE.finditer(reply):
        quotes, position = quotes + reply.count('"""', position, fence.start()), fence.start()
        if not (fence[1] and quotes % 2):
            fences.append(fence)
            quotes = 0
    return fences


def _statements(source: str) -> list[ast.stmt]:
    try:
        return ast.parse(source, "<reply>").body
    except _NOT_PYTHON:
        return []


def _is_outline(source: str) -> bool:
    """Return whether the source has functions, and their bodies are only docstrings, `pass` or `...`."""
    steps = [step for statement in _statements(source) if isinstance(statement, _FUNCTIONS) for step in statement.body]
    return bool(steps) and all(
        isinstance(step, ast.Pass) or (isinstance(step, ast.Expr) and isinstance(step.value, ast.Constant))
        for step in steps
    )


def only_defines(source: str) -> bool:
    """Return whether the source is Python that calls and asserts nothing outside the functions that it defines."""
    statements = _statements(source)
    run = [statement for statement in statements if not isinstance(statement, (*_FUNCTIONS, ast.ClassDef))]
    acts = any(isinstance(node, ast.Call | ast.Assert | ast.Raise) for statement in run for node in ast.walk(statement))
    return bool(statements) and not acts


def _needed_by(code: str, blocks: Sequence[str]) -> list[str]:
    """Return the imports, definitions and constants from `blocks` that define the names which `code` lacks."""
    if not (undefined := _undefined_names(code)):
        return []
    offered = [(block, statement) for block in blocks if block not in code for statement in _statements(block)]
    definers = {name: position for position, (_, statement) in enumerate(offered) for name in _defined_names(statement)}
    own = {name for statement in _statements(code) for name in _defined_names(statement)}
    taken = {position: _source(*pair) for position, pair in enumerate(offered) if _imports_all(pair[1])}
    while undefined:
        if (position := definers.get(undefined.pop())) is not None and position not in taken:
            taken[position] = _source(*offered[position])
            undefined |= _undefined_names(taken[position]) - own
    return [taken[position] for position in sorted(taken)]


def _source(block: str, statement: ast.stmt) -> str:
    first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
    return "\n".join(block.split("\n")[first - 1 : statement.end_lineno])


def _imports_all(statement: ast.stmt) -> bool:
    is_star = isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*"
    return is_star and getattr(statement, "module", None) in sys.stdlib_module_names


def _defined_names(statement: ast.stmt) -> list[str]:
    if isinstance(statement, (*_FUNCTIONS, ast.ClassDef)):
        return [statement.name]
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return [alias.asname or alias.name.partition(".")[0] for alias in statement.names]
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
        return [name.id for name in names if isinstance(name.ctx, ast.Store)]
    return []


def _undefined_names(source: str) -> set[str]:
    try:
        module = symtable.symtable(source, "<reply>", "exec")
        used = set(_globals(module))
    except _NOT_PYTHON:
        return set()
    return used - {symbol.get_name() for symbol in module.get_symbols() if symbol.is_local()} - vars(builtins).keys()


def _globals(scope: symtable.SymbolTable) -> Iterator[str]:
    yield from (symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global())
    for inner in scope.get_children():
        yield from _globals(inner)
