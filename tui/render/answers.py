"""A judge's answer about one rollout. What it said is text like any other."""

from collections.abc import Iterable, Iterator, Sequence

from rich.text import Text

from ...db.answer import Answer, marked
from .blocks import Block, Heading, Paragraph
from .text import joined, one_line, styled

_LONGEST_QUESTION, _LONGEST_VALUE = 300, 400


def value_text(answer: Answer) -> Text:
    value = one_line(answer.value, _LONGEST_VALUE)
    if answer.is_unverified:
        return styled((marked(value), "bad"))
    return styled((value, "accent" if answer.is_a_claim and answer.question.type != "text" else ""))


def with_reason(answer: Answer, *, shows_value: bool = True) -> Text:
    """An answer's value and reason. A free-text answer is its own reason."""
    reason = "" if answer.question.type == "text" else one_line(answer.reason, _LONGEST_VALUE)
    if shows_value or not reason:
        return joined([value_text(answer), reason])
    return joined([("(unverified)" if answer.is_unverified else "", "bad"), reason], " ")


def named(answer: Answer, text: Text) -> Text:
    return styled((f"{answer.name}: ", "quiet"), text)


def in_brief(answers: Sequence[Answer]) -> Iterator[Text]:
    """Lines for some answers: the first with its reason, then the others' values together."""
    yield from (named(it, with_reason(it)) for it in answers[:1])
    rest = [it for it in answers[1:] if it.value != answers[0].reason]
    if rest:
        yield joined([named(it, value_text(it)) for it in rest])


def in_full(answer: Answer) -> Iterator[Block]:
    yield Heading(f"ask.{answer.name}", f"by {one_line(answer.judge or '')}")
    yield Paragraph((question_text(answer.question.text), "quiet"))
    yield Paragraph(value_text(answer))
    yield from [Paragraph(answer.reason)] if answer.reason else []
    yield from evidence_notes(answer)


def evidence_notes(answer: Answer) -> Iterator[Paragraph]:
    if answer.quote:
        yield Paragraph((f"“{one_line(answer.quote)}”", "key" if answer.verified else ""))
    if answer.verified is False:
        fault = "These words are not in the transcript." if answer.quote else "It gave no quote."
        yield Paragraph((fault, "bad"))
    if answer.cut:
        yield Paragraph(("The judge read a shortened transcript.", "quiet"))


def examples(answers: Iterable[tuple[str, Answer]]) -> Iterator[Block]:
    """Answers with their reasons and quotes, each after the name of its rollout."""
    for name, answer in answers:
        yield Paragraph()
        yield Paragraph(joined([(name, "heading"), value_text(answer)]))
        notes = [Paragraph(one_line(answer.reason, _LONGEST_VALUE))] if answer.reason else []
        for note in [*notes, *evidence_notes(answer)]:
            note.indent = 2
            yield note


def question_text(text: str) -> str:
    return one_line(text, _LONGEST_QUESTION)
