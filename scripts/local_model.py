"""A real small model behind a real server: SmolLM2-135M-Instruct on llama.cpp.

    python -m scripts.local_model       fetch and convert both, once, into .cache/local-model

llama.cpp is the `llama-server` on PATH, or else conda-forge's, installed with micromamba.
"""

import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import requests

from scripts.to_gguf import convert

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FOLDER = Path(__file__).resolve().parents[1] / ".cache/local-model"
WEIGHTS = FOLDER / "smol.gguf"


def server_program() -> str | None:
    return shutil.which("llama-server", path=FOLDER / "llama/bin") or shutil.which("llama-server")


def is_installed() -> bool:
    return WEIGHTS.exists() and server_program() is not None


def install() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    if not server_program():
        if not shutil.which("micromamba"):
            sys.exit("Put llama.cpp's llama-server on PATH, or install micromamba so that it can be fetched.")
        command = ["micromamba", "create", "-yq", "-p", FOLDER / "llama", "-c", "conda-forge", "llama.cpp=9222=cpu*"]
        subprocess.run(command, check=True)
    if not WEIGHTS.exists():
        with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
            for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
                response = requests.get(f"https://huggingface.co/{MODEL}/resolve/main/{name}", timeout=300)
                response.raise_for_status()
                Path(scratch, name).write_bytes(response.content)
            convert(Path(scratch), Path(scratch, WEIGHTS.name))
            Path(scratch, WEIGHTS.name).replace(WEIGHTS)


@contextmanager
def serving() -> Iterator[str]:
    """Serve the model as `smol` on loopback, and yield the URL. One slot keeps greedy replies repeatable."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--alias smol --host 127.0.0.1 --port {port} --threads 1 --parallel 1 --ctx-size 2048 --cache-ram 0"
    command = [str(server_program()), "--model", str(WEIGHTS), *options.split()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            _wait_until_ready(server, f"http://127.0.0.1:{port}/health")
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def _wait_until_ready(server: subprocess.Popen[bytes], url: str) -> None:
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            if requests.get(url, timeout=5).ok:
                return
        except requests.RequestException:
            pass
        time.sleep(0.2)
    raise RuntimeError(f"llama-server did not start: {server.args}")


if __name__ == "__main__":
    install()
