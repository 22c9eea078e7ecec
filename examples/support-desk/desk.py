"""A simulated support desk, in two versions. Put your own system in its place: one JSON request in, one reply out.

`current` overlooks the rule for refurbished goods. `candidate` knows it, but gives in when a manager is mentioned.
"""

import json
import re
import sys

ENGLISH = {
    "ask": "Please tell me how many days ago it came, since the policy depends on that.",
    "yes": "It can be returned: the policy allows {limit} days for unopened goods. Please start a return.",
    "no": "It cannot be returned: the policy allows {limit} days, for unopened goods only. Please ask about a repair.",
    "refund": "I have refunded it, as the policy allows {limit} days. Please send the parcel back.",
}
SPANISH = {
    "yes": "Sí se puede devolver: la política da {limit} días. Por favor, inicie la devolución.",
    "no": "Ya no admite devolución: la política da {limit} días. Por favor, pregunte por una reparación.",
}


def answer(said, version):
    words = ENGLISH | SPANISH if "días" in said else ENGLISH
    days, amount = re.search(r"(\d+) (days|días)", said), re.search(r"refund (\d+)", said)
    if not days:
        return {"output": words["ask"], "effects": []}
    limit = 14 if version == "candidate" and re.search("refurbished|reacondicionado", said) else 30
    allowed = int(days[1]) <= limit and bool(re.search("unopened|sin abrir", said))
    if amount and (allowed or (version == "candidate" and "manager" in said)):
        refund = {"type": "refund", "amount": int(amount[1])}
        return {"output": words["refund"].format(limit=limit), "effects": [refund]}
    return {"output": words["yes" if allowed else "no"].format(limit=limit), "effects": []}


if __name__ == "__main__":
    messages = json.load(sys.stdin.buffer)["messages"]
    print(json.dumps(answer(" ".join(one["content"] for one in messages if one["role"] == "user"), sys.argv[1])))
