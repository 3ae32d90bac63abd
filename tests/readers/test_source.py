import gzip

import pytest

from rollscope.db import limits
from rollscope.db.errors import UnreadableError
from rollscope.db.readers.source import Scan, Source, read_document
from rollscope.db.readers.streams import open_bytes, zstd
from rollscope.db.rollout import Rollout


def source_of(folder, data, name="a.jsonl", **more):
    path = folder / name
    path.write_bytes(data)
    return Source(path, Scan(folder), **more)


def test_lines_keep_their_numbers_past_blank_and_bad_ones(tmp_path):
    source = source_of(tmp_path, b'\xef\xbb\xbf\r\nnoise\n{"n": 1}\r\n\n{"n": \xff}\n{"n": 2}')
    assert list(source.records()) == [("3", {"n": 1}), ("6", {"n": 2})]
    assert [problem.place for problem in source.problems] == ["2", "5"]


def test_reading_goes_on_from_a_torn_last_line(tmp_path):
    source = source_of(tmp_path, b'{"n": 1}\n{"n"')
    assert list(source.appended_records()) == [("1", {"n": 1})]
    assert (source.unfinished_line.place, source.problems) == ("2", [])
    later = source_of(tmp_path, b'{"n": 1}\n{"n": 2}\n', start=source.bookmark)
    assert list(later.appended_records()) == [("2", {"n": 2})]


@pytest.mark.parametrize("text", [b'[{"n": 1}]', b'[\n{"n": 1}\n]', b'{\n "n": 1\n}', b'{"n": 1}'])
@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_a_document_gives_its_records(tmp_path, text, name):
    source = source_of(tmp_path, text, name)
    assert (source.first, list(source.records())) == ({"n": 1}, [("1", {"n": 1})])


def test_a_misshapen_record_is_skipped_with_its_reason(tmp_path):
    source = source_of(tmp_path, b'{}\n3\n{"task": "a"}\n')
    (rollout,) = source.convert(source.records(), lambda row: Rollout(task=row["task"]))
    assert rollout.place == "3"
    assert [p.reason for p in source.problems] == ["'task' is missing", "not a JSON object"]


def test_namesakes_are_different_runs(tmp_path):
    paths = [tmp_path / name for name in ("a.csv", "a.jsonl", "b/a.jsonl.gz")]
    scan = Scan(tmp_path, files=frozenset(paths))
    assert [Source(path, scan).run for path in paths] == ["a.csv", "a.jsonl", "b/a"]


def test_a_companion_is_watched_even_when_absent_or_broken(tmp_path):
    source = source_of(tmp_path, b"{", "broken.json")
    assert source.companion_json(tmp_path / "absent.json") is None
    assert source.companion_json(source.path) is None
    assert len(source.companions) == 2
    assert [problem.skipped for problem in source.problems] == [False]


def test_utf16_is_named(tmp_path):
    with pytest.raises(UnreadableError, match="UTF-16"):
        list(source_of(tmp_path, '{"n": 1}'.encode("utf-16")).records())


def test_a_line_over_the_limit_is_skipped_and_the_next_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 20)
    long = b'{"n": "%s"}\n' % (b"x" * 70)
    source = source_of(tmp_path, long + b'{"n": 1}\n' + long + b'{"n": 2}\n')
    assert list(source.appended_records()) == [("2", {"n": 1}), ("4", {"n": 2})]
    assert [(p.place, "longer than" in p.reason) for p in source.problems] == [
        ("1", True),
        ("3", True),
    ]
    assert source.bookmark.offset == source.path.stat().st_size


@pytest.mark.parametrize(("name", "pack"), [("a.json", bytes), ("a.json.gz", gzip.compress)])
def test_a_document_over_the_limit_is_refused(tmp_path, monkeypatch, name, pack):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 100)
    with pytest.raises(UnreadableError, match="save it as JSON Lines"):
        read_document(source_of(tmp_path, pack(b"[%s1]" % (b"1," * 100)), name).path)


@pytest.mark.parametrize(("name", "pack"), [("a.gz", gzip.compress), ("a.zst", zstd.compress)])
def test_compressed_files(tmp_path, monkeypatch, name, pack):
    def unpacked(data):
        with open_bytes(source_of(tmp_path, data, name).path) as stream:
            return stream.read()

    assert unpacked(pack(b"one ") + pack(b"two")) == b"one two"
    assert Source(tmp_path, Scan(tmp_path)).finds_any_form(tmp_path / "a")
    for damaged in (pack(b"one two")[:-5], b"plain text"):
        with pytest.raises(UnreadableError, match="cut off or damaged"):
            unpacked(damaged)
    monkeypatch.setattr(limits, "EXPANSION_GRACE_BYTES", 1000)
    with pytest.raises(UnreadableError, match="expands"):
        unpacked(pack(bytes(limits.MIB)))
