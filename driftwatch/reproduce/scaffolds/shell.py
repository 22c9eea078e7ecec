"""The `shell` scaffold: a loop in which the model sees its commands' output and the visible tests, not hidden ones."""

import re
from pathlib import PurePosixPath

from driftwatch.base.text import one_line
from driftwatch.reproduce.items import Item
from driftwatch.reproduce.messages import Prompt, Reply
from driftwatch.reproduce.sandbox.shell_sandbox import MAX_FILES_BYTES, ShellSandbox, pack_files
from driftwatch.reproduce.scaffolds import AskModel, LoopScaffold, next_turn, shorten_observation
from driftwatch.reproduce.scorers import Scorer
from driftwatch.reproduce.suites.cells import column_key
from driftwatch.spec import scaffolds

_COMMANDS = re.compile(r"^[ \t]{0,8}```(?:bash|sh|shell)[ \t\r]{0,8}\n", re.IGNORECASE | re.MULTILINE)
_FENCE_END = re.compile(r"^[ \t]{0,8}```[ \t\r]{0,8}$", re.MULTILINE)


class ShellScaffold(LoopScaffold[scaffolds.Shell]):
    repeatable = False
    _sandbox: ShellSandbox
    _scorer: Scorer

    def check(self, item: Item) -> None:
        files = self._files(item)
        if not isinstance(files, dict) or not all(isinstance(text, str) for text in files.values()):
            raise ValueError('its files are not a JSON object of texts. Write them as {"data.csv": "a,b"}.')
        for name in files:
            path = PurePosixPath(name)
            if not path.name or path.is_absolute() or ".." in path.parts or one_line(name) != name:
                raise ValueError(f"'{one_line(name, 60)}' cannot name a file. Use a path within the folder.")
        if sum(map(len, files.values())) > MAX_FILES_BYTES // 4:
            raise ValueError(f"its files are past the limit of {MAX_FILES_BYTES // 4:,} characters. Shorten them.")

    def start(self, scorer: Scorer) -> None:
        self._sandbox, self._scorer = ShellSandbox(), scorer

    def solve(self, item: Item, prompt: Prompt, ask: AskModel) -> Reply:
        prompt, files = self.first_request(prompt), pack_files(self._files(item))
        reply = ask(prompt, "act")
        for _ in range(self.settings.max_calls - 1):
            if (commands := _commands(reply.text)) is not None:
                output, files = self._sandbox.run(commands, files, self.settings.timeout)
                feedback, step = shorten_observation(output), "act"
            elif error := self._scorer.visible_error(item, reply):
                feedback, step = f"{shorten_observation(error)}\n\n{self.settings.retry}", "retry"
            else:
                break
            prompt = next_turn(prompt, reply, feedback)
            reply = ask(prompt, step)
        return reply

    def _files(self, item: Item) -> dict[str, str]:
        files: dict[str, str] = (item.context or {}).get(column_key(self.settings.files or ""), {})
        return files


def _commands(text: str) -> str | None:
    """Return the first block of shell commands. A block that was cut short is not run."""
    opening = _COMMANDS.search(text)
    closing = opening and _FENCE_END.search(text, opening.end())
    return text[opening.end() : closing.start()].replace("\r\n", "\n") if opening and closing else None


SCAFFOLD = ShellScaffold
