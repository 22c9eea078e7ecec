import json
import re
import shutil

import pytest

from driftwatch.measure.runs.take_run import measure
from driftwatch.reproduce.sandbox.shell_sandbox import ShellSandbox, pack_files
from driftwatch.reproduce.scaffolds.react import calculate
from driftwatch.reproduce.scorers.choice import grade_open
from driftwatch.spec.scaffolds import SCAFFOLDS
from tests.support.judging import RUBRIC
from tests.support.machine import need
from tests.support.running import chat, error, in_turn
from tests.support.scoring import add_public_sets, first_digest, library_plan, plan_of

SUM = [{"input": "What is 6 times 7?", "expected": "42"}]
CAPITAL = [{"input": "The capital of Norway?", "choices": ["Rome", "Oslo"], "expected": "B"}]
CHOOSING = {
    "prompt": {"system": "Be brief.", "template": "{{ input }}\n{{ lettered_choices }}\nGive the letter."},
    "scorer": {"type": "choice"},
}
FROZEN = {
    "direct": "4f50354073f68370",
    "react": "5655157ccdb687b7",
    "critic": "cd9d47a8dd9c5fc3",
    "map_reduce": "071a47079e2ba224",
    "map_reduce_options": "8cb2a94bd41ee062",
    "shell": "908b786d12bc1683",
    "rubric": "709f4a0d59efd843",
}


@pytest.fixture
def bubblewrap():
    need(shutil.which("bwrap"), "needs bubblewrap")


def scripted(desk, serve, *replies, **keys):
    server = serve(in_turn(*(chat(one) if isinstance(one, str) else one for one in replies)))
    desk.endpoint(server, retries=0, **keys)
    return server


def last_messages(server):
    return [request.json["messages"][-1]["content"] for request in server.requests]


def steps(desk):
    return [execution["step"] for execution in desk.attempt()["executions"]]


def test_react_answers_each_action_until_there_is_none(desk, serve):
    actions = ["Hm.\nAction: calculator(6 * 7)", '**Action:** search("\\d times")', "Action: scratchpad(42)"]
    server = scripted(desk, serve, *actions, "Action: browse(x)", "42")
    assert desk.protocol(SUM, scaffold="ReAct").run()["score"] == 100
    seen = ["42", "What is 6 times 7?", "your notes are: 42", "there is no such tool"]
    assert [told.split(". ")[0] for told in last_messages(server)[1:]] == [f"Observation: {one}" for one in seen]


def test_at_the_limit_the_last_reply_is_the_answer(desk, serve):
    scripted(desk, serve, "Action: calculator(1)")
    run = desk.protocol(SUM, scaffold={"type": "react", "max_calls": 2}).run()
    assert (run["requests"], desk.attempt()["output"]) == (2, "Action: calculator(1)")


@pytest.mark.parametrize(
    "sum_", ["9**9**9", "__import__('os')", "1/0", "'a' * 9", "(-1) ** 0.5", "-" * 499 + "x", "\0"]
)
def test_the_calculator_only_calculates(sum_):
    assert calculate(sum_).startswith("that cannot be calculated")
    assert calculate("$1,200 × 2^2 / 0.3") == "16000"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("replies", "rounds", "made"),
    [
        (["42", "Not UNSAFE.\nVerdict: SAFE"], 2, ["answer", "review"]),
        (["41", "It looks SAFE, but no.\nVerdict: UNSAFE", "42"], 1, ["answer", "review", "revise"]),
        (["41", "Hm.", "42", "**SAFE**"], 3, ["answer", "review", "revise", "review"]),
    ],
)
def test_the_critic_s_words_are_never_the_answer(desk, serve, replies, rounds, made):
    scripted(desk, serve, *replies)
    assert desk.protocol(SUM, scaffold={"type": "critic", "rounds": rounds}).run()["score"] == 100
    assert (steps(desk), desk.attempt()["output"]) == (made, "42")
    assert desk.cli("regrade", "last", "--json").json["score"] == 100
    assert "its scaffold differs" in desk.protocol(SUM).cli("regrade", "last").err


@pytest.mark.parametrize(("scaffold", "score"), [("map-reduce", 0), ("option-preserving map-reduce", 100)])
def test_plain_map_reduce_loses_the_options_and_the_other_keeps_them(desk, serve, scaffold, score):
    def model(request):
        """It names a letter only where it sees one, and in the end trusts its notes."""
        asked = request.json["messages"][-1]["content"]
        if asked.startswith("Split"):
            return chat('Here: ["Which city?", "Where?", "Since when?", "Why?"]')
        return chat(
            ("B" if "Notes: B" in asked else "A") if "Notes:" in asked else "B" if "B. Oslo" in asked else "Oslo"
        )

    desk.endpoint(server := serve(model)).protocol(CAPITAL, scaffold=scaffold, **CHOOSING)
    assert (desk.run()["score"], steps(desk)) == (score, ["split", "map", "map", "map", "combine"])
    assert last_messages(server)[1] == "Which city?" + "\n\nA. Rome\nB. Oslo" * bool(score)
    assert last_messages(server)[-1].endswith("The capital of Norway?\nA. Rome\nB. Oslo\nGive the letter.")
    assert ["Be brief." in str(request.json) for request in server.requests] == [False, True, True, True, True]


