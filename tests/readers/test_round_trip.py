"""Exports, read back through the whole import."""

from datetime import datetime

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from msgspec.structs import asdict, replace

from rollscope.db.ingest.request import Request
from rollscope.db.native_rows import to_row
from rollscope.db.outputs.export import export
from rollscope.db.queries.selection import Selection
from rollscope.db.readers.source import ReadOptions
from rollscope.db.results import Results
from rollscope.db.rollout import (
    STATUSES,
    Check,
    Component,
    Identity,
    Label,
    Message,
    Rollout,
    ToolCall,
)
from rollscope.db.store.texts import whole_rollouts
from support import write_lines

AWKWARD = ["=1+1", " -2", "'x", "1.0", "007", "null", "NaN", '{"a": 1}', "[1]", "a; b", "Total"]
names = st.sampled_from([*AWKWARD, 'a,"b"\r\nc', "é😀\x00"]) | st.text(min_size=1, max_size=5)
texts = names | st.just("")
numbers = st.floats(-1e9, 1e9)
values = st.recursive(
    st.booleans() | st.integers(-(2**53), 2**53) | numbers | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)


def maybe(strategy):
    return st.none() | strategy


def few(strategy, **more):
    return st.lists(strategy, max_size=2, **more)


calls = few(st.builds(ToolCall, names, texts, maybe(names))).map(tuple)
messages = (
    st.builds(Message, st.sampled_from(["system", "user"]), texts)
    | st.builds(Message, st.just("assistant"), texts, texts, calls)
    | st.builds(
        Message, st.just("tool"), texts, call_id=maybe(names), is_error=maybe(st.booleans())
    )
)
rollouts = st.builds(
    Rollout,
    task=names,
    **dict.fromkeys(("env", "model", "mode", "category", "error", "limit"), maybe(names)),
    **dict.fromkeys(("score", "latency_s", "cost_usd"), maybe(numbers)),
    **dict.fromkeys(("checkpoint", "input_tokens"), maybe(st.integers(0, 10**9))),
    **dict.fromkeys(("expected", "answer"), maybe(values)),
    status=maybe(st.sampled_from(STATUSES)),
    started_at=maybe(st.datetimes(datetime(2000, 1, 1), datetime(2100, 1, 1))),
    components=few(
        st.builds(Component, names, maybe(numbers), few(names).map(tuple), maybe(names))
    ),
    checks=few(st.builds(Check, names, maybe(texts), maybe(texts), maybe(st.booleans()))),
    messages=st.lists(messages, max_size=3),
    metadata=st.dictionaries(texts, values, max_size=2),
    labels=few(st.builds(Label, st.sampled_from(["=bug", "odd"]), maybe(names))).map(
        lambda labels: tuple(labels[:1])
    ),
)


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


def opened(path):
    results = Results(Request.of([path], ReadOptions()))
    results.update()
    return results


def stored(results):
    assert not [problem for problem in results.store.file_notes.problems if problem.skipped]
    return sorted(whole_rollouts(results.store), key=lambda rollout: rollout.identity.id)


def assert_same(these, those):
    for this, that in zip(these, those, strict=True):
        assert asdict(this) == asdict(that)


def on_one_line(rollout):
    labels = tuple(Label(label.label, label.note or None) for label in rollout.labels)
    lost = dict.fromkeys(("expected", "answer", "limit", "pass_at"))
    return replace(rollout, messages=[], components=[], checks=[], labels=labels, **lost)


@settings(
    derandomize=True,
    database=None,
    max_examples=4,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(rollouts, min_size=12, max_size=12))
def test_exports_read_back_with_identity_and_labels(tmp_path_factory, written):
    folder = tmp_path_factory.mktemp("exports")
    for number, rollout in enumerate(written):
        rollout.identity = Identity(f"{number:02}e5", f"{number:04}", f"run.jsonl:{number}")
    results = opened(write_lines(folder / "run.jsonl", map(to_row, written)))
    first = stored(results)
    settled = dict.fromkeys(("run", "rollout", "status", "pass_at"))
    assert_same(*([replace(r, **settled) for r in them] for them in (first, written)))
    for name in ("out.jsonl", "out.parquet", "out.csv"):
        export(results, results.store, Selection(), folder / name)
        again = stored(opened(folder / name))
        assert_same(again, map(on_one_line, first) if name == "out.csv" else first)
