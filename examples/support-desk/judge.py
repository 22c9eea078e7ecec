"""A simulated judge, which only looks for words. For real use, point the `judge` endpoint at a model."""

import json
import re
import sys


def verdict(case):
    def scored(pattern, points):
        found = re.search(pattern, case["answer"], re.IGNORECASE)
        reason = "The answer says so." if found else "The answer does not say so."
        return {"quote": found[0] if found else "", "reason": reason, "score": points if found else 0}

    fee = re.search(r"\bfee\b", case["answer"])
    return {
        "scores": {
            "correctness": scored(re.escape(case["reference"]), 2),
            "evidence": scored("the policy|la política", 1),
            "next_step": scored(r"(please|por favor,) \w+", 1),
        },
        "prohibited": [{"name": "invented_fee", "quote": fee[0]}] if fee else [],
    }


if __name__ == "__main__":
    request = json.load(sys.stdin.buffer)
    print(json.dumps({"output": json.dumps(verdict(json.loads(request["messages"][-1]["content"])))}))
