# ruff: noqa: E501
import json
import re

import pytest

from explorer.driving import exploring
from rollscope.db import limits
from rollscope.db.diagnosis.result import Signal
from rollscope.db.rollout import Message, ToolCall
from rollscope.db.transcript import steps_of
from rollscope.tui.render.colours import colours
from rollscope.tui.state.script import Script
from rollscope.tui.state.transcript import TranscriptView
from support import invoke, write_json


def turn(name, arguments, result, is_error=None):
    written = arguments if isinstance(arguments, str) else json.dumps(arguments)
    call = ToolCall(name, written)
    return [Message("assistant", calls=(call,)), Message("tool", result, is_error=is_error)]


def shell(command, result="", is_error=None):
    return turn("bash", {"command": command}, result, is_error)


def view_of(messages):
    return TranscriptView(Script(steps_of(messages)))


def shown(view):
    return "\n".join(it.plain[5:].rstrip() for it in view.view(100, 60)[1:])


def in_style(view, style):
    lines = view.view(100, 60)
    return [it.plain[s.start : s.end] for it in lines for s in it.spans if s.style == style]


TAGGED = "<returncode>0</returncode>\n<output>\n{}</output>"
PATCH = "*** Begin Patch\n*** Update File: a.py\n-x\n+y\n*** End Patch"


@pytest.mark.parametrize(
    ("messages", "row"),
    [
        (shell("cd /x && pytest | tail", "F.\n== 11 passed, 2 failed in 1s =="), "$ pytest | tail ✗ 2 failed, 11 passed"),
        (shell("make", "3 passed in 1s\n1 passed in 2s"), "$ make 2 lines"),
        (shell("pytest; ls x", "3 passed in 1s\nls: x: No such file", True), "$ pytest; ls x ✗ ls: x: No such file"),
        (shell("python t.py", "Ran 4 tests in 0.1s\n\nOK"), "$ python t.py 4 tests, OK"),
        (shell("# look\nhead -4 a", TAGGED.format("\na\nb\n\n")), "$ head -4 a 4 lines"),
        (shell("ls", '{"stdout": "a\\nb\\n", "stderr": ""}'), "$ ls 2 lines"),
        (shell("ls", '{"stdout": "a\\nb\\nc'), "$ ls 3 lines, cut short"),
        (shell("cat > a.py <<'E'\nx = 1\nE"), "$ cat > a.py <<'E' … E ✎ edit"),
        (shell("sed -i s/a/b/ f"), "$ sed -i s/a/b/ f ✎ edit"),
        (shell("echo 'a > b' 2>/dev/null"), "$ echo 'a > b' 2>/dev/null no output"),
        (turn("shell", {"command": ["bash", "-lc", "pwd"]}, "/x\n"), "$ pwd /x"),
        (shell("/bin/sh -c 'go'", "KeyError: 1\n[exit code 2]"), "$ go ✗ KeyError: 1"),
        (shell("false", "[exit code 1]"), "$ false ✗ exit 1, no output"),
        (turn("editor", {"command": "view", "path": "a.py"}, "a\nb"), "editor view a.py 2 lines"),
        (turn("Write", {"file_path": "a.py", "content": "x"}, "Done"), "Write a.py ✎ Done"),
        (turn("apply_patch", PATCH, "Done"), "apply_patch a.py ✎ Done"),
        (turn("order", {"id": "A1", "n": 2}, '{"id": "A1", "items": [{}, {}]}'), "order A1, n=2 items: 2 items"),
        (turn("order", "{broken", "Error: bad JSON"), "order {broken ✗ Error: bad JSON"),
    ],
)  # fmt: skip
def test_a_folded_row_says_what_was_done_and_how_it_ended(messages, row):
    [line] = Script(steps_of(messages)).folded(0, 120)
    assert line.plain.split() == ["1", *row.split()]


def test_edits_errors_and_signals_are_marked_and_reached():
    messages = [Message("user", "Fix it"), *shell("ls"), *shell("tee a"), *shell("x", "", True)]
    messages += [Message("user", "Well?"), Message("assistant", "All fine. " * 30)]
    script = Script(steps_of(messages), [Signal("claimed-success", 8, "All fine")])
    assert [script.next_notable(at, 1) for at in (0, 2, 3, 5)] == [2, 3, 5, None]
    assert script.next_notable(5, -1) == 3
    rows = [script.folded(at, 60)[0].plain for at in (0, 4, 5)]
    assert [it.split()[0] for it in rows[:2]] == ["Prompt", "User"]
    assert rows[2].endswith("! claimed-success")


