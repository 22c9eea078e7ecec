"""The `react` scaffold: the model acts through three text tools, none of which reaches outside the task."""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

from driftwatch.reproduce.items import Item
from driftwatch.reproduce.messages import Prompt, Reply
from driftwatch.reproduce.scaffolds import AskModel, LoopScaffold, next_turn, shorten_observation, task_text
from driftwatch.reproduce.scorers.common.patterns import PatternTimeout, find_all
from driftwatch.spec import scaffolds
from driftwatch.spec.fields import check_pattern

_ACTION = re.compile(r"^[ \t*`>-]{0,8}action[*`]{0,2}:[ \t*`]{0,8}(\w+)[ \t]?\((.*)\)[ \t*`.\r]{0,8}$", re.I | re.M)
_MAX_MATCHES = 10
_CONTEXT_LENGTH = 60
_MAX_EXPRESSION_LENGTH = 500
_MAX_BITS = 4096
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


class ReactScaffold(LoopScaffold[scaffolds.React]):
    def solve(self, item: Item, prompt: Prompt, ask: AskModel) -> Reply:
        task, notes = task_text(prompt), list[str]()
        prompt = self.first_request(prompt)
        reply = ask(prompt, "act")
        for _ in range(self.settings.max_calls - 1):
            if not (action := _ACTION.search(reply.text)):
                break
            result = _run_tool(action[1].lower(), _unquoted(action[2]), task, notes)
            prompt = next_turn(prompt, reply, f"Observation: {shorten_observation(result)}")
            reply = ask(prompt, "act")
        return reply


def _unquoted(argument: str) -> str:
    text = argument.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text


def _run_tool(tool: str, argument: str, task: str, notes: list[str]) -> str:
    if tool == "calculator":
        return calculate(argument)
    if tool == "search":
        return _search(argument, task)
    if tool == "scratchpad":
        notes.append(argument)
        return "your notes are: " + " | ".join(notes)
    return "there is no such tool. Use calculator, search or scratchpad."


def _search(pattern: str, task: str) -> str:
    try:
        matches = find_all(check_pattern(pattern), task, ignore_case=True)[:_MAX_MATCHES]
    except (ValueError, PatternTimeout):
        return "that pattern cannot be used."
    excerpts = (task[max(0, match.start() - _CONTEXT_LENGTH) : match.end() + _CONTEXT_LENGTH] for match in matches)
    return "\n".join(excerpts) or "no match."


def calculate(expression: str) -> str:
    """Evaluate arithmetic. Only numbers and operators are interpreted; nothing that the model wrote is executed."""
    plain = re.sub(r"(?<=\d),(?=\d{3})|\$", "", expression).replace("^", "**").replace("×", "*").replace("÷", "/")
    try:
        if len(plain) > _MAX_EXPRESSION_LENGTH:
            raise ValueError
        result = _evaluate(ast.parse(plain.strip(), mode="eval").body)
    except (ValueError, SyntaxError, ArithmeticError, RecursionError, MemoryError):
        return "that cannot be calculated. Use numbers, brackets and + - * / // % **."
    return f"{result:.12g}" if isinstance(result, float) else str(result)


def _evaluate(node: ast.expr) -> int | float:
    result: object = None
    if isinstance(node, ast.Constant):
        result = node.value
    elif isinstance(node, ast.UnaryOp) and type(node.op) in _OPERATORS:
        result = _OPERATORS[type(node.op)](_evaluate(node.operand))
    elif isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        left, right = _evaluate(node.left), _evaluate(node.right)
        if isinstance(node.op, ast.Pow) and isinstance(left, int) and left.bit_length() * right > _MAX_BITS:
            raise OverflowError
        result = _OPERATORS[type(node.op)](left, right)
    if not isinstance(result, int | float) or (isinstance(result, int) and result.bit_length() > _MAX_BITS):
        raise ValueError
    return result


SCAFFOLD = ReactScaffold
