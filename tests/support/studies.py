"""A workspace whose endpoints answer by a function of the request."""

import json

from tests.support.cli import driftwatch
from tests.support.web import Response

_PRICE = {"price": {"input": 1, "output": 1}}


class Lab:
    def __init__(self, root, serve):
        self.root, self.server = root, serve(self._respond)
        self.answer = lambda body: ""
        """Gives the reply's text, or None for an error."""
        self.endpoints = {"one": self.endpoint("one")}

    def endpoint(self, model, **keys):
        return {
            "api": "openai-chat",
            "base_url": f"{self.server.url}/v1",
            "model": model,
            "retries": 0,
            **_PRICE,
            **keys,
        }

    def _respond(self, request):
        if (text := self.answer(request.json)) is None:
            return Response("no", 500)
        return Response({"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}]})

    @property
    def asked(self):
        return [request.json for request in self.server.requests]

    def write(self, name, content):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=1))

    def protocol(self, name, items, test_set=(), **keys):
        self.write(f"{name}.json", items)
        self.write(
            f"protocols/{name}.yaml", {"id": name, "test_set": {"source": f"{name}.json", **dict(test_set)}, **keys}
        )

    def __call__(self, *arguments):
        self.write("driftwatch.yaml", {"endpoints": self.endpoints, "max_cost": {"run": 100}})
        self.server.requests.clear()
        return driftwatch(self.root, *arguments)
