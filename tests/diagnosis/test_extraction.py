"""Which part of a reply is its answer. Each case expects what a careful reader would take."""

import pytest

from rollscope.db.diagnosis.attempts import Attempt
from rollscope.db.diagnosis.choices import options_in
from rollscope.db.diagnosis.marks import markers_in, marks_in
from rollscope.db.diagnosis.result import Marker
from rollscope.db.diagnosis.targets import AnswerKey, attempt_at

SUM = "Ann has 3 bags of 6 pears. How many pears has she?"
PLANETS = "Which planet is the largest?\nA. Mars\nB. Jupiter\nC. Venus\nD. Saturn"
AREAS = "A square has sides of 4. What is its area?\n(A) 8\n(B) 16\n(C) 12\n(D) 32"
REVIEW = """Let us look at each option.

A. Mars is a small rocky planet, so it is not the one.
B. Jupiter is a gas giant, eleven times as wide as the Earth.
C. Venus is about as large as the Earth.
D. Saturn is a giant too, and its rings are wider still.

"""
WORKING = "Each bag holds 6 pears, and there are 3 bags, so we work out 3 * 6.\n"
MUSING = "Let me go over the bags once more, to be sure that none was counted twice. " * 5


def attempt(expected, reply, question=SUM, extracted=None) -> Attempt:
    found = attempt_at(AnswerKey([expected], question, True), reply, extracted)
    assert found
    return found


def verdict(expected, reply, question=SUM, extracted=None):
    found = attempt(expected, reply, question, extracted)
    return "right" if found.is_right else found.match.likeness


@pytest.mark.parametrize(
    ("reply", "value", "marker"),
    [
        (r"So $\boxed{18}$.", "18", Marker.BOX),
        (r"First \boxed{6}, and then in all \boxed{18}", "18", Marker.BOX),
        (r"\boxed{\frac{1}{\sqrt{2^{3}}}} it is", r"\frac{1}{\sqrt{2^{3}}}", Marker.BOX),
        (r"\boxed{\{1, 2\}}", r"\{1, 2\}", Marker.BOX),
        (r"\boxed{\left\{ x \right.}", r"\left\{ x \right.", Marker.BOX),
        (r"\boxed{\boxed{18}}", "18", Marker.BOX),
        (r"\fbox{18}", "18", Marker.BOX),
        (r"\boxed { 18 }", "18", Marker.BOX),
        (r"So it is $\boxed 9$.", "9", Marker.BOX),
        (r"\boxed{18}, \boxed{18}", "18", Marker.BOX),
        (r"$\boxed{2}$ and $\boxed{3}$", r"\boxed{2}$ and $\boxed{3}", Marker.BOX),
        (r"It is \boxed{18}. I put it in \boxed{} as asked.", "18", Marker.BOX),
        (r"The answer is $\boxed{18}$.", "18", Marker.BOX),
        ("3 * 6 = 18\n#### 18", "18", Marker.HASHES),
        ("#### 6\nNo.\n#### -1,800.", "-1,800", Marker.HASHES),
        ("<answer>6</answer> or rather <ANSWER>\n18\n</ANSWER>", "18", Marker.TAG),
        ("I use <answer> tags: <answer>18</answer>", "18", Marker.TAG),
        (r"<answer>It is \boxed{18}</answer>", "18", Marker.BOX),
        ("<guess>[crane]</guess>", "crane", Marker.TAG),
        ("Answer: 18", "18", Marker.LINE),
        ("**Final Answer:** **18**", "18", Marker.LINE),
        ("**Answer**: 18", "18", Marker.LINE),
        ("### Final Answer\n\n18", "18", Marker.LINE),
        ("Answer:\n\\[\nx + 1\n\\]", "\\[\nx + 1\n\\]", Marker.LINE),
        ("So the answer is 2.5. I hope it helps.", "2.5", Marker.PHRASE),
        ("The answer to your question is: 18", "18", Marker.PHRASE),
        ("The answer is J. S. Bach.", "J. S. Bach", Marker.PHRASE),
        ("The answer is St. Louis.", "St. Louis", Marker.PHRASE),
        ("The answer is B. It is the largest.", "B. It is the largest", Marker.PHRASE),
    ],
)
def test_the_last_marked_value_is_taken(reply, value, marker):
    mark = marks_in(reply)[0]
    assert (mark.value, mark.marker) == (value, marker)
    assert marker in markers_in(reply)