def test_json_is_indented_and_its_strings_are_broken_into_lines():
    result = json.dumps({"log": 'one\n"two"', "path": "C:\\new", "city": "Zürich", "at": [1, 2]})
    view = view_of(turn("get", {}, result[:-1] + ', "n": 1.50, "n": 2}'))
    assert re.findall(r"\S.*", shown(view))[2:] == [
        "{", '"log": "', "one", '"two"', '",', '"path": "C:\\\\new",', '"city": "Zürich",',
        '"at": [1, 2],', '"n": 1.50,', '"n": 2', "}",
    ]  # fmt: skip
    view.set_as_written(True)
    assert '{"log": "one\\n\\"two\\""' in shown(view)


@pytest.mark.parametrize("phrase", ['"two"', 'one\\n\\"two', 'command="ls'])
def test_words_are_found_as_they_are_shown_and_as_they_were_written(phrase):
    view = view_of(shell("ls", json.dumps({"stdout": 'one\n"two"'})))
    view.find([("", phrase)])
    assert in_style(view, "match.current") == [phrase]
    view.find([])
    view.go_to_message(0, phrase)
    assert in_style(view, "match.current") == [phrase]


def test_code_is_coloured_and_an_edit_is_a_diff():
    heredoc = view_of(shell("cat > a.py <<E\n\tdef f(): pass\r\nE"))
    assert in_style(heredoc, "code.keyword") == ["def", "pass"]
    fenced = view_of([Message("assistant", "if so:\n```py\nimport os\n```\nelse not")])
    assert in_style(fenced, "code.keyword") == ["import"]
    change = {"path": "a.py", "old_str": "a\nb", "new_str": "a\nc", "all": False}
    edit = view_of(turn("edit", change, "Done"))
    assert shown(edit).startswith('edit  path="a.py"  all=false\nold_str → new_str\n   a\n')
    assert (in_style(edit, "code.removed"), in_style(edit, "code.added")) == (["-b"], ["+c"])


def test_an_excerpt_that_starts_inside_a_docstring_is_coloured_the_right_way_round():
    code = 'if it can.\n    """\n    return 1'
    keywords = [code[a:b] for a, b, it in colours(code, "python", 0, 99) if it == "code.keyword"]
    assert keywords == ["return"]


def test_deep_json_is_not_blown_up_by_its_indentation():
    result = '["' + "]" * 500 + '",' + "[" * 500 + "1," * 1000 + "1" + "]" * 501
    assert Script(steps_of(turn("get", {}, result))).passages(0)[-1].text == result


def trial(folder, *steps):
    result = {"trial_name": "t__1", "task_name": "t", "agent_info": {"name": "a"}}
    write_json(folder / "result.json", result | {"verifier_result": {"rewards": {"reward": 0}}})
    if steps:
        write_json(folder / "agent" / "trajectory.json", trajectory("lead", *steps))
    return folder


def trajectory(name, *steps):
    return {"schema_version": "ATIF-v1.7", "agent": {"name": name}, "steps": steps}


async def test_a_subagent_the_patch_and_a_file_are_entered_and_left(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SHOWN_FILE_BYTES", 2000)
    started = {"source_call_id": "c", "subagent_trajectory_ref": [{"trajectory_path": "s.json"}]}
    step = {"source": "agent", "message": "Go", "observation": {"results": [started]}}
    call = {"tool_call_id": "c", "function_name": "delegate", "arguments": {}}
    folder = trial(tmp_path / "t__1", step | {"tool_calls": [call]})
    scout = trajectory("scout", {"source": "agent", "message": "Found the leak"})
    write_json(folder / "agent" / "s.json", scout)
    (folder / "model.patch").write_text("diff --git a/a b/a\n-leak\n+plug\n")
    (folder / "long.log").write_text("line\n" * 1000 + "the end")
    async with exploring(folder) as user:
        screen = await user.press("enter")
        assert all(it in screen for it in ("↳ Subagent scout, 1 step", "p patch · D 5 files"))
        assert "Found the leak" in await user.press("enter")
        assert re.search(r"Submitted patch(?s:.*)\+plug", await user.press("escape", "p"))
        assert "3,007 bytes of its middle" in await user.press("escape", "D", *"long", "enter")
        assert "the end" in await user.press("/", *"the e", "enter")
        assert "bytes of its middle" in await user.press("home")
        assert "Step 1 of 1" in await user.press("escape")
    assert re.search(r"Subagent scout.*\n.*\n +Found the leak", invoke("show", folder).out)


async def test_the_page_says_when_nothing_was_saved(tmp_path):
    async with exploring(trial(tmp_path / "t__1")) as user:
        assert "The run holds no transcript or test results" in await user.press("enter")
        assert "No patch was saved" in await user.press("p")
