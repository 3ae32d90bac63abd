"""An answer to a single target, as it was found in a reply, and how near it comes."""

from difflib import get_close_matches
from typing import Literal

from msgspec import Struct

from . import choices, meaning
from .equality import Agreement, is_short
from .likeness import RIGHT, Match
from .result import Obstacle

Taken = Literal["identical", "whole", "marked", "closing", "prose"]
"""How the answer was found: the whole text, which may be the target itself; a marked value; the
value in the closing sentence; or words somewhere in a longer statement."""

_MOST_WEIGHED = 50
_OF_SPELLING = ("letter case", "accents", "punctuation")


class Attempt(Struct, gc=False):
    given: str
    """The value that the reply gives, else the whole reply."""
    match: Match
    taken: Taken
    wanted: list[str]
    """The values that were looked for, which may be less than the whole targets."""
    key: str | None = None
    """Text that is the same for answers of equal value."""
    extracted: str | None = None
    """What the harness took for the answer, where we took another from the reply."""
    is_plainly_wrong: bool = False
    """Whether it is another plain number or choice, which no fair grader would accept."""

    @property
    def is_right(self) -> bool:
        return self.match.likeness in RIGHT

    @property
    def is_verbatim(self) -> bool:
        return self.match.words in self.wanted

    @property
    def nearest(self) -> str:
        """Of the values that were looked for, the one most like the answer."""
        if not self.wanted[1:]:
            return self.wanted[0]
        by_case = {it.casefold()[:80]: it for it in reversed(self.wanted[:_MOST_WEIGHED])}
        return by_case[get_close_matches(self.match.words.casefold()[:80], by_case, 1, 0)[0]]

    @property
    def agreement(self) -> Agreement:
        likeness, note = self.match.likeness, self.match.note
        if likeness == "equal" or self.is_plainly_wrong:
            return Agreement("same" if likeness == "equal" else "differs", note)
        is_other_name = likeness == "unknown" and is_short(self.given) and is_short(self.wanted[0])
        is_off = is_other_name or likeness in ("close", "different")
        return Agreement("doubtful" if is_off else "unknown", note)

    @property
    def obstacle(self) -> Obstacle:
        """What tripped a grader that failed it, if it is right."""
        if self.taken == "identical":
            return "unexplained"
        if self.extracted is not None or self.taken == "closing":
            return "extraction"
        if self.taken == "marked" and self.is_verbatim:
            return "extraction"
        if self.taken == "prose":
            return "wording"
        words, note = self.match.words, self.match.note
        if any(map(choices.letter_of, self.wanted[:1])) and not (note or choices.letter_of(words)):
            return "extraction"  # the letter, with the option's text after it
        is_respelled = note in _OF_SPELLING and not self.match.is_mention
        return "notation" if is_respelled or meaning.is_mathematics(words) else "wording"
