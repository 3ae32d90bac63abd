import pytest
from markdown_it import MarkdownIt

from sharing.runs import MARKUP, everywhere
from support import attempt, invoke, write_lines


def tokens_of(text):
    blocks = MarkdownIt("gfm-like", {"html": True}).parse(text)
    return [it for block in blocks for it in (block, *(block.children or ()))]


def test_failures_are_a_list(run):
    printed = invoke("failures", run, "--markdown").out
    assert "- **6** wrong-field · tax\n  - Such as: tax 99, expected 100" in printed
    assert "  - Models: hasty 4 · careful 2\n" in printed


def test_a_task_page_has_its_table_and_its_transcript_as_written(tmp_path):
    reply = "```python\n  x = 1\n```\n\n````"
    run = write_lines(tmp_path / "run.jsonl", [attempt(1, reply, expected="7")])
    printed = invoke("show", run, "--markdown").out
    assert "| Field | Expected |" in printed
    assert f"{reply}\n" in [it.content for it in tokens_of(printed) if it.type == "fence"]


@pytest.mark.parametrize("command", ["failures", "audit", "show"])
def test_markup_stays_text(command, tmp_path):
    text = f"{MARKUP} [a](http://x.test) ![b](c) @someone ```\n# d"
    rows = [everywhere(text, n, model) for n in (1, 2, 3) for model in "ab"]
    rows += [attempt(text, "7", expected="7")]
    run = write_lines(tmp_path / "run.jsonl", rows)
    printed = invoke(command, run, "--markdown").out
    kinds = {it.type for it in tokens_of(printed)}
    assert "onerror" in printed and not kinds & {"html_block", "html_inline", "link_open", "image"}
    assert "not both" in invoke(command, run, "--markdown", "--json").refusal
