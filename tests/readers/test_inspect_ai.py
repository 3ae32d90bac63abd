import json
import shutil
import struct
import zipfile
import zlib

import pytest

from rollscope.db import limits
from rollscope.db.errors import UnreadableError
from rollscope.db.readers.inspect_ai import READER
from rollscope.db.readers.streams import zstd
from support import read_with, write_json

MODEL = "acme/owl"


def entry(scorer="match", name=None, value=0.5, **more):
    metrics = {"accuracy": {"value": value}}
    return {"scorer": scorer, "name": name or scorer, "metrics": metrics, **more}


def header(status="success", results=None, **spec):
    base = {"task": "sums", "task_id": "T1", "model": MODEL, "created": "2025-01-01T10:00:00Z"}
    results = {"scores": [entry()]} if results is None else results
    return {"version": 2, "status": status, "eval": base | spec, "results": results}


def sample(id=1, value="C", epoch=1, **more):
    return {
        "id": id,
        "epoch": epoch,
        "input": "2 + 2?",
        "target": "4",
        "messages": [
            {"role": "user", "content": "2 + 2?"},
            {"role": "assistant", "content": "It is 4."},
        ],
        "scores": {"match": {"value": value, "answer": "4", "explanation": "Compared."}},
        **more,
    }


def write_eval(path, head, samples, head_name="header.json"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(head_name, json.dumps(head))
        for one in samples:
            archive.writestr(f"samples/{one['id']}_epoch_{one['epoch']}.json", json.dumps(one))
    return path


def write_sample(folder):
    samples = [sample(n, "CI"[n % 2], epoch) for n in (1, 2) for epoch in (1, 2)]
    return write_eval(folder / "sums.eval", header(), samples)


def write_json_log(path, head, samples):
    return write_json(path.with_suffix(".json"), head | {"samples": samples})


@pytest.fixture(params=[write_eval, write_json_log])
def read_log(request, tmp_path):
    def read(samples, head=None):
        path = request.param(tmp_path / "log.eval", head or header(), samples)
        rollouts, (source,) = read_with(READER, path)
        return rollouts, source

    return read


def reasons(*sources):
    return " | ".join(problem.reason for source in sources for problem in source.problems)


def test_an_ordinary_sample(read_log):
    metadata = {"topic": "small", "grid": [1, 2]}
    (one,), source = read_log([sample("a/b_epoch_9", epoch=2, uuid="u", metadata=metadata)])
    assert (one.env, one.model, one.task, one.rollout) == ("sums", MODEL, "a/b_epoch_9", 2)
    assert (one.score, one.expected, one.answer, one.trial_id) == (1, "4", "4", "u")
    assert (one.category, one.metadata) == ("small", {"topic": "small"})
    assert one.components[0].explanation == "Compared."
    assert [(h.name, h.value, h.method) for h in source.headlines] == [("accuracy", 0.5, None)]
    assert not source.problems


def test_scores_become_numbers_and_the_rest_is_unscored(read_log):
    values = ["C", "P", "I", "N", "Yes", False, "2.5", -1, float("nan"), None, "c", [1]]
    rollouts, source = read_log([sample(n, value) for n, value in enumerate(values)])
    assert [r.score for r in rollouts] == [1, 0.5, 0, 0, 1, 0, 2.5, -1, None, None, None, None]
    assert "2 of 12 samples have a score that is no number" in reasons(source)


def test_the_headline_picks_the_scorer_the_part_and_the_reducer(read_log):
    scores = {"match": {"value": "I"}, "rubric": {"value": {"tone": True, "facts": "P"}}}
    entries = [entry(), entry("rubric", "facts"), entry("rubric", "facts", 0.9, reducer="max")]
    chosen = {"scorer": "rubric", "score": "facts", "reducer": "max"}
    head = header(results={"scores": entries, "headline": chosen})
    (one,), source = read_log([sample(scores=scores)], head)
    assert one.score == 0.5
    assert {c.name: c.score for c in one.components} == {
        "match": 0,
        "rubric.tone": 1,
        "rubric.facts": 0.5,
    }
    assert [(h.value, h.method) for h in source.headlines] == [(0.9, "epochs reduced by max")]


def test_a_percentage_is_named_as_one(read_log):
    _, source = read_log([sample()], header(results={"scores": [entry(value=100)]}))
    assert source.headlines[0].method == "stored as a percentage"


def test_errors_and_limits(read_log):
    refused = repr(ValueError('\nRequest:\n{\n  "headers": {\n  }\n}\n\nToo long'))
    rollouts, _ = read_log(
        [
            sample(1, scores=None, error={"message": refused}),
            sample(2, error={"message": "late fault"}),
            sample(3, "I", limit={"type": "working"}),
            sample(4, "I", output={"choices": [{"stop_reason": "max_tokens"}]}),
        ]
    )
    assert [(r.score, r.error, r.limit) for r in rollouts] == [
        (None, "ValueError('Too long')", None),
        (1, "late fault", None),
        (0, None, "time"),
        (0, None, "token"),
    ]


def call(tokens):
    return {"event": "model", "model": MODEL, "output": {"usage": {"input_tokens": tokens}}}


@pytest.mark.parametrize(
    "opening",
    [
        {"event": "span_begin", "type": "scorer", "id": "s"},
        {"event": "step", "type": "scorer", "action": "begin"},
    ],
)
def test_graders_tokens_are_left_out(read_log, opening):
    usage = {MODEL: {"input_tokens": 130}, "acme/judge": {"input_tokens": 999}}
    events = [call(10), {"event": "subtask", "output": [1]}, call(20), opening, call(100)]
    rollouts, _ = read_log(
        [sample(1, model_usage=usage, events=events), sample(2, model_usage=usage)]
    )
    assert [(r.input_tokens, r.cost_usd) for r in rollouts] == [(30, None), (130, None)]


@pytest.mark.parametrize(("total", "counted"), [(150, 140), (110, 100)])
def test_cached_input_counts_once(read_log, total, counted):
    usage = {"input_tokens": 100, "input_tokens_cache_read": 40, "output_tokens": 10}
    (one,), _ = read_log([sample(model_usage={MODEL: usage | {"total_tokens": total}})])
    assert one.input_tokens == counted


def test_attachments_and_failed_tools(read_log):
    messages = [
        {"role": "user", "content": "attachment://h1"},
        {"role": "assistant", "tool_calls": [{"id": "c", "function": "add", "arguments": {}}]},
        {"role": "tool", "tool_call_id": "c", "content": "", "error": {"message": "No input"}},
    ]
    (one,), _ = read_log([sample(messages=messages, attachments={"h1": "The long question"})])
    assert one.messages[0].content == "The long question"
    assert (one.messages[2].content, one.messages[2].is_error) == ("No input", True)


def test_arguments_tell_variants_apart_without_showing_keys(read_log):
    head = header(task_args={"n": 3}, task_args_passed={"level": "hard", "api_key": "hunter2"})
    (one,), _ = read_log([sample()], head)
    assert one.env.startswith("sums(api_key=")
    assert one.env.endswith(", level=hard)")
    assert "hunter2" not in one.env


def test_the_oldest_shape(read_log):
    head = header(results={"scorer": {"name": "match"}, "metrics": {"accuracy": {"value": 1}}})
    (one,), source = read_log([sample(scores=None, score={"value": "C"})], head)
    assert (one.score, source.headlines[0].value) == (1, 1)


def test_a_killed_run(tmp_path):
    start = {"version": 2, "eval": header()["eval"]}
    path = write_eval(tmp_path / "a.eval", start, [sample()], "_journal/start.json")
    (one,), sources = read_with(READER, path)
    assert one.score == 1
    assert "has not finished" in reasons(*sources)


@pytest.mark.parametrize("write", [write_eval, write_json_log])
def test_a_retry_replaces_the_log_of_its_own_model_only(tmp_path, write):
    first = write(tmp_path / "z.eval", header("error"), [sample(1)])
    write(tmp_path / "a.eval", header(created="2025-01-01T09:00:00-05:00"), [sample(1), sample(2)])
    write(tmp_path / "m.eval", header(model="acme/wren"), [sample(1)])
    rollouts, sources = read_with(READER, tmp_path)
    assert [(r.model, r.task) for r in rollouts] == [(MODEL, "1"), (MODEL, "2"), ("acme/wren", "1")]
    assert "is the same run" in reasons(sources[-1])
    assert len(read_with(READER, first)[0]) == 1


def test_two_runs_with_an_id_made_from_the_task_both_count(tmp_path):
    for run in "ab":
        write_json_log(tmp_path / run, header(task_id="0a" * 11, run_id=run), [sample()])
    assert len(read_with(READER, tmp_path)[0]) == 2


def test_copies_and_recovered_logs_count_once(tmp_path):
    write_eval(tmp_path / "a.eval", header("started"), [sample(1)])
    recovered = write_eval(tmp_path / "a-recovered.eval", header("error"), [sample(1), sample(2)])
    assert [r.task for r in read_with(READER, tmp_path)[0]] == ["1", "2"]
    recovered.unlink()
    shutil.copy(tmp_path / "a.eval", tmp_path / "copy.eval")
    assert [r.task for r in read_with(READER, tmp_path)[0]] == ["1"]


def test_shards_count_until_they_are_merged(tmp_path):
    for n in (1, 2):
        write_eval(tmp_path / "a.shards" / str(n) / "a.eval", header(), [sample(n)])
    assert len(read_with(READER, tmp_path)[0]) == 2
    write_eval(tmp_path / "a.eval", header(task_id="merged"), [sample(1), sample(2)])
    assert len(read_with(READER, tmp_path)[0]) == 2


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_the_last_entry_of_a_name_counts(tmp_path):
    path = write_eval(tmp_path / "renamed.zip", header(), [sample(1, "I"), sample(1, "C")])
    assert [r.score for r in read_with(READER, path)[0]] == [1]


def with_zstd_member(path, text, claimed_size):
    """Store two zstd frames, then relabel the entry in the central directory."""
    write_eval(path, header(), [])
    with zipfile.ZipFile(path, "a") as archive:
        frames = zstd.compress(text[:50]) + zstd.compress(text[50:])
        archive.writestr("samples/1_epoch_1.json", frames)
    data = bytearray(path.read_bytes())
    at = data.rindex(b"PK\x01\x02")
    struct.pack_into("<H", data, at + 10, 93)
    struct.pack_into("<III", data, at + 16, zlib.crc32(text), len(frames), claimed_size)
    path.write_bytes(data)
    return read_with(READER, path)


def test_a_zstd_member_of_several_frames(tmp_path):
    text = json.dumps(sample()).encode()
    assert [r.score for r in with_zstd_member(tmp_path / "a.eval", text, len(text))[0]] == [1]


def test_a_member_larger_than_it_claims_is_skipped(tmp_path):
    rollouts, sources = with_zstd_member(tmp_path / "a.eval", json.dumps(sample()).encode(), 60)
    assert not rollouts
    assert "damaged" in reasons(*sources)


def test_size_limits(tmp_path, monkeypatch):
    path = write_eval(tmp_path / "a.eval", header(), [sample(1, input="x" * 900_000), sample(2)])
    monkeypatch.setattr(limits, "RECORD_BYTES", 10_000)
    rollouts, (source,) = read_with(READER, path)
    assert [r.task for r in rollouts] == ["2"]
    assert source.problems[0].place == "samples/1_epoch_1.json"
    monkeypatch.setattr(limits, "EXPANSION_GRACE_BYTES", 0)
    monkeypatch.setattr(limits, "EXPANSION_RATIO", 10)
    with pytest.raises(UnreadableError, match="expands"):
        read_with(READER, path)


def test_chunked_and_cut_off_archives_are_refused(tmp_path):
    path = write_sample(tmp_path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("samples/3_epoch_1/sample.json", "{}")
    with pytest.raises(UnreadableError, match="chunked"):
        read_with(READER, path)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(UnreadableError, match="cut off"):
        read_with(READER, path)


def test_bookkeeping_is_told_from_a_namesake(tmp_path):
    _, (log,) = read_with(READER, write_sample(tmp_path))
    for content, is_bookkeeping in (({"sums.eval": header()}, True), ([{"task": 1}], False)):
        path = write_json(tmp_path / "logs.json", content)
        assert READER.passes_over(type(log)(path, log.scan)) is is_bookkeeping


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("write", [write_eval, write_json_log])
@pytest.mark.parametrize("order", [1, -1])
def test_a_number_and_the_same_as_text_are_two_tasks(tmp_path, write, order):
    samples = [sample(1), sample("1", "I"), sample("2")][::order]
    rollouts, _ = read_with(READER, write(tmp_path / "a.eval", header(), samples))
    assert {r.task: (r.score, r.first_names) for r in rollouts} == {
        "1": (1, {}), '"1"': (0, {"task": "1"}), "2": (1, {}),
    }  # fmt: skip


@pytest.mark.parametrize(("metric", "score", "is_said"), [("solved", 1, False), ("f1", 3, True)])
def test_an_object_under_a_metric_of_the_whole_scorer(read_log, metric, score, is_said):
    head = header(results={"scores": [entry(metrics={metric: {"value": 1}})]})
    (one,), source = read_log([sample(value={"steps": 3, "solved": 1})], head)
    assert (one.score, "scored by steps" in reasons(source)) == (score, is_said)


def test_the_last_rescoring_counts_though_it_is_smaller(tmp_path):
    for name, value in (("a", 0.111), ("a-scored", 0.22), ("a-scored-1", 0.3)):
        write_json_log(tmp_path / name, header(), [sample(value=value)])
        assert [r.score for r in read_with(READER, tmp_path)[0]] == [value]


def test_a_rescored_archive_of_any_name_is_told_by_when_it_was_written(tmp_path):
    for name, value, year in (("b", 0.111, 2025), ("a", 1, 2026)):
        head = header(results={"scores": [entry(value=value)]})
        members = {"header.json": head, "samples/1_epoch_1.json": sample(value=value)}
        with zipfile.ZipFile(tmp_path / f"{name}.eval", "w") as archive:
            for member, content in members.items():
                archive.writestr(
                    zipfile.ZipInfo(member, (year, 1, 1, 0, 0, 0)), json.dumps(content)
                )
    assert [r.score for r in read_with(READER, tmp_path)[0]] == [1]


@pytest.mark.parametrize(
    ("roles", "tokens"), [(["user", None], 2), (["solver", "solver"], 10), ([], 2)]
)
def test_the_models_other_roles_are_not_billed(read_log, roles, tokens):
    events = [
        {"event": "model", "model": MODEL, "role": role, "output": {"usage": {"input_tokens": n}}}
        for role, n in zip(roles, (8, 2), strict=False)
    ]
    usage = {
        "model_usage": {MODEL: {"input_tokens": 10}},
        "role_usage": {"user": {"input_tokens": 8}},
    }
    (one,), _ = read_log([sample(events=events, **usage)])
    assert one.input_tokens == tokens


def test_a_shuffled_question_has_one_name_at_any_position(read_log):
    def asked(id, text, choices, target):
        given = [{"id": f"random{id}", "role": "user", "content": text}]
        return sample(id, input=given, choices=choices, target=target)

    samples = [asked(1, "2+2", ["4", "5"], "A"), asked(2, "2+2", ["5", "4"], "B")]
    samples += [asked(3, "2+2", ["5", "4"], "A"), asked("own", "3+3", ["6"], "A")]
    (a, b, c, named), source = read_log(samples, header(dataset={"shuffled": True}))
    assert a.other_name == b.other_name != c.other_name
    assert named.other_name is None
    assert "1 of 4 samples have the input and target of another" in reasons(source)
    assert {r.other_name for r in read_log(samples)[0]} == {None}


def test_settings(read_log):
    head = header(
        model_generate_config={"temperature": 1.0, "max_connections": 9, "seed": 1},
        model_args={"api_key": "hunter2", "dtype": "bf16"},
        model_roles={"user": {"model": "wren", "base_url": "x", "config": {"top_p": 0.5}}},
        config={"epochs": 3, "limit": 5, "token_limit": 100},
        task_version=2,
    )
    step = {"solver": "inspect_ai/react", "params": {"a": 1}, "params_passed": {"attempts": 3}}
    (one,), _ = read_log(
        [sample()], head | {"plan": {"steps": [step], "config": {"temperature": 0}}}
    )
    assert one.settings == {
        "temperature": "0", "model.dtype": "bf16", "token_limit": "100", "task_version": "2",
        "plan": "react", "react.attempts": "3", "role.user.model": "wren",
        "role.user.config.top_p": "0.5",
    }  # fmt: skip
