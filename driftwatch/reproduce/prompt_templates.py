"""Renders Jinja templates that a vendor may have written: without files or randomness, and with bounded work.

Jinja's sandbox guards attributes but not time or memory. So every value that an expression yields, and every turn of a
loop, is charged to a budget that grows with the item. The budget uses no clock, so it is the same on any machine.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, MappingView
from typing import Any, cast

import jinja2
from jinja2 import meta, nodes
from jinja2.exceptions import SecurityError
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from driftwatch.base.errors import InputError
from driftwatch.base.text import one_line, suggest

BASE_BUDGET = 2_000_000
BUDGET_PER_CHARACTER = 30
_STEP = 20
_BUDGET = "budget of this rendering"  # No template can spell this name.

_FILTERS = """abs capitalize count d default dictsort first float int items last length list lower map max min reject
rejectattr reverse select selectattr sort string title trim unique upper wordcount"""
_METHODS = """capitalize count endswith find get index items keys lower lstrip partition removeprefix removesuffix
rpartition rsplit rstrip split splitlines startswith strip title upper values"""
_STATEMENTS = (nodes.Output, nodes.For, nodes.If, nodes.Assign)


class _Budget:
    def __init__(self, left: int) -> None:
        self.left = left

    def spend(self, amount: int) -> None:
        self.left -= amount
        if self.left < 0:
            raise SecurityError("it does more work, or makes more text, than the limit for one item")


def _size(value: Any) -> int:
    if isinstance(value, str | range):
        return len(value)
    if isinstance(value, dict):
        return _size(list(value.items()))
    if isinstance(value, list | tuple | MappingView):
        return sum(_size(element) + 2 for element in cast(Iterable[Any], value))
    # Arithmetic on long numbers takes more than linear time.
    return value.bit_length() ** 2 // 64 if isinstance(value, int) else 1


@jinja2.pass_context
def _charged(context: Context, value: Any) -> Any:
    if isinstance(value, Iterator) and not isinstance(value, LoopContext):
        value = [_charged(context, element) for element in value]
    context[_BUDGET].spend(_STEP + _size(value))
    return value


@jinja2.pass_context
def _stepped(context: Context, values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        context[_BUDGET].spend(_STEP)
        yield value


@jinja2.pass_context
def _join(context: Context, values: Iterable[Any], between: str = "") -> str:
    texts = list(map(str, values))
    context[_BUDGET].spend(len(texts) * len(between))
    return between.join(texts)


@jinja2.pass_context
def _replace(context: Context, text: str, old: str, new: str, count: int = -1) -> str:
    context[_BUDGET].spend(text.count(old) * len(new))
    return text.replace(old, new, count)


def _guard_method(owner: Any, name: Any, found: Any) -> Any:
    """Allow only methods whose result is no larger than their input, or is charged to the budget beforehand."""
    if not callable(found) or isinstance(found, jinja2.Undefined) or name in _METHODS.split():
        return found
    if name == "join":
        return jinja2.pass_context(lambda context, values: _join(context, values, owner))
    if name == "replace":
        return jinja2.pass_context(lambda context, *arguments: _replace(context, owner, *arguments))
    raise SecurityError(f"'{name}' cannot be called in a template")


class _Environment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(("*", "**", "%"))

    def __init__(self) -> None:
        super().__init__(undefined=jinja2.StrictUndefined, keep_trailing_newline=True, optimized=False)
        self.globals = {"range": self.globals["range"]}
        self.filters = {name: self.filters[name] for name in _FILTERS.split()}
        self.filters |= {"join": _join, "replace": _replace, "fromjson": lambda text: json.loads(text)}
        self.filters |= {"tojson": lambda value: json.dumps(value, ensure_ascii=False)}
        self.filters |= {"_charged": _charged, "_stepped": _stepped}

    def getattr(self, obj: Any, attribute: str) -> Any:
        return _guard_method(obj, attribute, super().getattr(obj, attribute))

    def getitem(self, obj: Any, argument: Any) -> Any:
        return _guard_method(obj, argument, super().getitem(obj, argument))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        are_numbers = isinstance(left, int | float) and isinstance(right, int | float)
        if operator == "**" or (operator == "%" and not are_numbers):
            raise SecurityError(f"'{operator}' cannot be used like this in a template")
        if not are_numbers:
            times, repeated = (left, right) if isinstance(left, int) else (right, left)
            context[_BUDGET].spend(max(times, 0) * _size(repeated))
        return super().call_binop(context, operator, left, right)


class _Meter(NodeTransformer):
    """A rewrite of the syntax tree that routes every expression and loop through the budget."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        if (isinstance(node, nodes.Stmt) and not isinstance(node, _STATEMENTS)) or getattr(node, "recursive", False):
            raise jinja2.TemplateSyntaxError("only the tags if, for and set can be used", node.lineno)
        node = super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.iter = nodes.Filter(node.iter, "_stepped", [], [], None, None, lineno=node.lineno)
        is_read = getattr(node, "ctx", "load") == "load"
        if is_read and isinstance(node, nodes.Expr) and not isinstance(node, nodes.Slice):
            return nodes.Filter(node, "_charged", [], [], None, None, lineno=node.lineno)
        return node


_ENVIRONMENT = _Environment()


class Template:
    def __init__(self, text: str, where: str) -> None:
        self.text, self.where = text, where
        try:
            tree = _ENVIRONMENT.parse(text)
            self._check_filters(tree)
            tree = _Meter().visit(tree).set_environment(_ENVIRONMENT)
            self.variables = frozenset(meta.find_undeclared_variables(tree))
            self._compiled = _ENVIRONMENT.from_string(tree)
        except (jinja2.TemplateSyntaxError, RecursionError, SyntaxError, MemoryError, ValueError) as error:
            reason = error.message if isinstance(error, jinja2.TemplateError) else "too large or nested too deeply"
            fix = "Write a column as {{ input }}, and literal braces between {% raw %} and {% endraw %}."
            raise InputError(f"is not a valid template ({reason})", where=where, fix=fix) from None

    def _check_filters(self, tree: nodes.Template) -> None:
        known = [name for name in _ENVIRONMENT.filters if not name.startswith("_")]
        for used in tree.find_all(nodes.Filter):
            if used.name not in known:
                raise InputError(f"there is no filter '{used.name}'", where=self.where, fix=suggest(used.name, known))

    def render(self, values: Mapping[str, Any], item_id: str) -> str:
        budget = _Budget(BASE_BUDGET + BUDGET_PER_CHARACTER * (len(self.text) + _size(list(values.values()))))
        try:
            return self._compiled.render({**values, _BUDGET: budget})
        except Exception as error:  # The template's author can cause any error, and none is a bug of ours.
            problem = f"fails on item '{item_id}': {one_line(str(error), 200)}"
            raise InputError(problem, where=self.where, fix="Correct the template or that item.") from None
