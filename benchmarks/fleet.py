"""A weekly check of many clauses: its time against the endpoints' limits, its memory, its ageing and its disk.

python -m benchmarks.fleet [--clauses 100] [--items 500] [--endpoints 10] [--latency 0.5] [--weeks 104]

Each clause has a card and a suite of its own, in eight slices. The simulated endpoints take 16 requests at once, and
answer one item in twenty by chance. The pin, weeks 1 and 2 and the last week are real checks; the weeks between are
copies of week 2 with those items drawn again.
"""

import argparse
import asyncio
import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
import zlib
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path

from benchmarks.throughput import mock

CONCURRENCY = 16
FLAKY_EVERY = 20


def serve(latency):
    answer = mock.completion

    def by_chance(request):
        reply = answer(request)
        return reply.replace(b"answer is ", b"answer is 9") if b"tricky" in request and random.random() < 0.5 else reply

    mock.completion, mock.Connection.delay = by_chance, latency
    asyncio.run(mock.serve())


def job(root, command, weeks_ago):
    from driftwatch.base.clock import utc_now
    from driftwatch.spec.workspace import Workspace
    from driftwatch.workflows.check import check
    from driftwatch.workflows.pin import pin

    call = pin if command == "pin" else check
    summary = call(Workspace.open(root), clock=lambda: utc_now() - timedelta(weeks=weeks_ago))
    if summary.all_problems:
        sys.exit(summary.all_problems[0].message)
    print(summary.requests)