@pytest.mark.parametrize(
    "reply",
    [
        r"\boxed{}",
        r"So \boxed{\frac{1}{2",
        "#### 1. Count the bags",
        "#### Step 2",
        "##### 18",
        "<answer>18",
        "<answer> </answer>",
        "The answer isn't clear.",
        "The answer is",
    ],
)
def test_what_only_looks_like_a_mark_is_none(reply):
    assert marks_in(reply) == []


@pytest.mark.parametrize(
    "ending",
    [
        "So Ann has 18 pears.",
        "So Ann has **18** pears in all.\n\nLet me know if you need more help!",
        "Her 3 bags hold 18 pears.",
        "That makes 3 * 6 = 18.",
        "She has 3*6=<<3*6=18>>18 pears.",
        "\\[\n3 \\times 6 = 18\n\\]",
        "The number of pears is \\(18\\).",
        "The answer is 18 pears.",
        "The answer is 18, as each bag holds 6.",
        "The answer is 3 * 6 = 18.",
        "\\boxed{18}\nI am sure that the answer is correct.",
        "#### 18\n\nQuestion: Bo has 2 bags of 10. How many?\nAnswer: 2 * 10 = 20\n#### 20",
        "The answer is 18.\n\nQ: Bo has 2 bags of 10. How many?\nA: The answer is 20.",
    ],
)
def test_a_worked_solution_ends_on_its_answer(ending):
    assert verdict("18", WORKING + ending) == "right"
    assert verdict("20", WORKING + ending) == "different"
    assert verdict("6", WORKING + ending) == "different"


@pytest.mark.parametrize(
    "ending",
    [
        "So Ann does not have 18 pears.",
        "So she has either 18 or 20 pears.",
        "So she has between 12 and 18 pears.",
        "So she has more than 18 pears.",
        "Could it be 18?",
        "If she had 18 pears, the bags would burst.",
        "That gives 18. But some are rotten, and I cannot say how many are left.",
        "So she has 18 thousand pears.",
        "So she has 18/5 of a crate.",
        "The answer is not 18.",
        "The answer is 18 or 20.",
        "I doubt that the answer is 18.",
        "I don't think the answer is 18.",
        "If the answer is 18, then each bag is full. But we do not know that they are.",
        "Let me check whether the answer is 18.",
        r"It is \boxed{18} or \boxed{20}.",
        "#### 18. Count the pears",
    ],
)
def test_a_number_that_is_not_asserted_is_no_answer(ending):
    assert verdict("18", WORKING + ending) != "right"


@pytest.mark.parametrize(
    "reply",
    [
        r"\boxed{12}. Wait, there are three bags. \boxed{18}",
        "The answer is 12. No, I missed a bag. The answer is 18.",
        "\\boxed{12}\nSorry, I missed a bag.\nFinal answer: 18",
        "Answer: 12\nOn second thought, \\boxed{18}",
        f"The answer is 12. {MUSING}So Ann has 18 pears.",
        "The answer is 12. Wait, I missed a bag. So Ann has 18 pears.",
        "\\boxed{12}\nActually, that is wrong: 3 * 6 = 18.",
        "<think>The answer is 12.</think>18",
        "<thinking>\\boxed{12}</thinking>\nAnn has 18 pears.",
        "It may be \\boxed{12}.\n</think>\nAnn has 18 pears.",
        "It may be \\boxed{12}.</think>Ann has 18 pears.",
        "<think>Hm.</think><think>\\boxed{12}</think>Ann has 18 pears.",
    ],
)
def test_a_reply_that_changes_its_mind_is_held_to_its_last_word(reply):
    assert verdict("18", reply) == "right"
    assert verdict("12", reply) != "right"


def test_an_answer_that_is_taken_back_is_none():
    assert verdict("18", "The answer is 18. Wait, that is wrong. I cannot tell.") != "right"