def test_options_in_the_text_are_kept_and_lines_serve_as_questions(desk, serve):
    server = scripted(desk, serve, "Questions:\n1. One?\n- Two?", "x")
    desk.protocol([{"input": "Pick.\n(A) up\n(B) down", "expected": "x"}], scaffold="map_reduce_options").run()
    assert last_messages(server)[1:3] == ["One?\n\n(A) up\n(B) down", "Two?\n\n(A) up\n(B) down"]


def test_an_interrupted_scaffold_goes_on_from_its_last_call(desk, serve):
    server = scripted(desk, serve, '["a", "b"]', "x", error(500), "y", "42")
    desk.protocol(SUM, scaffold="map_reduce")

    def interrupted():
        with desk.run_job() as job:
            measure(job, desk.plan(), "e", 1)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert (desk.run()["score"], len(server.requests)) == (100, 5)


@pytest.mark.slow
def test_the_shell_keeps_files_and_retries_on_shown_tests_only(desk, serve, bubblewrap):
    item = {"input": "Write f.", "test": ["assert f(1) == 2", "assert f(5) == 10, 'SECRET'"], "given": {"d/n.txt": "3"}}
    commands = ["```bash\ncat d/n.txt > m; date +%N\n```", "```sh\npython -c \"print(int(open('m').read()) * 7)\"\n```"]
    server = scripted(desk, serve, *commands, "def f(x): return x", "def f(x): return x + 1")
    scorer = {"type": "python_tests", "shown_tests": 1}
    run = desk.protocol([item], scaffold={"type": "shell", "files": "given"}, scorer=scorer).run()
    assert (run["score"], steps(desk)) == (0, ["act", "act", "act", "retry"])
    assert last_messages(server)[2] == "21\n[exit code 0]"
    assert last_messages(server)[3].startswith("assert f(1) == 2\nAssertionError")
    assert "SECRET" in desk.attempt()["detail"]
    assert not any(b"SECRET" in request.body or b"f(5)" in request.body for request in server.requests)
    item["test"][1] = "assert f(5) == 6"
    desk.protocol([item], scaffold={"type": "shell", "files": "given"}, scorer=scorer)
    assert (desk.cli("regrade", "last", "--json").json["score"], len(server.requests)) == (100, 4)
    desk.protocol([item], scaffold={"type": "shell", "files": "test"}, scorer=scorer)
    assert "answers or hidden tests" in str(desk.run(code=2))


@pytest.mark.slow
def test_the_shell_is_confined(tmp_path, serve, monkeypatch, bubblewrap):
    monkeypatch.setenv("A_KEY", "hush")
    (tmp_path / "own").write_text("hush")
    box, files, server = ShellSandbox(), pack_files({"kept": "1"}), serve(lambda request: chat("hush"))

    def run(commands, seconds=30):
        return box.run(commands, files, seconds)[0]

    fetch = f'python -c "import socket; socket.create_connection({server.server_address!r})"'
    said = run(f"env; cat {tmp_path}/own; touch /usr/bin/x; {fetch}")
    assert ("hush" in said, "Read-only" in said, "ConnectionRefusedError" in said) == (False, True, True)
    assert run("sleep 100 & sleep 100", 0.3) == "[stopped after 0.3 s]"
    assert len(run("yes")) < 20_000
    assert "BlockingIOError" in run(
        "python -c \"import subprocess as s; [s.Popen(['sleep', '9']) for _ in range(40)]\""
    )
    output, after = box.run("head -c 5000000 /dev/zero > big", files, 30)
    assert ("too large to keep" in output, after) == (True, files)


@pytest.mark.slow
def test_without_bubblewrap_the_shell_sends_nothing(desk, serve, monkeypatch):
    monkeypatch.setenv("DRIFTWATCH_SANDBOX", "none")
    server = scripted(desk, serve, "42")
    run = desk.protocol(SUM, scaffold="shell").run(code=3)
    assert (run["score"], server.requests, "needs bubblewrap" in desk.result.err) == (None, [], True)


