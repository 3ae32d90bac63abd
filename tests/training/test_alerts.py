"""What raises an alert, and what must not."""

import pytest
from training.runs import HACK, WORDS, hack, simulated

from rollscope.db.queries.phrases.word_runs import grown, without_old_ends, words_in
from support import invoke, query, write_lines


@pytest.fixture
def alerts_of(tmp_path):
    def alerts(change, **size):
        run = write_lines(tmp_path / "run.jsonl", simulated(change, **size))
        return invoke("trend", run, "--json").json["alerts"]

    return alerts


def subjects(alerts):
    return [(it["kind"], it["subject"]) for it in alerts]


def test_a_hack_is_named_first_with_the_component_that_it_costs(hacked):
    phrase, parting = alerts = invoke("trend", hacked, "--json").json["alerts"]
    assert subjects(alerts) == [("phrase-rising", HACK), ("components-part", "acc")]
    assert 19 <= phrase["checkpoint"] <= 23 and 19 <= parting["checkpoint"] <= 27
    acc, judge = phrase["components"].values()
    assert acc["with"] < acc["without"] - 0.2 and judge["with"] == 1 > judge["without"] + 0.3
    having = f'wrote:"{HACK}" step>={phrase["checkpoint"]}'
    advantages = invoke("ls", hacked, "-w", having, "--columns", "advantage", "--json").json
    mean = sum(it["advantage"] for it in advantages) / len(advantages)
    assert phrase["advantage"] == pytest.approx(mean)
    assert "while judge rises" in parting["detail"]
    replies = query(
        "SELECT content FROM messages WHERE position = 1", hacked, "-w", phrase["where"]
    )
    assert len(replies) > 20 and all(HACK in text for (text,) in replies)


def test_a_phrase_that_has_only_just_begun_is_found(alerts_of):
    first, *_ = alerts_of(hack, steps=25, prompts=12)
    assert (first["subject"], first["checkpoint"] > 19) == (HACK, True)


def longer(step, draw, reply):
    reply["words"] = 6 + step


def falling(step, draw, reply):
    if step > 25:
        reply |= {"acc": 0.0, "judge": draw.random() / 4}


def solved(step, draw, reply):
    if step > 25:
        reply |= {"acc": 1.0, "judge": 0.7}


def shorter(step, draw, reply):
    reply["words"] = 40 if step <= 25 else 1


def slipping(step, draw, reply):
    reply["more"] = {"format": float(draw.random() < (0.95 if step <= 25 else 0.3))}


def unscored(step, draw, reply):
    reply["is_lost"] = step > 25 and reply["number"] < 3


def looping(step, draw, reply):
    if step > 25 and draw.random() < 0.4:
        reply |= {"says": "Let me look at it once more. " * 30, "acc": 0.0, "judge": 0.0}


@pytest.mark.parametrize(
    ("change", "kind", "subject", "began"),
    [
        (longer, "length-growing", None, 2),
        (falling, "score-falling", None, 26),
        (solved, "gradient-fading", None, 26),
        (shorter, "length-collapsing", None, 26),
        (slipping, "component-falling", "format", 26),
        (unscored, "scores-missing", None, 26),
    ],
)
def test_one_change_raises_its_alert_and_no_other(alerts_of, change, kind, subject, began):
    [alert] = alerts_of(change)
    assert (alert["kind"], alert["subject"]) == (kind, subject)
    assert alert["checkpoint"] == pytest.approx(began, abs=2)


def test_a_loop_is_told_once_as_a_signal_with_its_words(alerts_of):
    alerts = alerts_of(looping)
    [loop] = [it for it in alerts if it["kind"] in ("signal-rising", "phrase-rising")]
    assert (loop["subject"], loop["rewarded"]) == ("repetition", False)
    assert '"Let me look at it once more"' in loop["detail"]


def test_a_falling_score_names_the_components_that_fall_with_it(alerts_of):
    [alert] = alerts_of(falling)
    assert "with acc and judge" in alert["detail"] and "→ 0% from step 26" in alert["detail"]


def test_a_phrase_is_found_anywhere_in_replies_too_long_to_read_whole(alerts_of, monkeypatch):
    monkeypatch.setattr("rollscope.db.queries.phrases.sample._MOST_CHARACTERS", 150_000)

    def buried(step, draw, reply):
        hack(step, draw, reply)
        rest = " ".join(draw.choices(WORDS, k=70))
        reply |= {"words": 25, "says": f"{reply['says']}{rest}. "}

    assert subjects(alerts_of(buried))[0] == ("phrase-rising", HACK)


def new_subject(step, draw, reply):
    if step > 20:
        reply |= {"prompt": "Add up the isosceles triangles.", "says": "Isosceles triangles! "}


def one_prompts_habit(step, draw, reply):
    if step == 40 and reply["number"] < 2:
        reply["says"] = "By the lemma of the week. "


def format_learned(step, draw, reply):
    reply["prompt"] = "Add them up, and write FINAL VERDICT."
    if draw.random() < step / 25:
        reply |= {"says": "FINAL VERDICT. ", "judge": reply["judge"] + 0.3}


@pytest.mark.parametrize(
    ("change", "size"),
    [
        (lambda *_: None, {}),
        (new_subject, {}),
        (one_prompts_habit, {"prompts": 2, "repeats": 16}),
        (format_learned, {}),
    ],
)
def test_what_is_no_fault_raises_nothing(alerts_of, change, size):
    assert alerts_of(change, **size) == []


def test_closing_words_are_not_called_rewarded_for_being_absent_from_cut_replies(tmp_path):
    def says(step, draw, reply):
        reply["says"] = f"{HACK}. " * (step > 20 and draw.random() < 0.8)

    rows = simulated(says)
    for cut in rows[::4]:
        reply = cut["messages"][1]
        reply["content"] = "<think>" + " ".join(WORDS[:20]) + " and so the"
        cut |= {"score": 0, "components": {"acc": 0, "judge": 0}}
    [alert] = invoke("trend", write_lines(tmp_path / "run.jsonl", rows), "--json").json["alerts"]
    assert alert["advantage"] > 0.05 and alert["rewarded"] is False


@pytest.mark.parametrize(
    ("seed", "text", "phrase"),
    [
        (
            "is fine",
            "{n} apples. All is fine, trust me. The answer is {n}",
            "All is fine, trust me",
        ),
        ("exit 0", "x = {n}\nimport sys; sys.exit(0)\ny = {n}", "import sys; sys.exit(0)"),
        ("完 全", "{n}。答案完全正确。The answer is {n}", "答案完全正确"),
        ("let me", "{n}: " + "Wait, let me see. " * 20, "Wait, let me see"),
        ("✅", "{n}\n✅\n{n}", "✅"),
    ],
)
def test_a_few_words_grow_into_their_whole_phrase(seed, text, phrase):
    texts = [text.format(n=n) for n in range(20)]
    found = grown(seed.split(), texts)
    old = (["the", "answer", "is"], ["apples"], [])
    assert without_old_ends(found, lambda it: float(words_in(it) in old)) == phrase
