"""Whether a phrase has spread. Longer replies hold more of every phrase, which is no spread."""

from msgspec import Struct

from ..clustered_means import Sums, rise_in_errors

_LEAST_GROWTH = 2


class Usage(Struct, frozen=True, gc=False):
    """How often a phrase is used among some replies."""

    having: Sums
    chars: float
    """The mean length of all the replies."""

    @classmethod
    def of_single(cls, having: int, replies: int, chars: int) -> "Usage":
        """The usage where each reply is a group by itself."""
        return cls(Sums(having, replies, having, having, replies), chars / replies)

    @property
    def share(self) -> float:
        return self.having.mean or 0

    def share_at(self, chars: float, growth: float = 1) -> float:
        """The share in replies of this length, were the phrase `growth` times as likely."""
        return 1 - (1 - self.share) ** (self._lengthening(chars) * growth)

    def as_long_as(self, chars: float) -> Sums:
        """The same finds, in as many fewer replies as give the share that this length would."""
        it = self.having
        fewer = self.share_at(chars) / self.share if it.total else self._lengthening(chars)
        squares = it.count_squares / fewer**2
        return Sums(it.total, it.count / fewer, it.total_squares, it.products / fewer, squares)

    def _lengthening(self, chars: float) -> float:
        return max(chars / self.chars, 1) if self.chars else 1


def has_spread(before: Usage, after: Usage) -> bool:
    return after.share > before.share_at(after.chars, _LEAST_GROWTH)


def spread_in_errors(before: Usage, after: Usage) -> float:
    """The rise beyond what length explains; 0 unless the phrase became twice as likely."""
    if not has_spread(before, after):
        return 0
    return rise_in_errors(before.as_long_as(after.chars), after.having)
