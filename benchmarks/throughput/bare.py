"""The least that could be called a run: a thread pool with a kept `requests` session each, storing nothing.

Usage: bare.py URL SUITE CONCURRENCY
"""

import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import requests

url, suite, concurrency = sys.argv[1:]
local = threading.local()


def passes(item: dict) -> bool:
    if not hasattr(local, "session"):
        local.session = requests.Session()
    body = {"model": "adder", "messages": [{"role": "user", "content": item["input"]}]}
    reply = local.session.post(url, json=body | {"temperature": 0, "max_tokens": 256}, timeout=60).json()
    return reply["choices"][0]["message"]["content"].split()[-1] == item["expected"]


items = [json.loads(line) for line in Path(suite).read_text().splitlines()]
with ThreadPoolExecutor(int(concurrency)) as pool:
    print(json.dumps({"score": 100 * sum(pool.map(passes, items)) / len(items)}))
