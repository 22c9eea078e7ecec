"""How fast code is graded in each sandbox, and how fast a large suite loads.

python -m benchmarks.grading HumanEval.jsonl.gz    exits 1 if the 164 solutions fail or take 6 s or more
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from driftwatch.base.errors import Unavailable
from driftwatch.reproduce import datasets
from driftwatch.reproduce.plan import prepare
from driftwatch.reproduce.sandbox import open_sandbox
from tests.support.scoring import as_jsonl, grade_all, passed, read_jsonl, write_protocol

TARGET_SECONDS = 6
ITEMS = 100_000
LOAD = """
import pathlib, time
from driftwatch.reproduce.plan import prepare
started = time.process_time()
plan = prepare(pathlib.Path(), "p")
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
print(f"{len(plan.items):,} items in {time.process_time() - started:.1f} CPU s, {int(peak) // 1024} MB")
"""


def grade(source, sandbox):
    os.environ["DRIFTWATCH_SANDBOX"] = sandbox
    try:
        open_sandbox()  # WebAssembly is built once, which is no part of grading.
    except Unavailable as error:
        print(f"{sandbox}: {error}")
        return True
    solutions = {row["task_id"]: row["canonical_solution"] for row in read_jsonl(source)}
    started = time.perf_counter()
    right = len(passed(grade_all(prepare(Path.cwd(), "humaneval-greedy"), solutions)))
    seconds = time.perf_counter() - started
    print(f"{sandbox}: {right} of {len(solutions)} pass, in {seconds:.1f} s with the known-program check")
    return right == len(solutions) and seconds < TARGET_SECONDS


def load(folder):
    rows = [{"id": f"t{n}", "input": f"Ticket {n}: " + "my order is late. " * 10, "expected": n} for n in range(ITEMS)]
    (folder / "s.jsonl").write_text(as_jsonl(rows))
    with (folder / "s.csv").open("w", newline="") as file:
        csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
    for source, template in (("s.jsonl", "{{ input }}"), ("s.csv", "{{ input }}"), ("s.jsonl", "Q: {{ input }}")):
        write_protocol(folder, test_set={"source": source}, prompt={"template": template})
        print(f"{source}, {template}: ", end="", flush=True)
        subprocess.run([sys.executable, "-c", LOAD], cwd=folder, check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("humaneval", type=Path, help="the makers' HumanEval.jsonl.gz")
    source = parser.parse_args().humaneval
    datasets.add(source)
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    met = [grade(source, sandbox) for sandbox in ("bubblewrap", "wasm")]
    with tempfile.TemporaryDirectory() as folder:
        load(Path(folder))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
