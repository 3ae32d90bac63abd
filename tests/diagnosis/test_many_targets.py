import pytest

from rollscope.db.diagnosis import targets
from rollscope.db.diagnosis.substrings import found_in

REPLY = "I weigh 12 and Q against x+y, then old town. " * 200


@pytest.mark.parametrize("form", ["{}", "name{}", "new place{} road", "z^{}"])
def test_a_long_reply_is_gone_through_as_often_for_many_targets_as_for_few(monkeypatch, form):
    passes = []

    def counted(work):
        def run(text, *more):
            passes.extend([work] if len(text) > len(REPLY) // 2 else [])
            return work(text, *more)

        return run

    class Numbers:
        findall = staticmethod(counted(targets._NUMBERS.findall))

    monkeypatch.setattr(targets, "_NUMBERS", Numbers)
    for name in ("words_of", "_squeezed", "found_in"):
        monkeypatch.setattr(targets, name, counted(getattr(targets, name)))

    def passes_for(count):
        passes.clear()
        accepted = [form.format(1000 + number) for number in range(count)]
        assert targets.attempt_at(accepted, REPLY, True).outcome.verdict == "doubtful"
        return len(passes)

    assert 0 < passes_for(2) == passes_for(500)


@pytest.mark.parametrize("held", ["Old Town", "x + y", "12.0", "Q"])
def test_one_target_among_many_is_found(held):
    accepted = [form.format(n) for form in ("new t{}", "+{}") for n in range(100, 400)]
    assert targets.attempt_at(accepted, REPLY, True).outcome.verdict == "doubtful"
    assert targets.attempt_at([*accepted, held], REPLY, True).mentions == held


def test_many_strings_of_one_length_cost_no_search_each():
    searches = []

    class Text(str):
        def __contains__(self, string):
            searches.append(string)
            return super().__contains__(string)

    strings = ["d", "z", *map(str, range(100, 1000))]
    assert found_in(Text("123 and 4567"), strings) == {"d", "123", "456", "567"}
    assert sorted(searches) == ["d", "z"]