def child(*arguments):
    command = [sys.executable, "-m", "benchmarks.fleet", "--child", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def timed(root, command, weeks_ago):
    """Requests, seconds, CPU seconds and peak MB."""
    start, process = time.monotonic(), child(command, root, weeks_ago)
    requests = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{command} failed"
    return int(requests), time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def write(root, name, text):
    (root / name).parent.mkdir(exist_ok=True)
    (root / name).write_text(text if isinstance(text, str) else json.dumps(text))


def write_clauses(root, options):
    for number in range(options.clauses):
        rows = (
            {
                "id": f"item-{n}",
                "input": f"A {'plain' if n % FLAKY_EVERY else 'tricky'} sum: what is {n} plus {1000 * number}?",
                "expected": n + 1000 * number + (n % 10 == 1),
                "slice": f"slice-{n % 8}",
            }
            for n in range(options.items)
        )
        name = f"sums-{number}"
        write(root, f"suites/{name}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
        protocol = {"id": name, "test_set": {"source": f"suites/{name}.jsonl"}, "scorer": {"type": "number"}}
        write(root, f"protocols/{name}.yaml", protocol)
        write(root, f"cards/{name}.md", f"| Benchmark | Adder {number} |\n| --- | --- |\n| GSM8K | 87.5 |\n")
        headline = {"sources": [f"cards/{name}.md"], "model": f"Adder {number}", "benchmark": "GSM8K"}
        clause = {"id": name, "contract": {"vendor": "Simulated"}, "endpoint": f"e{number % options.endpoints}"}
        terms = {
            "headline": headline,
            "pinned": {"protocol": name, "at_least": 80},
            "trials": {"baseline": 2, "max": 1},
        }
        write(root, f"clauses/{name}.yaml", clause | terms)


def point_at(root, port, endpoints):
    endpoint = {"api": "openai-chat", "base_url": f"http://127.0.0.1:{port}/v1", "concurrency": CONCURRENCY}
    write(root, "driftwatch.yaml", {"endpoints": {f"e{n}": endpoint | {"model": "adder"} for n in range(endpoints)}})


def redrawn(packed, rng):
    """A stored trial, with the flaky items answered again."""
    import numpy as np

    data = bytearray(zlib.decompress(packed))
    size = len(data) // 11
    passed = rng.random(len(range(0, size, FLAKY_EVERY))) < 0.5
    np.frombuffer(data, "<f8", size)[::FLAKY_EVERY] = passed
    np.frombuffer(data, "<u2", size, 8 * size)[::FLAKY_EVERY] = passed
    np.frombuffer(data, "u1", size, 10 * size)[::FLAKY_EVERY] = ~passed
    return zlib.compress(data)


def age(root, weeks):
    """Copy the last check into each of the next weeks, and seal it."""
    import numpy as np

    from driftwatch.spec.workspace import Workspace
    from driftwatch.store import chain, coverage
    from driftwatch.store.store import Store

    rng = np.random.default_rng(1)
    with Store.open(Workspace.open(root)) as store, store.write() as session:
        last = chain.last_link(session).job
        owned = (table for table in coverage.evidence_tables() if coverage.owner_of(table) is not None)
        rows = {t: session.execute(t.select().where(*coverage.owned_by(t, [last]))).mappings().all() for t in owned}
        order = sorted(filter(rows.get, rows), key=lambda table: table.name == "look")
        for week in range(1, weeks + 1):
            for table in order:
                session.execute(table.insert(), [copied(table.name, dict(row), week, rng) for row in rows[table]])
            chain.seal(session, f"{last}-{week}", rows[order[0]][0]["started_at"] + timedelta(weeks=week))


def copied(table, row, week, rng):
    if isinstance(row.get("id"), int):
        del row["id"]
    row |= {key: f"{row[key]}-{week}" for key in ("id", "job", "run") if key in row}
    row |= {key: row[key] + timedelta(weeks=week) for key in ("at", "started_at", "finished_at") if key in row}
    return row | ({"items": redrawn(row["items"], rng)} if table == "trial" else {})


def used_bytes(root):
    with closing(sqlite3.connect(root / ".driftwatch/store.db")) as database:
        pages, free, size = (
            database.execute(f"PRAGMA {x}").fetchone()[0] for x in ("page_count", "freelist_count", "page_size")
        )
    return (pages - free) * size


def measure(root, options, quick, slow):
    point_at(root, quick, options.endpoints)
    timed(root, "pin", options.weeks)
    pinned = used_bytes(root)
    timed(root, "check", options.weeks - 1)
    before = used_bytes(root)
    point_at(root, slow, options.endpoints)
    weeks = {2: timed(root, "check", options.weeks - 2)}
    weekly = used_bytes(root) - before
    age(root, options.weeks - 3)
    weeks[options.weeks] = timed(root, "check", 0)
    for week, (requests, seconds, cpu, memory) in weeks.items():
        ratio = seconds / (requests * options.latency / CONCURRENCY / options.endpoints)
        print(f"week {week}: {requests:,} requests in {seconds:.1f} s, with {cpu:.1f} s of CPU")
        print(f"  {ratio:.2f} times what the limits allow (at most 1.5), in {memory:.0f} MB (under 500)")
    (_, early, early_cpu, _), (_, late, late_cpu, _) = weeks.values()
    print(f"the last week against week 2 (at most 1.2): {late / early:.2f} in time, {late_cpu / early_cpu:.2f} in CPU")
    at_pin, a_year = (size / options.clauses / 1e6 for size in (pinned, 52 * weekly))
    print(f"disk per clause: {at_pin:.2f} MB at the pin, and {a_year:.1f} MB a year")


def main():
    if sys.argv[1:2] == ["--child"]:
        command, *rest = sys.argv[2:]
        return serve(float(rest[0])) if command == "serve" else job(Path(rest[0]), command, int(rest[1]))
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"clauses": 100, "items": 500, "endpoints": 10, "latency": 0.5, "weeks": 104}.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    parser.add_argument("--keep", type=Path, help="Work in this new folder, and leave it.")
    options = parser.parse_args()
    with ExitStack() as stack:
        root = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        root.mkdir(exist_ok=True)
        ports = []
        for latency in (0, options.latency):
            server = stack.enter_context(child("serve", latency))
            stack.callback(server.kill)
            ports.append(int(server.stdout.readline()))
        write_clauses(root, options)
        return measure(root, options, *ports)


if __name__ == "__main__":
    main()
