import gzip
import sys

import pytest

from rollscope.db import limits
from rollscope.db.store.store import Store
from support import PROJECT, attempt, finished, invoke, program, write_lines


def test_a_value_nested_too_deeply_costs_only_its_record(tmp_path):
    path = write_lines(tmp_path / "deep.jsonl", [attempt(1)])
    with path.open("a") as stream:
        for depth in (limits.NESTING + 1, 100_000):
            stream.write(f'{{"task": 2, "expected": {"[" * depth}{"]" * depth}}}\n')
    printed = invoke("ls", path, "--json")
    assert len(printed.json) == 1
    assert "deep.jsonl:2: skipped: a value is nested more than 200" in printed.err
    assert "deep.jsonl:3: skipped: JSON nested too deeply" in printed.err


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_oversized_files_are_refused_under_a_memory_cap(tmp_path):
    write_lines(tmp_path / "good.jsonl", [attempt(1)])
    (tmp_path / "bomb.jsonl.gz").write_bytes(gzip.compress(b"x" * (4 * limits.MIB)) * 32)
    for name, start, size in (
        ("line.jsonl", b'{"task": 1}\n', limits.RECORD_BYTES + 99),
        ("document.json", b"[{", limits.DOCUMENT_BYTES + 1),
    ):
        with (tmp_path / name).open("wb") as stream:
            stream.write(start)
            stream.truncate(size)
    cap = "import resource; resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))"
    printed = finished(program("ls", tmp_path, "--json", "--workers=1", first=cap))
    assert len(printed.json) == 2
    for said in ("expands to over 500 times", "longer than 256 MiB", "value of over 2048 MiB"):
        assert said in printed.err


def test_the_manual_states_the_limits():
    manual = (PROJECT / "docs" / "limits.md").read_text()
    sizes = (limits.RECORD_BYTES, limits.DOCUMENT_BYTES, limits.EXPANSION_GRACE_BYTES)
    stated = [f"{size // limits.MIB} MiB" for size in sizes]
    stated += [f"{limits.NESTING} levels", f"{limits.EXPANSION_RATIO} times"]
    assert [words for words in stated if words not in manual] == []


def test_the_memory_limit_is_lifted_only_while_rows_are_streamed():
    def limit():
        return store.rows("SELECT current_setting('memory_limit')")

    with Store() as store:
        usual, rows = limit(), store.stream("FROM range(1000)")
        next(rows)
        assert limit() != usual
        assert len(list(rows)) == 999 and limit() == usual
