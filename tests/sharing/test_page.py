import re
from itertools import islice

import pytest

from rollscope.db.outputs.export import write_lines as write_rollouts
from rollscope.sample_runs.training_demo import training_rollouts
from sharing.runs import everywhere, payslip, payslips, replies, section, words
from support import CORPUS, attempt, invoke, needs_corpus, write_lines

KEY = "sk-proj-Zq81LmNo4TuVw7XyAb29CdEf"


def test_the_figures_are_those_of_the_commands(run, export):
    invoke("label", "off-by-one", run, "-w", "task=5 is:failing", "--note", "a cent short")
    page, said = export(run)
    assert re.findall(r'<section id="(\w+)"', page) == [
        "findings", "scores", "labels", "failures", "audit", "comparison", "heatmap", "details",
        "rules",
    ]  # fmt: skip
    for it in invoke("report", run, "--json").json["groups"]:
        low, high = it["ci95"]
        row = f"{it['model']} {it['mean_score']:.1%} {low:.1%} to {high:.1%}"
        assert row in section(page, "scores")
    assert "3 off-by-one 3 failing 3 × “a cent short”" in section(page, "labels")
    assert "7 of 24 rollouts failing 6 wrong-field tax" in section(page, "failures")
    assert "Round to the cent." in section(page, "rules")
    assert len(replies(page)) == 24 and "left out" not in said


def test_every_link_has_its_target_and_the_same_one_next_time(run, export):
    page, _ = export(run)
    targets, links = re.findall(r' id="([^"]+)"', page), re.findall(r'href="#([^"]+)"', page)
    assert len(targets) == len(set(targets)) and set(links) <= set(targets)
    narrower, _ = export(run, "-m", "hasty")
    assert set(re.findall(r' id="(task-[^"]+)"', narrower)) < set(targets)


def test_no_transcript_from_outside_the_filter_goes_in(run, export):
    page, _ = export(run, "-w", "is:failing model=careful")
    assert replies(page) == {("careful", 5, 2), ("careful", 6, 2)}
    assert "hasty" not in page


def test_the_budget_goes_to_labels_then_to_each_cause_and_model(tmp_path, export):
    run = write_lines(tmp_path / "run.jsonl", payslips("word " * 2000))
    invoke("label", "model-answer", run, "-w", "model=careful task=3 rollout=2")
    page, said = export(run, "--budget", 0.65)
    told = replies(page)
    assert len(told) == 6 and len(page) < 0.75e6
    assert {("careful", 3, 2), ("hasty", 1, 2), ("hasty", 1, 1)} < told
    [task] = {task for model, task, _ in told if model == "careful" and task > 4}
    assert {("careful", task, 1), ("careful", task, 2)} < told
    assert any(model == "hasty" and task > 4 for model, task, _ in told)
    sentence = "The figures cover all 24 rollouts. The transcripts of 6 fit in 0.65 MB, and 18 are"
    assert sentence in said and sentence in words(page)
    assert "7 of 24 rollouts failing" in section(page, "failures")

    page, said = export(run, "--budget", 0)
    assert not replies(page) and "Every transcript is left out, 1 of them labelled" in said


def test_a_very_long_text_loses_its_middle_and_not_its_rollout(tmp_path, export):
    run = write_lines(tmp_path / "run.jsonl", [attempt(1, f"START {'word ' * 400_000}END")])
    page, said = export(run, "--budget", 1)
    assert "characters left out" in page and "word END" in page and len(page) < 200_000
    assert "The middle of 1 very long text is left out." in said


def test_keys_are_masked_and_counted_in_every_place(tmp_path, export):
    rows = [everywhere(f"use {KEY}", n, model) for n in (1, 2, 3) for model in ("a", "b")]
    rows.append(attempt(2, "curl https://me:hunter2secret@host/"))
    run = write_lines(tmp_path / "run.jsonl", rows)
    invoke("label", "seen", run, "-w", "", "--note", f"it printed {KEY}")
    page, said = export(run, "-w", f"-model={KEY}")
    assert "Zq81" not in page and "hunter2" not in page
    assert "2 strings that look like keys are masked" in said
    assert "2 strings that look like keys are masked" in words(page)
    for command in ("failures", "audit", "show", "report"):
        assert "Zq81" not in invoke(command, run, "--markdown").out


@pytest.mark.parametrize(
    "reply",
    [
        f"\x1b[31m{KEY}\x1b[0m",
        f'{{"note": "{KEY}" oops}}',
        '{"api_key": "Zq81given5000"}',
        '{"inner": "{\\"password\\": \\"Zq81nested\\"}"}',
        "mysql --password Zq81flagged; curl -u bob:Zq81curled x",
    ],
)
def test_a_key_is_masked_however_it_is_set(reply, tmp_path, export):
    row = attempt(1, reply, expected={"api_key": "Zq81wanted500"})
    page, _ = export(run := write_lines(tmp_path / "run.jsonl", [row]))
    assert not re.search("Zq81|29CdEf", page + invoke("show", run, "--markdown").out)


