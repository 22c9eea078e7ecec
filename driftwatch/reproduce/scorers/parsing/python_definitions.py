"""What Python source defines and uses, told from its syntax alone."""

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
    """Whether it has functions, and none of them more than a docstring, `pass` or `...`."""
    steps = [step for one in _statements(source) if isinstance(one, _FUNCTIONS) for step in one.body]
    return bool(steps) and all(
        isinstance(step, ast.Pass) or (isinstance(step, ast.Expr) and isinstance(step.value, ast.Constant))
        for step in steps
    )


def only_defines(source: str) -> bool:
    """Whether it is Python that calls nothing and asserts nothing, outside the functions that it defines."""
    statements = _statements(source)
    run = [one for one in statements if not isinstance(one, (*_FUNCTIONS, ast.ClassDef))]
    acts = any(isinstance(node, ast.Call | ast.Assert | ast.Raise) for one in run for node in ast.walk(one))
    return bool(statements) and not acts


def needed_by(code: str, blocks: Sequence[str]) -> list[str]:
    """The imports, definitions and constants among the blocks that give the names which the code uses but lacks."""
    if not (lacking := _lacking(code)):
        return []
    offered = [(block, one) for block in blocks if block not in code for one in _statements(block)]
    givers = {name: position for position, (_, one) in enumerate(offered) for name in _given(one)}
    own = {name for one in _statements(code) for name in _given(one)}
    taken = {position: _text(*pair) for position, pair in enumerate(offered) if _imports_all(pair[1])}
    while lacking:
        if (position := givers.get(lacking.pop())) is not None and position not in taken:
            taken[position] = _text(*offered[position])
            lacking |= _lacking(taken[position]) - own
    return [taken[position] for position in sorted(taken)]


def _text(block: str, statement: ast.stmt) -> str:
    first = min(one.lineno for one in (statement, *getattr(statement, "decorator_list", ())))
    return "\n".join(block.split("\n")[first - 1 : statement.end_lineno])


def _imports_all(statement: ast.stmt) -> bool:
    is_star = isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*"
    return is_star and getattr(statement, "module", None) in sys.stdlib_module_names


def _given(statement: ast.stmt) -> list[str]:
    if isinstance(statement, (*_FUNCTIONS, ast.ClassDef)):
        return [statement.name]
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return [one.asname or one.name.partition(".")[0] for one in statement.names]
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
        return [name.id for name in names if isinstance(name.ctx, ast.Store)]
    return []


def _lacking(source: str) -> set[str]:
    try:
        module = symtable.symtable(source, "<reply>", "exec")
        used = set(_globals(module))
    except _NOT_PYTHON:
        return set()
    return used - {one.get_name() for one in module.get_symbols() if one.is_local()} - vars(builtins).keys()


def _globals(scope: symtable.SymbolTable) -> Iterator[str]:
    yield from (one.get_name() for one in scope.get_symbols() if one.is_global())
    for inner in scope.get_children():
        yield from _globals(inner)
