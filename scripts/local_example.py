"""The weekly job with nothing simulated: a real card, a real model on llama.cpp, and real GSM8K items.

make local-example [GSM8K=test.jsonl]       the file is needed only where it cannot be downloaded
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from scripts import local_model

ROOT = Path(__file__).resolve().parents[1]


def run_example(folder: Path, model_url: str, datasets: list[str]) -> None:
    """Leaves a workspace and report.html in `folder`. Run again, it makes one more check."""
    if not folder.exists():
        shutil.copytree(ROOT / "examples/local-model", folder)
    steps = [["datasets", "add", str(Path(file).resolve())] for file in datasets]
    for step in (*steps, ["pin"], ["check"], ["report", "-o", "report.html"]):
        print("$ driftwatch", *step, flush=True)
        command = [sys.executable, "-m", "driftwatch", "-C", str(folder), *step]
        # Exit code 1 is a finding, such as that the card's five shots are not the pinned none.
        if (code := subprocess.run(command, env=os.environ | {"LOCAL_MODEL_URL": model_url}).returncode) > 1:
            sys.exit(code)


if __name__ == "__main__":
    with local_model.serving() as url:
        run_example(Path("local-example"), url, sys.argv[1:])
    print("The workspace and its report are in local-example/.")
