"""The options that name a judge. There is no default one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ...db.chat.endpoint import Endpoint, checked_model, checked_url, key_in
from ...db.errors import RollscopeError
from ...db.limits import JUDGE_CONCURRENCY, JUDGE_CONTEXT_TOKENS
from .options import key_env_option

if TYPE_CHECKING:
    from ...db.asking.judge import Judge

_JUDGE = "The judge"


@dataclass
class JudgeOptions:
    judge: Annotated[
        str | None,
        Option("--judge", metavar="MODEL", envvar="ROLLSCOPE_JUDGE", rich_help_panel=_JUDGE,
               help="The model, as the server names it."),
    ] = None  # fmt: skip
    base_url: Annotated[
        str | None,
        Option("--base-url", metavar="URL", envvar="ROLLSCOPE_BASE_URL", rich_help_panel=_JUDGE,
               help="An OpenAI-compatible endpoint, usually ending in /v1."),
    ] = None  # fmt: skip
    key_env: Annotated[str | None, key_env_option(_JUDGE)] = None
    concurrency: Annotated[
        int,
        Option("--concurrency", min=1, max=256, metavar="N", rich_help_panel=_JUDGE,
               help="Requests at once."),
    ] = JUDGE_CONCURRENCY  # fmt: skip
    context_tokens: Annotated[
        int,
        Option("--context-tokens", min=500, max=10**8, metavar="N", rich_help_panel=_JUDGE,
               help="The judge's window. Longer transcripts are shortened."),
    ] = JUDGE_CONTEXT_TOKENS  # fmt: skip

    def judge_or_nobody(self) -> "Judge":
        """The judge, with an empty model or URL where none was given."""
        from ...db.asking.judge import Judge

        model = checked_model(self.judge, "--judge") if self.judge else ""
        url = checked_url(self.base_url) if self.base_url else ""
        endpoint = Endpoint(model, url, key_in(self.key_env))
        return Judge(endpoint, self.concurrency, self.context_tokens)

    def required_judge(self) -> "Judge":
        if not (self.judge and self.base_url):
            raise RollscopeError(
                "there is no default judge: give --base-url URL and --judge MODEL, "
                "or set ROLLSCOPE_BASE_URL and ROLLSCOPE_JUDGE"
            )
        return self.judge_or_nobody()