def test_the_authors_folders_are_left_out_and_the_sandboxes_stay(tmp_path, export):
    said = f"cat /home/ada/notes.txt C:\\Users\\ada\\x.py {tmp_path}/in.txt /testbed/src/app.py"
    more = {
        "error": 'File "/opt/ada/lib/run.py"',
        "metadata": {"data": "/mnt/ada/sets/dev.json", "to": "ssh://ada@box:22/x/y"},
    }
    rows = [attempt(1, said, model=f"/nfs/ada/ckpt/{it}/final", **more) for it in ("a", "b")]
    run = write_lines(tmp_path / "run.jsonl", rows)
    run.write_text(run.read_text() + "{broken\n")
    page, _ = export(run)
    assert not re.search(r"\bada\b", page) and str(tmp_path) not in page
    for kept in ("…/notes.txt", "/testbed/src/app.py", "…/a/final", "…/dev.json", "…/run.jsonl:3"):
        assert kept in page
    assert "1 record could not be read, and is in no figure" in words(page)


def test_a_training_run_has_its_alerts_and_curves(tmp_path, export):
    write_rollouts(training_rollouts(), run := tmp_path / "run.jsonl")
    page, _ = export(run, "--budget", 0.5, "-w", "mode=training category=Pension,Overtime")
    [first, *_] = invoke(
        "trend", run, "-w", "mode=training category=Pension,Overtime", "--json"
    ).json["alerts"]
    assert first["detail"].partition(". Mean")[0] in section(page, "training")
    assert f"starting at step {first['checkpoint']}" in section(page, "findings")
    assert "<polyline" in page and 'id="comparison"' not in page


@pytest.mark.parametrize(
    "rows",
    [
        [{"task": 1}],
        [{"task": n, "status": "passed"} for n in range(3)],
        [{"task": n, "score": n * 7.5 - 20, "model": m} for n in range(9) for m in "ab"],
        [attempt(1, f"try {n}", n % 2) for n in range(40)],
        [attempt(1, "x\x1b[2J\ud800\u202e", run=run) for run in ("first", "second")],
    ],
    ids=["bare", "verdicts", "rewards", "many repeats", "two runs"],
)
def test_a_run_of_any_shape_has_a_page_for_each_rollout(rows, tmp_path, export):
    page, _ = export(write_lines(tmp_path / "run.jsonl", rows))
    addresses = re.findall(r'<details class="rollout" id="([^"]+)"', page)
    assert len(set(addresses)) == len(rows) and not re.search("[\x1b\u202e]", page)


def test_a_heatmap_too_large_for_its_tasks_keeps_the_worst(tmp_path, export, monkeypatch):
    monkeypatch.setattr("rollscope.tui.web.heatmap._MOST_CELLS", 4)
    rows = [payslip("sim", task, 1, 100 + (task in (3, 8)), category=None) for task in range(10)]
    page, _ = export(write_lines(tmp_path / "run.jsonl", rows))
    assert "Only the worst 4 of 10 columns are drawn." in section(page, "heatmap")
    assert re.findall(r'title="sim · Task (\d+): 0%', page) == ["3", "8"]


def test_a_wrong_call_leaves_no_file(run, tmp_path):
    out = tmp_path / "report.html"
    assert "from 0 up" in invoke("export", run, "--out", out, "--budget", -1).refusal
    assert ".html" in invoke("export", run, "--out", tmp_path / "x.csv", "--budget", 1).refusal
    printed = invoke("export", run, "--out", out, "-w", "task=77")
    assert printed.status == 2 and "nothing to report" in printed.err and not out.exists()


@needs_corpus
def test_all_that_a_reference_page_holds_is_there(export):
    page, _ = export(CORPUS / "native" / "payroll-pages")
    shown = re.sub(r"\W", "", words(page))
    for reference in (CORPUS.parent / "reference-pages").glob("*.txt"):
        # As in the explorer, an escape in JSON is shown as its character.
        text = re.sub(r"\\u[0-9a-f]{4}", "", reference.read_text())
        lines = islice(text.splitlines(), 3, None)
        prose = [
            it
            for it in lines
            if len(it) > 60 and "(" not in it[:30] and " · " not in it and it[0] != "|"
        ]
        assert prose and [it for it in prose if re.sub(r"\W", "", it) not in shown] == []
