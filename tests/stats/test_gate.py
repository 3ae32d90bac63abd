import json

import pytest

SIDES = ("--base", "model=a", "--head", "model=b")


@pytest.mark.parametrize(
    ("head", "first", "said"),
    [
        ([[None]] * 20, 1, "no task was compared"),
        ([[1]] * 20, 100, "no task was compared"),
        ([[1]] * 9, 1, "no score on 11 of the base's 20 tasks"),
        ([[0]] * 9 + [[None]] * 11, 1, "no score on 11 of the base's 20 tasks"),
    ],
)
def test_a_gate_that_compared_too_little_does_not_pass(command, scored, head, first, said):
    rows = scored("a", [[1]] * 20) + scored("b", head, first)
    ungated = command("diff", rows, *SIDES)
    gated = command("diff", rows, *SIDES, "--fail-on-regression")
    assert (ungated.status, gated.status, gated.out) == (0, 2, ungated.out)
    assert said in gated.err and gated.err.count("\n") == 1
    as_json = command("diff", rows, *SIDES, "--fail-on-regression", "--json")
    assert (as_json.status, json.loads(as_json.out)["base"]["filter"]) == (2, "model=a")


@pytest.mark.parametrize(("score", "status"), [(1, 0), (0, 1)])
def test_half_of_the_tasks_are_enough(command, scored, score, status):
    rows = scored("a", [[1]] * 20) + scored("b", [[score]] * 10)
    assert command("diff", rows, *SIDES, "--fail-on-regression").status == status


def test_tasks_that_both_sides_lost_count_as_missed(command, scored):
    tasks = [[1]] * 6 + [[None]] * 14
    done = command("diff", scored("a", tasks) + scored("b", tasks), *SIDES, "--fail-on-regression")
    assert done.status == 2 and "14 of the base's 20" in done.err
