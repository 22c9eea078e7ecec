"""Time the whole `driftwatch run` command beside a bare `requests` loop and lm-evaluation-harness.

    python benchmarks/throughput/compare.py --lm-eval VENV/bin/lm_eval

All of them ask one simulated endpoint on loopback, at concurrency 32, and must score 100 with one request an item.
They take turns, and each figure is the median of its rounds. The exit code is 1 if a target is missed.
lm-eval needs a venv of its own: `pip install 'lm_eval[api]'`.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.request import ProxyHandler, build_opener, getproxies

HERE = Path(__file__).resolve().parent
CONCURRENCY = 32
QUESTION = "A library keeps its atlases on two shelves, and wants to know how many it has in all. What is {} plus {}?"


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


@contextmanager
def mock(delay: float) -> Iterator[str]:
    with subprocess.Popen([sys.executable, HERE / "mock.py", str(delay)], stdout=subprocess.PIPE) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.terminate()


def replies_so_far(url: str) -> int:
    with build_opener(ProxyHandler({})).open(url) as response:
        return int(response.read())


def write_files(folder: Path, url: str, items: int) -> None:
    with (folder / "suite.jsonl").open("w") as suite:
        for n in range(items):
            print(json.dumps({"id": n, "input": QUESTION.format(n, 7 * n), "expected": str(8 * n)}), file=suite)
    endpoint = {"api": "openai-chat", "base_url": f"{url}/v1", "model": "adder", "concurrency": CONCURRENCY}
    protocol = {"id": "sums", "test_set": {"source": "suite.jsonl"}, "scorer": {"type": "number"}}
    last_number = [{"function": "regex", "regex_pattern": r"(\d+)$"}, {"function": "take_first"}]
    task = {
        "task": "sums",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": str(folder / "suite.jsonl")}},
        "test_split": "test",
        "output_type": "generate_until",
        "doc_to_text": "{{input}}",
        "doc_to_target": "{{expected}}",
        "generation_kwargs": {"until": [], "temperature": 0, "max_gen_toks": 256},
        "filter_list": [{"name": "last", "filter": last_number}],
        "metric_list": [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}],
    }
    files = {
        "driftwatch.yaml": {"endpoints": {"mock": endpoint}},
        "protocols/sums.yaml": protocol | {"decode": {"temperature": 0, "max_tokens": 256}},
        "tasks/sums.yaml": task,
    }
    for name, value in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(value))


def command_for(name: str, url: str, lm_eval: Path | None) -> list[object]:
    chat = f"{url}/v1/chat/completions"
    if name == "driftwatch":
        return [sys.executable, "-m", "driftwatch", "run", "sums", "--endpoint", "mock", "--json"]
    if name == "bare loop":
        return [sys.executable, HERE / "bare.py", chat, "suite.jsonl", CONCURRENCY]
    model = f"model=adder,base_url={chat},num_concurrent={CONCURRENCY},tokenizer_backend=none,tokenized_requests=False"
    options = ["--tasks", "tasks/sums.yaml", "--apply_chat_template", "--log_samples", "--output_path", "out"]
    return [lm_eval, "--model", "local-chat-completions", "--model_args", model, *options]


def score_of(name: str, folder: Path) -> float:
    if name != "lm-eval":
        return json.loads((folder / "stdout").read_text())["score"]
    results = json.loads(next((folder / "out").rglob("results_*.json")).read_text())
    return 100 * results["results"]["sums"]["exact_match,last"]


def timed(name: str, folder: Path, url: str, items: int, lm_eval: Path | None) -> Cost:
    for made in (".driftwatch", "out"):
        shutil.rmtree(folder / made, ignore_errors=True)
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HOME": str(folder / "hf")}
    environment |= {"no_proxy": "127.0.0.1"} if getproxies() else {}
    command = [str(word) for word in command_for(name, url, lm_eval)]
    with (folder / "stdout").open("w") as out, (folder / "stderr").open("w") as err:
        before, started = replies_so_far(url), time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=out, stderr=err, env=environment)
        _, status, used = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - started, status
    if status or score_of(name, folder) != 100 or replies_so_far(url) - before != items:
        sys.exit(f"{name} did not make a clean run:\n{(folder / 'stderr').read_text()[-3000:]}")
    return Cost(wall, used.ru_utime + used.ru_stime, used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def warm_up(names: list[str], lm_eval: Path | None) -> None:
    """Give each its compiled bytecode, as an install by pip would."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with mock(0) as url, tempfile.TemporaryDirectory() as scratch:
        write_files(Path(scratch), url, 10)
        for name in names:
            timed(name, Path(scratch), url, 10, lm_eval)


def race(names: list[str], items: int, delay: float, rounds: int, lm_eval: Path | None = None) -> dict[str, Cost]:
    costs: dict[str, list[Cost]] = {name: [] for name in names}
    with mock(delay) as url, tempfile.TemporaryDirectory() as scratch:
        write_files(folder := Path(scratch), url, items)
        for name in names * rounds:
            costs[name].append(timed(name, folder, url, items, lm_eval))
            if name == "driftwatch":
                stored = sum(file.stat().st_size for file in (folder / ".driftwatch").iterdir())
    medians = {name: Cost(*map(statistics.median, zip(*each, strict=True))) for name, each in costs.items()}
    print(f"{items:,} items, {delay * 1000:g} ms a reply ({stored / items:.0f} bytes an item stored)")
    for name, cost in medians.items():
        print(f"  {name:<11}{cost.wall:8.2f} s wall{cost.cpu:8.2f} s CPU{cost.megabytes:6.0f} MB", flush=True)
    return medians


def growth(rounds: int) -> float:
    """Each long run stands between two short ones, since a shared machine's speed drifts within minutes."""
    sizes = [10_000, *[100_000, 10_000] * rounds]
    each = [race(["driftwatch"], items, 0, 1)["driftwatch"].wall / items for items in sizes]
    return statistics.median(each[at] / statistics.mean(each[at - 1 : at + 2 : 2]) for at in range(1, len(sizes), 2))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--lm-eval", type=Path, metavar="PATH", help="the lm_eval program; left out without it")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--skip-large", action="store_true", help="leave out the runs of 100,000 items")
    options = parser.parse_args()
    both, lm_eval = ["driftwatch", "bare loop"], options.lm_eval and options.lm_eval.absolute()

    warm_up(both + (["lm-eval"] if lm_eval else []), lm_eval)
    slow = race(both + (["lm-eval"] if lm_eval else []), 2000, 0.05, options.rounds, lm_eval)
    fast = race(both, 10_000, 0, options.rounds)
    targets = [("wall time over the bare loop's, at 50 ms", slow["driftwatch"].wall / slow["bare loop"].wall, 1.15)]
    if lm_eval:
        targets.append(("wall time over lm-eval's, at 50 ms", slow["driftwatch"].wall / slow["lm-eval"].wall, 0.5))
    targets.append(("CPU over the bare loop's, at no delay", fast["driftwatch"].cpu / fast["bare loop"].cpu, 1.5))
    targets.append(("MB at 10,000 items", fast["driftwatch"].megabytes, 200))
    if not options.skip_large:
        targets.append(("time an item at 100,000 over that at 10,000", growth(options.rounds), 1.2))
    print()
    for what, value, most in targets:
        print(f"{what:<46}{value:7.2f}  {'within' if value <= most else 'MISSES'} {most}")
    return int(any(value > most for _, value, most in targets))


if __name__ == "__main__":
    sys.exit(main())
