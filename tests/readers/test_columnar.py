import gzip
import shutil
from datetime import datetime

import duckdb
import pytest

from rollscope.db.errors import UnreadableError
from rollscope.db.readers.tables.reader import READER
from support import read_with

NESTED = """
    SELECT 1 AS task, 0.7::FLOAT AS score, {total: 4} AS expected,
           TIMESTAMPTZ '2025-01-02 03:00:00+01' AS started_at, MAP {'level': 2} AS metadata,
           [{name: 'exact', score: 0.5::DECIMAL(3, 2), clauses: ['R1'], explanation: NULL},
            {name: 'tidy', score: NULL, clauses: NULL, explanation: 'Not run.'}] AS components,
           [{role: 'assistant', content: NULL, tool_call_id: NULL,
             tool_calls: [{id: 'c', function: {name: 'add', arguments: '{}'}}]},
            {role: 'tool', content: '4', tool_call_id: 'c', tool_calls: NULL}] AS messages"""
AS_TEXT = f"""
    SELECT task, score, started_at,
           to_json(COLUMNS('expected|metadata|components|messages'))::VARCHAR AS '\\0'
    FROM ({NESTED})"""


def write_parquet(path, query=NESTED):
    path.parent.mkdir(parents=True, exist_ok=True)
    duckdb.sql(query).write_parquet(str(path))
    return path


def write_database(path, script):
    with duckdb.connect(path) as connection:
        connection.execute(script)
    return path


def test_shards_with_structs_or_json_text_open_as_a_folder(tmp_path):
    write_parquet(tmp_path / "model=acme%2Fowl" / "part-0.snappy.parquet")
    write_parquet(tmp_path / "model=acme%2Fowl" / "part-1.snappy.parquet", AS_TEXT)
    write_parquet(tmp_path / "model=acme%2Fowl" / "part-2.snappy.parquet", f"{NESTED} LIMIT 0")
    (tmp_path / "_SUCCESS").touch()
    (nested, text), sources = read_with(READER, tmp_path)
    assert nested == text
    assert (text.task, text.model, text.score, text.expected) == (
        "1",
        "acme/owl",
        0.7,
        {"total": 4},
    )
    assert (text.started_at, text.metadata) == (datetime(2025, 1, 2, 2), {"level": 2})
    assert [(c.score, c.clauses) for c in text.components] == [(0.5, ("R1",)), (None, ())]
    assert (text.messages[0].calls[0].name, text.messages[1].call_id) == ("add", "c")
    assert len(sources) == 2
    assert not any(source.problems for source in sources)


@pytest.mark.parametrize("name", ["*.parquet", "it's [1].parquet", "a?.pq", "a.parquet.gz"])
def test_a_name_is_never_a_pattern(tmp_path, name):
    data = write_parquet(tmp_path / "other.parquet").read_bytes()
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    assert [rollout.score for rollout in read_with(READER, tmp_path / name)[0]] == [0.7]


def test_a_cut_off_file_is_named_as_the_user_knows_it(tmp_path):
    path = write_parquet(tmp_path / "cut.parquet")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(UnreadableError, match=r"cannot be read as Parquet.*cut\.parquet"):
        read_with(READER, path)


def test_the_scored_tables_of_a_database_are_read_and_its_views_are_not(tmp_path):
    path = write_database(
        tmp_path / "mine.duckdb",
        """CREATE TABLE tasks AS SELECT 1 AS task, 'Why?' AS question;
           CREATE TABLE "run one" AS SELECT 1 AS Task_ID, 'NaN'::DOUBLE AS Reward UNION ALL
                                     SELECT 2, 0.5;
           CREATE SCHEMA old; CREATE TABLE old.two AS SELECT 1 AS task, true AS passed;
           CREATE VIEW again AS FROM old.two;
           CREATE MACRO to_json(x) AS '{"task": "forged"}'""",
    )
    path = shutil.move(path, tmp_path / "it's [mine].db")
    before = path.read_bytes()
    rollouts, _ = read_with(READER, path)
    assert [(r.place, r.score) for r in rollouts] == [
        ("run one:1", None),
        ("run one:2", 0.5),
        ("old.two:1", 1),
    ]
    assert rollouts[0].run != rollouts[2].run
    assert path.read_bytes() == before
