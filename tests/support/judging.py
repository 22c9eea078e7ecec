"""A simulated judge, and the protocol keys that name it."""

import json

from tests.support.running import chat

RUBRIC = {"type": "rubric", "endpoint": "j", "model": "m", "rubric": "The number must be doubled."}


def material(request):
    return json.loads(request.json["messages"][-1]["content"])


def verdict(quote, score=1, **more):
    return json.dumps({"scores": {"meets_rubric": {"quote": quote, "reason": "Compared.", "score": score}}} | more)


def fair(request):
    shown = material(request)
    return chat(verdict(shown["answer"], int(shown["answer"] == shown["reference"])))


def judged(desk, model, judge, items=4, *, scorer=(), endpoint=(), **keys):
    """`model` is a server, or a list of replies to replay."""
    if isinstance(model, list):
        desk.replay([{"id": n} | (one if isinstance(one, dict) else {"output": one}) for n, one in enumerate(model)])
    else:
        desk.endpoint(model, **dict(endpoint))
    desk.endpoint(judge, "j", judge=True, retries=0, **dict(endpoint))
    return desk.protocol(items, scorer=RUBRIC | dict(scorer), **keys)