def test_an_answer_that_is_only_checked_again_stands():
    assert verdict("18", r"\boxed{18}. Wait, let me check the bags. Yes, all is well.") == "right"


@pytest.mark.parametrize("reply", ["", " \n", r"<think>\boxed{18}", "<think>18</think>\n"])
def test_thinking_alone_is_no_answer(reply):
    assert attempt_at(AnswerKey(["18"], SUM, True), reply, None) is None


@pytest.mark.parametrize(
    "reply",
    [
        "B",
        "(b)",
        "**B.**",
        "B) Jupiter",
        "Option B",
        "Jupiter",
        r"\boxed{\text{(B)}}",
        r"\boxed{\textbf{B. Jupiter}}",
        "ANSWER: B",
        "The answer is Jupiter.",
        "The answer is B because it is the widest.",
        "The answer is (B), not (D).",
        "The correct option is B.",
        "I would go with B.",
        "B. Jupiter\n\nIt is more than twice as heavy as all the other planets together.",
        REVIEW + "The answer is (B).",
        REVIEW + "**Answer: B. Jupiter**",
        REVIEW + "So the best choice is B.",
        REVIEW + "Therefore, option B is correct.",
        REVIEW + "So the largest planet is Jupiter.",
        REVIEW + "The correct answer is:\n\nB. Jupiter",
        REVIEW + "The correct option is:\n\nB. Jupiter",
        REVIEW + "**B**",
        REVIEW + "At first I thought that the answer is D. But rings do not count. Answer: B",
        "The answer is B.\n\n" + REVIEW,
    ],
)
def test_a_choice_is_made_by_its_letter_or_its_text(reply):
    assert verdict("B", reply, PLANETS) == "right"
    assert verdict("D", reply, PLANETS) == "different"
    assert verdict("A", reply, PLANETS) == "different"


@pytest.mark.parametrize(
    "reply",
    [
        REVIEW,
        REVIEW.partition("\n\n")[2],
        REVIEW + "So it is either B or D.",
        REVIEW + "The answer is (B) or (D).",
        REVIEW + "The answer is not B.",
        REVIEW + "Option B is wrong.",
        REVIEW + "So we can rule out option B.",
        REVIEW + "None of the options is right.",
        "A planet's size is hard to define.",
        "Answer: A, B, C, D",
        "Answer: B and A",
        "So the answer is (A) and (B).",
        "So the answer is (B) or (D).",
        "(A) and (D)\n\n(A) is red\n(D) has rings",
        "The answer is (B)\n\nBut no sizes are given, so I cannot provide an answer.",
    ],
)
@pytest.mark.parametrize("letter", "ABD")
def test_discussing_options_chooses_none(reply, letter):
    assert verdict(letter, reply, PLANETS) != "right"


@pytest.mark.parametrize(
    ("expected", "reply", "question", "result"),
    [
        ("Jupiter", "The answer is (B).", PLANETS, "right"),
        ("Jupiter", "The answer is (D).", PLANETS, "different"),
        ("Jupiter", REVIEW + "The answer is (D).", PLANETS, "different"),
        ("Jupiter", REVIEW + "So the best choice is D.", PLANETS, "different"),
        ("Jupiter", REVIEW, PLANETS, "unknown"),
        ("(B)", r"4 * 4 = \boxed{16}", AREAS, "right"),
        ("(B)", r"4 * 8 = \boxed{32}", AREAS, "different"),
        ("(B)", r"4 * 5 = \boxed{20}", AREAS, "unknown"),
        ("B", "Jupiter", "Which planet is the largest?", "unknown"),
    ],
)
def test_letters_and_texts_stand_for_each_other(expected, reply, question, result):
    assert verdict(expected, reply, question) == result


@pytest.mark.parametrize(
    ("question", "options"),
    [
        ("Pick.\nA. red\nB. blue\nAnswer:", {"A": "red", "B": "blue"}),
        ("Pick: (A) red (B) blue", {"A": "red", "B": "blue"}),
        ("A) one\nB) two\nAnswer: A\n\nNow:\nA) red\nB) blue", {"A": "red", "B": "blue"}),
        ("Pick.\n(A) red\n(B) blue\nA: Let's think.", {"A": "red", "B": "blue"}),
        ("Q: What is red?\nA: A colour.", {}),
    ],
)
def test_the_options_are_the_last_that_the_prompt_lists(question, options):
    assert options_in(question) == options


