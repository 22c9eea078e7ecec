"""Reads the docstrings of a model's fields, for its JSON Schema.

pydantic can read them as each class is made, but parsing every model's source would slow the start of every command.
"""

import ast
import inspect
import textwrap
from itertools import pairwise

from pydantic import BaseModel


def descriptions_of(model: type[BaseModel]) -> dict[str, str]:
    """Return each field's docstring, by the key that a file uses."""
    found: dict[str, str | None] = {}
    for owner in reversed(model.__mro__):
        if owner.__module__.startswith("driftwatch."):
            found |= _docstrings(owner)
    return {field.alias or name: text for name, field in model.model_fields.items() if (text := found.get(name))}


def _docstrings(owner: type) -> dict[str, str | None]:
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(owner))).body
    found: dict[str, str | None] = {}
    for statement, following in pairwise([*getattr(definition, "body", ()), None]):
        match statement, following:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                found[name] = inspect.cleandoc(text)
            case ast.AnnAssign(target=ast.Name(id=name)), _:
                found[name] = None
    return found
