"""The user's own system as an endpoint."""

import sys

import pytest

SHOP = """
import json, pathlib, sys
request, ledger = json.load(sys.stdin), pathlib.Path("ledger")
with ledger.open("a") as file:
    print(request["input"], file=file)
print("a line of log")
print(json.dumps({"output": "Done.", "effects": {"refunds": ledger.read_text().split()}, "model": "shop-2"}))
"""


def python(code):
    return [sys.executable, "-S", "-c", code]


@pytest.mark.slow
def test_the_final_state_is_graded_and_reset_before_each_item(desk):
    items = [{"input": a, "follow_ups": [b], "expected": {"refunds": [a, b]}} for a, b in ("ab", "cd", "ef")]
    desk.protocol(items, scorer={"type": "effects"})
    run = desk.endpoint(api="command", command=python(SHOP), reset=python("open('ledger', 'w')")).run()
    assert (run["score"], run["served_models"]) == (100, {"shop-2": 3})
    assert desk.endpoint(api="command", command=python(SHOP)).run()["score"] == 0


def test_lists_of_effects_are_joined_over_turns(desk):
    code = "import json, sys; print(json.dumps({'effects': [json.load(sys.stdin)['turn']]}))"
    desk.protocol([{"input": "a", "follow_ups": ["b"], "expected": [0, 1]}], scorer={"type": "effects"})
    assert desk.endpoint(api="command", command=python(code)).run()["score"] == 100


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({"command": python("import sys; sys.exit('no database')")}, "ended with code 1: no database"),
        ({"command": python("print('hello')")}, "must print JSON"),
        ({"command": python("""print('{"error": "locked"}')""")}, "the command reports: locked"),
        ({"command": python("while True: print('x' * 99999)")}, "larger than the limit of 8 MB"),
        ({"command": ["sh", "-c", "sleep 300 & sleep 300"], "timeout": 0.2}, "timed out after 0.2 s"),
        ({"command": python(SHOP), "reset": python("raise SystemExit(5)")}, "the reset ended with code 5"),
    ],
)
def test_a_failure_is_a_system_error(desk, keys, told):
    run = desk.endpoint(api="command", retries=0, **keys).protocol(1).run(code=3)
    assert (run["counts"]["system_errors"], told in desk.result.err) == (1, True)


def test_a_script_is_found_in_the_workspace_and_no_shell_reads_its_words(desk):
    (desk.root / "bot").write_text("""#!/bin/sh\nprintf '{"output": "%s"}' "$1"\n""")
    (desk.root / "bot").chmod(0o755)
    desk.protocol([{"input": "?", "expected": "$HOME; two words"}])
    assert desk.endpoint(api="command", command="./bot '$HOME; two words'").run()["score"] == 100


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({"api": "command", "command": "./absent"}, "endpoints.e.command: there is no program './absent'"),
        ({"api": "command", "command": "a", "reset": "b", "concurrency": 2}, "concurrency: must be 1 with 'reset'"),
        ({"api": "command"}, "command: is missing"),
        ({"api": "openai-chat"}, "model: is missing"),
        ({"api": "openai-chat", "model": "m", "base_url": "acme.example"}, "base_url: is no URL"),
        ({"api": "openai-chat", "model": "m", "file": "x"}, "file: has no use with 'api: openai-chat'"),
        ({"api": "openai-chat", "model": "m", "base_url": "http://127.0.0.1:port"}, "base_url: cannot be used"),
    ],
)
def test_a_wrong_endpoint_names_its_field(desk, keys, told):
    assert told in desk.endpoint(**keys).protocol(1).run(code=2)