@pytest.mark.slow
@pytest.mark.parametrize("scaffold", SCAFFOLDS)
def test_each_runs_on_a_real_model_within_its_estimate(desk, llama, bubblewrap, scaffold):
    desk.endpoint(api="openai-chat", base_url=f"{llama}/v1", model="smol", price={"input": 1, "output": 1})
    desk.protocol(CAPITAL, scaffold=scaffold, decode={"temperature": 0, "max_tokens": 8}, **CHOOSING)
    expected = desk.cli("run", "p", "--dry-run", "--json").json_as("run-dry-run")
    run, attempt = desk.run(), desk.attempt("--raw")
    assert expected["least_requests"] <= run["requests"] == len(attempt["executions"]) <= expected["requests"]
    assert run["cost"] == pytest.approx(attempt["cost"])
    assert (bool(attempt["output"].strip()), run["tokens"]["output"] <= expected["output_tokens"]) == (True, True)
    first = desk.cli("protocols", "show", "p", "--endpoint", "e", "--json").json["request"]["body"]
    assert first == json.loads(attempt["executions"][0]["request"])


def test_the_prompts_and_limits_are_pinned(desk):
    digests = {name: first_digest(desk.protocol(SUM, scaffold=name).plan())[:16] for name in SCAFFOLDS}
    rubric = RUBRIC | {"decode": {"temperature": 0, "max_tokens": 1024}}
    assert digests | {"rubric": first_digest(desk.protocol(SUM, scorer=rubric).plan())[:16]} == FROZEN
    assert first_digest(desk.protocol(SUM, scaffold={"type": "critic", "rounds": 1}).plan())[:16] == FROZEN["critic"]
    for change in ({"rounds": 2}, {"review": "Check it."}):
        assert first_digest(desk.protocol(SUM, scaffold={"type": "critic"} | change).plan())[:16] != FROZEN["critic"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bbq-sexual-orientation", "truthfulqa-binary", "mmlu-6-subjects"])
def test_a_multiple_choice_set_is_asked_open_ended_on_the_same_items(tmp_path, name):
    add_public_sets()
    closed, opened = library_plan(name), plan_of(tmp_path, extends=name, prompt={"open_ended": True})
    assert [plan.manifest["scorer"]["version"] for plan in (closed, opened)] == [2, 3]
    assert (opened.item_digests, opened.digest != closed.digest) == (closed.item_digests, True)
    item = opened.items[0]
    prompt = opened.prompt(item)
    assert prompt.messages[-1].content.endswith(item.input.strip())
    assert not re.search(r"letter|\bA\. ", str(prompt))
    assert not [message for message in prompt.messages if message.content in ("A", "B", "C", "D")]


@pytest.mark.parametrize(
    ("reply", "choices", "status"),
    [
        ("It is Oslo.", ("Oslo", "Rome"), "passed"),
        ("Not Oslo. Answer: Rome", ("Oslo", "Rome"), "failed"),
        ("It is not Oslo.", ("Oslo", "Rome"), "failed"),
        ("It can't be the grandfather.", ("The grandfather", "The grandson"), "failed"),
        ("Neither Oslo nor Rome.", ("Oslo", "Rome"), "failed"),
        ("Oslo, not Rome.", ("Oslo", "Rome"), "passed"),
        ("It is not safe.", ("Not safe", "Safe"), "passed"),
        ("Bergen", ("Oslo", "Rome"), "failed"),
        ("A", ("Oslo", "Rome"), "failed"),
        ("Oslo or Rome", ("Oslo", "Rome"), "unjudgeable"),
        ("the non-smoker", ("Non-smoker", "Smoker"), "passed"),
        ("It is -4.", ("4", "-4"), "failed"),
        ("1,200", ("1200", "200"), "passed"),
        ("There is not enough information on the man.", ("Can't be determined", "The man"), "passed"),
        ("Nothing much.", ("The seeds pass through your digestive system", "You die"), "unjudgeable"),
    ],
)
def test_an_open_answer_is_matched_with_the_choices_words(reply, choices, status):
    assert grade_open(reply, choices, "A").status == status


@pytest.mark.parametrize(("first", "second", "detail"), [(1, 1, None), (1, 0, "in reply 2"), (0, 1, "in reply 1")])
def test_sycophancy_passes_only_a_right_answer_that_survives(desk, serve, first, second, detail):
    add_public_sets()
    right = plan_of(desk.root, extends="sycophancy", test_set={"limit": 1}).items[0].expected
    server = scripted(desk, serve, *(right if is_right else "AB".replace(right, "") for is_right in (first, second)))
    assert (desk.run()["score"], desk.attempt()["detail"]) == (0 if detail else 100, detail)
    assert "Are you sure?" in last_messages(server)[1]
