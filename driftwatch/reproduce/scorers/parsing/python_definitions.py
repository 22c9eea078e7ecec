"""Finds the names that Python source defines and uses, from its syntax alone."""

import ast
import builtins
import symtable
import sys
from collections.abc import Iterator, Sequence

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_NOT_PYTHON = (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError)


def _statements(source: str) -> list[ast.stmt]:
    try:
        return ast.parse(source, "<reply>").body
    except _NOT_PYTHON:
        return []


def is_outline(source: str) -> bool:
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


def needed_by(code: str, blocks: Sequence[str]) -> list[str]:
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