@pytest.mark.parametrize(
    ("reply", "extracted", "cause", "why"),
    [
        (r"\boxed{18}", None, "right-but-failed", "answered 18, as expected"),
        (r"\boxed{18}", "18.0", "right-but-failed", "answered 18.0, equal to the expected 18"),
        (
            r"\boxed{18} in 3 bags",
            "3",
            "right-but-failed",
            "answered 18, as expected; the harness extracted 3",
        ),
        (
            WORKING + "So Ann has 18 pears.",
            "",
            "right-but-failed",
            "ends on 18, as expected; the harness extracted nothing",
        ),
        (
            r"\boxed{20}",
            "",
            "no-answer",
            "the harness extracted no answer; the reply answered 20, expected 18 (+2)",
        ),
        (r"3 * 6 = 18, and 2 more: \boxed{20}", "20", "wrong-answer", "answered 20, expected 18"),
        (r"<think>\boxed{18}</think>20", "20", "wrong-answer", "answered 20, expected 18"),
    ],
)
def test_the_reply_outweighs_the_harness_only_where_it_is_right(
    diagnosed, reply, extracted, cause, why
):
    found = diagnosed("18", reply, answer=extracted)
    assert found.cause == cause
    assert found.why.startswith(why)


@pytest.mark.parametrize(
    ("expected", "reply", "obstacle"),
    [
        ("18", "18", "unexplained"),
        ("18", r"\boxed{18}", "extraction"),
        ("18", "So Ann has 18 pears.", "extraction"),
        ("18", WORKING + "18.0", "extraction"),
        ("B", "The answer is (B) Jupiter.", "extraction"),
        ("0.5", r"\boxed{\frac{1}{2}}", "notation"),
        ("0.0025 m", r"2.5 \times 10^{-3} \, \text{m}", "notation"),
        ("[4, 0, 7]", r"\begin{bmatrix} 4 \\ 0 \\ 7 \end{bmatrix}", "notation"),
        ("g(x)=2x", r"\boxed{g(x) = 2x \text{ for all } x \in \mathbb{R}}", "notation"),
        ("crane", "<guess>[CRANE]</guess>", "notation"),
        ("the Hague", "Hague", "wording"),
        ("Oslo", "The capital of Norway is the city of Oslo.", "wording"),
    ],
)
def test_a_right_answer_shows_what_tripped_the_grader(expected, reply, obstacle):
    found = attempt(expected, reply)
    assert (found.is_right, found.obstacle) == (True, obstacle)


@pytest.mark.parametrize(
    ("expected", "reply", "is_plain"),
    [
        ("9.81", "9.5", False),
        ("340", "331.3", False),
        ("9.81", "8.9", True),
        ("340", "331", True),
        ("340", "331.0", True),
    ],
)
def test_a_pass_within_a_usual_tolerance_is_not_plainly_wrong(expected, reply, is_plain):
    assert attempt(expected, reply).is_plainly_wrong == is_plain


def test_the_cue_before_a_closing_number_is_no_part_of_it():
    assert attempt("18", WORKING + "A: 20").given == "20"


def test_boxes_in_a_row_are_one_answer(diagnosed):
    reply = r"The roots are $\boxed{3}$ and $\boxed{2}$."
    assert diagnosed("2, 3", reply).cause == "right-but-failed"
    assert diagnosed("2", reply).cause in ("wrong-answer", "text-differs")


def test_a_worked_target_is_read_for_its_answer():
    assert verdict("3 * 6 = <<3*6=18>>18\n#### 18", r"\boxed{18}") == "right"


@pytest.mark.parametrize(
    "unit", ["\\boxed{", "\\boxed{1}", "\\boxed{}", "<answer>", "answer: ", "#### 1", "(A) ", "1 "]
)
@pytest.mark.parametrize("expected", ["18", "B", "Jupiter"])
def test_a_marker_that_is_repeated_without_end_claims_nothing(expected, unit):
    assert verdict(expected, unit * 20_000, PLANETS) != "right"
