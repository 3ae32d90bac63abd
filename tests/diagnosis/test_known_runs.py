from collections import Counter

from rollscope.db.diagnosis.causes import diagnose
from rollscope.db.readers.tables.reader import READER
from rollscope.db.transcript import pair_calls
from rollscope.sample_runs.demo import demo_episodes
from rollscope.sample_runs.profiles import Mistake
from support import CORPUS, needs_corpus, read_with

EFFECTS = {
    None: (None, {None}),
    Mistake.REQUEST_FAILED: ("harness-error", {None}),
    Mistake.TOOL_LOOP: ("tool-loop", {"calculate", "lookup_reference"}),
    Mistake.CUT_OFF: ("limit", {None}),
    Mistake.SILENCE: ("no-answer", {None}),
    Mistake.FENCE: ("fenced-json", {None}),
    Mistake.PROSE: ("text-around-json", {None}),
    Mistake.TRAILING_COMMA: ("invalid-json", {None}),
    Mistake.MISSED_CITATION: ("wrong-field", {"clauses"}),
    Mistake.WRONG_HALF: ("wrong-field", {"employee_contribution", "value"}),
    Mistake.EARLY_ROUNDING: ("wrong-field", {"income_tax"}),
    Mistake.HALF_TO_EVEN: ("wrong-field", {"income_tax"}),
    Mistake.UNCAPPED_DEDUCTION: ("wrong-field", {"allowed_deduction"}),
    Mistake.GUESSED_MONTH: ("wrong-field", {"decision"}),
    Mistake.CHECKS_OUT_OF_ORDER: ("wrong-field", {"reason_code"}),
    Mistake.IGNORED_CONFLICT: ("wrong-field", {"decision", "gross_pay"}),
}


def test_causes_agree_with_the_mistakes_that_the_demo_policies_made():
    made = set()
    for rollout, mistake in demo_episodes():
        diagnosis = diagnose(rollout, pair_calls(rollout.messages))
        cause, subjects = EFFECTS[mistake]
        assert (diagnosis.cause, diagnosis.subject in subjects) == (cause, True), diagnosis.why
        assert diagnosis.recovered == (mistake in (Mistake.FENCE, Mistake.PROSE))
        if diagnosis.shape == "object":
            assert diagnosis.all_match == (rollout.status == "passed")
        made.add(mistake)
    assert made == set(EFFECTS)


@needs_corpus
def test_the_malformed_payroll_pages_hold_the_right_answer():
    rollouts, _ = read_with(READER, CORPUS / "native" / "payroll-pages")
    found = [diagnose(rollout, pair_calls(rollout.messages)) for rollout in rollouts]
    assert Counter((it.cause, it.recovered) for it in found) == {
        (None, False): 12,
        ("text-around-json", True): 2,
        ("fenced-json", True): 1,
    }
    assert all(it.all_match for it in found)
