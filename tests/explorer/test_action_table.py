import json

from explorer.driving import exploring
from rollscope.tui.render.field_rows import FieldRow, label
from support import invoke, query, write_json, write_lines

SEAT = "update_reservation_seat"
ACTIONS = [
    {"name": SEAT, "kwargs": {"trip_id": trip, "seats": [{"row": 1}]}} for trip in ("AAA111", "BB2")
]


def episode(trial, reward, *turns):
    traj = [{"role": "user", "content": "Move me."}]
    for turn in turns:
        if isinstance(turn, str):
            traj += [{"role": "assistant", "content": turn}, {"role": "user", "content": "So."}]
        else:
            call = {"id": "c", "function": {"name": turn[0], "arguments": json.dumps(turn[1])}}
            traj.append({"role": "assistant", "tool_calls": [call]})
            traj.append({"role": "tool", "tool_call_id": "c", "content": "ok"})
    info = {"task": {"actions": ACTIONS}, "reward_info": {"info": {"r_actions": reward}}}
    return {"task_id": 0, "trial": trial, "reward": reward, "info": info, "traj": traj}


async def test_repeats_are_aligned_and_the_page_opens_where_they_part(tmp_path):
    first, second = ((SEAT, it["kwargs"]) for it in ACTIONS)
    wrong = SEAT, {"trip_id": "BB2", "seats": [{"row": 9}]}
    look = "get_trip", {"trip_id": "BB2"}
    episodes = [
        episode(0, 0, look, first, "All moved.", "Enjoy BB2."),
        episode(1, 0, first, wrong, ("cancel_trip", {"trip_id": "C3"})),
        episode(2, 1, first, look, second),
    ]
    path = write_json(tmp_path / "owl-airline.json", episodes)
    [(id,)] = query("SELECT id FROM rollouts WHERE rollout = 1", path)
    async with exploring(path, at=f"rollout?id={id}") as user:
        lines = [" ".join(line.split()) for line in user.screen.splitlines()]
    start = lines.index("update_…seat AAA111 ✓ ✓ ✓")
    assert lines[start + 1 : start + 4] == [
        "update_…seat BB2 ✗ never called ✗ differs ✓",
        "seats.0.row 1 ✗ 9 ✓",
        "+ cancel_trip C3 ✗ not called for",
    ]
    assert any("Step 3 of 4" in line for line in lines)

    exported = tmp_path / "out" / "rows.jsonl"
    exported.parent.mkdir()
    invoke("export", path, "--out", exported)
    sql = "SELECT id, why, f.* FROM rollouts JOIN fields AS f USING (id) ORDER BY ALL"
    assert query(sql, exported) == query(sql, path)


def test_a_narrow_label_keeps_the_word_that_tells_its_tool():
    row = FieldRow("+ update_reservation_baggages OBUT9V", None, is_call=True)
    assert label(row, 24) == "+ update…baggages OBUT9V"


async def test_a_failed_test_shows_its_reason_and_zoomed_its_traceback(tmp_path):
    check = {"name": "test_sum", "expected": "passed", "matches": False, "reason": "assert 1 == 2"}
    check["actual"] = "def test_sum():\n>   assert total() == 2\nE   assert 1 == 2"
    path = write_lines(tmp_path / "run.jsonl", [{"task": 1, "score": 0, "checks": [check]}])
    async with exploring(path) as user:
        assert "test_sum  ✗ assert 1 == 2" in await user.press("2", "enter")
        assert ">   assert total() == 2" in await user.press("tab", "tab", "z")
