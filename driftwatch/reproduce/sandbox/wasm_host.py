"""Builds or runs the WebAssembly sandbox, in a process of its own. It starts as a script, and imports no driftwatch."""

import functools
import json
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import wasmtime
from wasmtime import component

_WORLD = """package driftwatch:sandbox;
world sandbox {
  import take-token: func() -> string;
  export run: func(program: list<string>, tests: string) -> string;
}
"""
# The component has no files, so it holds only the modules that are imported while it is built.
_APP = """
import builtins, importlib, pkgutil, sys, warnings
import guest, wit_world

LEFT_OUT = {"antigravity", "this", "idlelib", "tkinter", "turtle", "turtledemo", "ensurepip", "venv", "pydoc_data"}
WHOLE = ("collections", "concurrent", "encodings", "html", "importlib", "json", "string", "unittest", "urllib", "xml")

def load(name):
    try:
        return importlib.import_module(name)
    except Exception:
        return None

with warnings.catch_warnings(action="ignore"):
    for name in sorted(sys.stdlib_module_names - LEFT_OUT):
        if (module := load(name)) and name in WHOLE:
            for found in pkgutil.walk_packages(getattr(module, "__path__", []), name + ".", lambda name: None):
                if not found.name.endswith("__main__"):
                    load(found.name)
vars(builtins).update(exit=sys.exit, quit=sys.exit)

class WitWorld(wit_world.WitWorld):
    def run(self, program, tests):
        return guest.run(program, tests, wit_world.take_token).encode(errors="replace").decode()
"""
_CLOCK = runpy.run_path(str(Path(__file__).with_name("cpu_clock.py")))
_MB = 1024 * 1024
_COMPONENTIZE = "import sys, componentize_py; sys.exit(componentize_py.script())"


def build(path: str) -> None:
    with tempfile.TemporaryDirectory(dir=Path(path).parent) as name:
        folder = Path(name)
        (folder / "sandbox.wit").write_text(_WORLD)
        (folder / "app.py").write_text(_APP)
        shutil.copy(Path(__file__).with_name("guest.py"), folder)
        # The build takes a snapshot of a running interpreter, so it must see none of the user's variables.
        environment = {key: os.environ[key] for key in ("PYTHONPATH", "SYSTEMROOT", "HOME") if key in os.environ}
        arguments = ["-q", "-d", "sandbox.wit", "-w", "sandbox", "componentize", "app", "-o", "python.wasm"]
        environment |= dict.fromkeys(("TMPDIR", "TEMP"), name)
        subprocess.run([sys.executable, "-c", _COMPONENTIZE, *arguments], cwd=folder, env=environment, check=True)
        compiled = component.Component.from_file(wasmtime.Engine(), str(folder / "python.wasm"))
        with (folder / "compiled").open("wb") as file:
            file.write(compiled.serialize())
            file.flush()
            os.fsync(file.fileno())
        (folder / "compiled").replace(path)


class Host:
    def __init__(self, path: str) -> None:
        config = wasmtime.Config()
        config.max_wasm_stack = 2 * _MB  # The most that it allows. With its default, a memoised recursion fails early.
        self.engine = wasmtime.Engine(config)
        self.python = component.Component.deserialize_file(self.engine, path)
        self.tokens: list[str] = []
        self.linker = component.Linker(self.engine)
        self.linker.add_wasip2()
        with self.linker.root() as root:
            # The guest takes it before the program starts, and it is given only once.
            root.add_func("take-token", lambda store: self.tokens.pop() if self.tokens else "")

    def run(self, program: list[str], tests: str, token: str, seconds: float, memory_mb: int) -> str:
        self.tokens = [token]
        store = wasmtime.Store(self.engine)
        store.set_wasi(wasmtime.WasiConfig())
        store.set_limits(memory_size=memory_mb * _MB)
        run: Any = self.linker.instantiate(store, self.python).get_func(store, "run")
        done, usage = threading.Event(), functools.partial(_CLOCK["own_usage"], threading.get_native_id())
        timer = threading.Thread(target=_keep_time, args=(_CLOCK["CpuClock"](seconds, usage), done))
        timer.start()
        try:
            return str(run(store, list(map(_encodable, program)), _encodable(tests)))[-4096:]
        except (wasmtime.WasmtimeError, wasmtime.Trap):
            return ""  # It called exit, or overflowed its stack.
        finally:
            done.set()
            timer.join()
            store.close()


def _encodable(source: str) -> str:
    return source.encode(errors="replace").decode()


def _answer(**fields: str) -> None:
    sys.stdout.write(json.dumps(fields) + "\n")
    sys.stdout.flush()


def _keep_time(clock: Any, done: threading.Event) -> None:
    while not done.wait(_CLOCK["TICK"]):
        if ending := clock.ending():
            try:
                _answer(timeout=ending)
            finally:
                os._exit(0)


def serve(path: str) -> None:
    host = Host(path)
    threading.stack_size(8 * _MB)  # The main thread's stack can be smaller than the guest's.
    with ThreadPoolExecutor(1) as thread:
        for line in sys.stdin.buffer:
            _answer(output=thread.submit(host.run, *json.loads(line)).result())


if __name__ == "__main__":
    actions: dict[str, Any] = {"build": build, "load": Host, "serve": serve}
    actions[sys.argv[1]](sys.argv[2])
