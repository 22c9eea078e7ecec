"""Keeps any number of large values in bounded memory, by moving them to a temporary file."""

import io
import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeVar

from driftwatch.base.files import MB, writing

T = TypeVar("T")
Kept = Callable[[], T]
"""A function that returns the kept value, or a copy of it."""

_IN_MEMORY = 16 * MB


class Spill:
    """Values of up to `small` bytes, and the first 16 MB of the others, stay in memory. The file has no name."""

    def __init__(self, small: int = 512) -> None:
        self._small = small
        self._lock = threading.Lock()
        self._room = _IN_MEMORY
        self._file: IO[bytes] | None = None

    def keep(self, value: T, size: int) -> Kept[T]:
        """Keep a value that takes about `size` bytes, and return the function that gives it back."""
        with self._lock:
            if size > self._small:
                self._room -= size
                if self._room < 0:
                    return self._write(pickle.dumps(value))
        return lambda: value

    def _write(self, data: bytes) -> Kept[Any]:
        with writing(Path(tempfile.gettempdir()), "Make room there, or set TMPDIR to another folder."):
            if self._file is None:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            start, rest = self._file.seek(0, 2), memoryview(data)
            while rest:
                rest = rest[self._file.write(rest) :]
        return partial(self._read, self._file, start, len(data))

    def _read(self, file: IO[bytes], start: int, size: int) -> Any:
        with self._lock:
            file.seek(start)
            data = file.read(size)
        return pickle.loads(data)


class SpilledFiles(MutableMapping[str, bytes]):
    """A mapping of file names to bytes that keeps large contents on disk."""

    def __init__(self) -> None:
        self._spill = Spill()
        self._chunks: dict[str, list[Kept[bytes]]] = {}

    def write(self, name: str, chunks: Iterable[bytes]) -> None:
        self._chunks[name] = [self._spill.keep(chunk, len(chunk)) for chunk in chunks]

    def __setitem__(self, name: str, body: bytes) -> None:
        self.write(name, [body])

    def __getitem__(self, name: str) -> bytes:
        body = io.BytesIO()  # `join` would hold all the chunks beside the whole.
        body.writelines(chunk() for chunk in self._chunks[name])
        return body.getvalue()

    def __delitem__(self, name: str) -> None:
        del self._chunks[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._chunks)

    def __len__(self) -> int:
        return len(self._chunks)
