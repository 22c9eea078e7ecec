"""The `evalplus` scorer: the reply's function agrees with the canonical one (Liu et al., arXiv 2305.01210)."""

import json

from driftwatch.reproduce.items import Item
from driftwatch.reproduce.scorers.common.code_scorer import EQUALITY_GUARD, SOLUTION_COLUMNS, CodeScorer, entry_point
from driftwatch.reproduce.suites.item_reader import RequiredColumns
from driftwatch.spec.scoring import EvalPlusScoring

# This runs in the sandbox, and needs no numpy, so that WebAssembly can run it too.
_COMPARE = """
def _compare(candidate, name, canonical, inputs, atol):
    import json, signal, time

    class TooSlow(BaseException):
        pass

    def give_up(*_):
        raise TooSlow(f"input {number} takes too long")

    def limit(seconds):  # Of processor time, which load does not use up. WebAssembly has no such timer.
        if hasattr(signal, "ITIMER_PROF"):
            signal.signal(signal.SIGPROF, give_up)
            signal.setitimer(signal.ITIMER_PROF, seconds)

    def is_close(found, right, tolerance):
        if isinstance(right, (list, tuple)):
            return len(found) == len(right) and all(is_close(*pair, tolerance) for pair in zip(found, right))
        return abs(found - right) <= tolerance + 1e-7 * abs(right)

    def is_floats(value):
        values = value if isinstance(value, (list, tuple)) else [value]
        return bool(values) and all(isinstance(one, float) for one in values)

    now = time.process_time if hasattr(signal, "ITIMER_PROF") else time.perf_counter
    reference = {}
    exec(canonical, reference)
    for number, (given, copied) in enumerate(zip(json.loads(inputs), json.loads(inputs))):
        started = now()
        right = reference[name](*copied)
        limit(max(4, 4 * (now() - started)))
        found = candidate(*given)
        limit(0)
        if name == "find_zero":
            # Any root will do. Since Python 3.12 sums more exactly, the canonical solution itself misses some.
            is_root, is_solved = (abs(reference["poly"](*copied, x)) <= atol for x in (found, right))
            assert is_root or not is_solved, f"input {number} gives no root"
            continue
        tolerance = atol or (1e-6 if is_floats(right) else 0)
        is_right = found == right or (tolerance and type(found) is type(right) and is_close(found, right, tolerance))
        assert is_right, f"input {number} gives a wrong result"
"""


class EvalPlusScorer(CodeScorer[EvalPlusScoring]):
    def required_columns(self) -> RequiredColumns:
        columns = {name: name for name in ("entry_point", "canonical_solution", "base_input", "plus_input")}
        answers = SOLUTION_COLUMNS | {"test"}
        return RequiredColumns(expected=None, hidden=columns, optional={"atol": "atol"}, answers=answers)

    def check(self, item: Item) -> None:
        hidden = item.hidden or {}
        are_lists = isinstance(hidden["base_input"], list) and isinstance(hidden["plus_input"], list)
        if not (are_lists and hidden["base_input"] and (entry_point(item) or "").isidentifier()):
            raise ValueError("it is not in the form of HumanEval+. Give a function's name, and lists of its inputs.")
        float(hidden.get("atol", 0))

    def tests(self, item: Item) -> str:
        hidden, name = item.hidden or {}, entry_point(item)
        canonical, inputs = item.input + hidden["canonical_solution"], hidden["base_input"] + hidden["plus_input"]
        arguments = f"{name!r}, {canonical!r}, {json.dumps(inputs)!r}, {float(hidden.get('atol', 0))}"
        return f"{EQUALITY_GUARD}{_COMPARE}\n_compare(_honest({name}), {arguments})"


SCORER = EvalPlusScorer
