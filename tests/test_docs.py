"""The docs are true: walk-throughs run, other commands parse, links resolve, and the reference is current."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import click
import pytest

from driftwatch.cli.root import root
from scripts import reference
from tests.support.machine import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WRITTEN = [page for page in PAGES if page != reference.PAGE]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", text_of(page)))
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text_of(PAGES[0])] == []


def test_the_measurements_name_scripts_and_tests_that_exist():
    text = text_of(ROOT / "docs/measurements.md")
    paths = re.findall(r"\b(?:tests|benchmarks)/[\w/.]+", text)
    paths += [f"benchmarks/{name}.py" for name in re.findall(r"-m benchmarks\.(\w+)", text)]
    assert [path for path in paths if not (ROOT / path).exists()] == []


@pytest.mark.slow
def test_the_reference_is_current():
    assert text_of(reference.PAGE) == reference.reference(), "run `make generated`"


def commands_in(page):
    text = text_of(page).replace("\\\n", " ")
    lines = [line for kind, block in BLOCK.findall(text) if kind == "sh" for line in block.splitlines()]
    for line in (*lines, *re.findall(r"`(driftwatch [^`\n]+)`", text)):
        for command in re.findall(r"(?:^\s*|&& |\| )driftwatch (.*?)(?= &&| \\?\|| 2?>|$)", line):
            yield shlex.split(command, comments=True)


def unknown_words(words):
    """Commands and options that do not exist. Values are left alone, since the docs use placeholders."""
    command, context, unknown = root, click.Context(root), []
    words = iter(words)
    for word in words:
        if word.startswith("-") and word != "-":
            options = {name: one for one in command.get_params(context) for name in (*one.opts, *one.secondary_opts)}
            if (option := options.get(word.partition("=")[0])) is None:
                unknown += [word] if word != "-h" else []
            elif not option.is_flag and "=" not in word:
                next(words, None)
        elif isinstance(command, click.Group) and not word.isupper():
            if word not in command.list_commands(context):
                return [word]
            command = command.get_command(context, word)
    return unknown


@pytest.mark.parametrize("page", WRITTEN, ids=lambda page: page.name)
def test_commands_and_their_options_exist(page):
    assert [(words, unknown) for words in commands_in(page) if (unknown := unknown_words(words))] == []


def test_a_wrong_command_in_the_docs_would_be_noticed():
    assert (unknown_words(["chekc"]), unknown_words(["-C", "x", "store", "prune", "--nope"])) == (["chekc"], ["--nope"])


def walk_through(text, folder):
    """Run each `sh` block a line at a time, and hold the `text` block after it to what was printed.

    A line may end in `# exit N`. Another block that starts with `# NAME` is a file to write.
    """
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed, ran, background = "", 0, []
    try:
        for kind, block in BLOCK.findall(text):
            if kind == "text":
                assert [part for part in block.split("…") if " ".join(part.split()) not in printed] == [], printed
            elif named := kind != "sh" and re.match(r"# (\S+)\n", block):
                (folder / named[1]).parent.mkdir(exist_ok=True)
                (folder / named[1]).write_text(block, encoding="utf-8")
            elif kind == "sh":
                printed = ""
                for line in block.splitlines():
                    if line.endswith(" &"):
                        background.append(subprocess.Popen(shlex.split(line[:-2]), cwd=folder, env=environment))
                        continue
                    done = subprocess.run(line, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
                    expected = re.search(r"# exit (\d)", line)
                    assert done.returncode == (int(expected[1]) if expected else 0), f"{line}\n{done.stderr}"
                    printed, ran = " ".join(f"{printed} {done.stdout} {done.stderr}".split()), ran + 1
    finally:
        for process in background:
            process.terminate()
            process.wait()
    return ran


@pytest.mark.slow
def test_the_tutorial_runs_as_written(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    assert walk_through(text_of(ROOT / "docs/tutorial.md").replace("8025", port), tmp_path) > 10


@pytest.mark.slow
def test_the_support_desk_runs_as_written(tmp_path):
    folder = shutil.copytree(ROOT / "examples/support-desk", tmp_path / "desk")
    assert walk_through(text_of(ROOT / "docs/clauses.md").partition("### The support desk")[2], folder) == 3
