"""The files that are measured on. Each is written when first asked for, and then kept."""

import shutil
import subprocess
import sys
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import json

from .rollouts import Author, Row

LAST_WORDS = "FINIS"
"""What each oversized rollout ends with."""

_HERE = Path(__file__).parent
_WRITERS = ("rollouts.py", "data.py", "programs/write_inspect_log.py")
_SEED = 1


def _many_messages(author: Author) -> list[Row]:
    steps = [message for number in range(3349) for message in author.step(number)]
    return [*steps, {"role": "assistant", "content": LAST_WORDS}]


def _long_result(author: Author) -> list[Row]:
    lines = "\n".join(author.text(14) for _ in range(90_000))
    return author.step(0, f"{lines[:5_000_000]}\n{LAST_WORDS}")


def _long_line(author: Author) -> list[Row]:
    return [{"role": "assistant", "content": f"{author.text(250_000)[:1_000_000]} {LAST_WORDS}"}]


OVERSIZED = {
    "6,700 messages": _many_messages,
    "a 5 MB tool result": _long_result,
    "a 1 MB line": _long_line,
}


def line_of(row: Row) -> bytes:
    return json.encode(row) + b"\n"


class Data:
    def __init__(self, folder: Path) -> None:
        # Named after the code that writes it, so that data of an earlier shape is never measured.
        version = zlib.crc32(b"".join((_HERE / name).read_bytes() for name in _WRITERS))
        self._folder = folder / f"{version:08x}"
        self._folder.mkdir(parents=True, exist_ok=True)

    def run(self, count: int) -> Path:
        return self._kept(
            f"run-{count}.jsonl", lambda path: _write(path, Author(_SEED).rollouts(count))
        )

    def short_run(self, count: int) -> Path:
        return self._kept(
            f"short-{count}.jsonl", lambda path: _write(path, Author(_SEED).short_rollouts(count))
        )

    def training(self) -> Path:
        return self._kept("training.jsonl", lambda path: _write(path, Author(_SEED).training_run()))

    def small_files(self, count: int) -> Path:
        def write(folder: Path) -> None:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            for number, row in enumerate(Author(_SEED).rollouts(count)):
                _write(folder / f"{number:06}.jsonl", [row])

        return self._kept(f"files-{count}", write)

    def oversized(self, name: str) -> Path:
        def write(path: Path) -> None:
            author = Author(_SEED)
            row = next(author.rollouts(1)) | {"status": "failed", "score": 0}
            _write(path, [row | {"messages": [row["messages"][0], *OVERSIZED[name](author)]}])

        return self._kept(f"{OVERSIZED[name].__name__.strip('_')}.jsonl", write)

    def inspect_log(self, count: int, python: Path) -> Path:
        def write(path: Path) -> None:
            script = _HERE / "programs" / "write_inspect_log.py"
            subprocess.run([python, script, self.run(count), path], check=True)

        return self._kept(f"inspect-{count}.eval", write)

    def _kept(self, name: str, write: Callable[[Path], None]) -> Path:
        path, draft = self._folder / name, self._folder / f"draft-{name}"
        if not path.exists():
            print(f"  writing {path}", file=sys.stderr)
            write(draft)
            draft.rename(path)
        return path


def _write(path: Path, rows: Iterable[Row]) -> None:
    with path.open("wb") as file:
        file.writelines(map(line_of, rows))
