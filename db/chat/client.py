"""Chat completions through the official library, which only an extra installs."""

from typing import Any

import openai

from .completions import ChatReply, reply_in
from .endpoint import Endpoint, RequestError

_LONGEST_ERROR = 500
_SHORTEST_SECRET = 8
_HIDDEN = "[key]"
_OLD_LIMIT, _NEW_LIMIT = "max_tokens", "max_completion_tokens"


class Client:
    """A client of one endpoint, for many threads at once. The library retries, with back-off."""

    def __init__(
        self, endpoint: Endpoint, retries: int, timeout_s: float, *, follows_redirects: bool
    ) -> None:
        self._model, self._key = endpoint.model, endpoint.key
        self._limit_name = _OLD_LIMIT
        self._client = openai.OpenAI(
            base_url=endpoint.base_url,
            api_key=endpoint.key or "none",  # it insists on one, though a local server may not
            max_retries=retries,
            timeout=timeout_s,
            http_client=openai.DefaultHttpxClient(follow_redirects=follows_redirects),
        )

    def complete(self, chat: list[Any], max_tokens: int | None = None, **more: Any) -> ChatReply:
        try:
            body, seconds = self._ask({"messages": chat, **more}, max_tokens)
        except openai.APIStatusError as error:
            raise self._failure(f"HTTP {error.status_code}: {error.response.text}") from None
        except openai.OpenAIError as error:
            raise self._failure(f"{error} {error.__cause__ or ''}") from None
        # A short key is a placeholder, and may well be a part of an honest answer.
        if len(self._key) >= _SHORTEST_SECRET:
            body = body.replace(self._key, _HIDDEN)
        try:
            reply = reply_in(body, seconds)
        except (ValueError, RecursionError) as error:
            raise self._failure(f"not a chat completion ({error}): {body}") from None
        reply.trouble = reply.trouble and self._printable(reply.trouble)
        return reply

    def _ask(self, request: dict[str, Any], max_tokens: int | None) -> tuple[str, float]:
        """Post a request, with its token limit under whichever name the server takes.

        The old name goes first: Ollama ignores the new one without a word, whereas OpenAI's
        reasoning models refuse the old one and name the new. Some refuse the two together.
        """
        if max_tokens is None:
            return self._post(request)
        name = self._limit_name
        try:
            return self._post(request | {name: max_tokens})
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if name == _NEW_LIMIT or _NEW_LIMIT not in error.response.text:
                raise
        reply = self._post(request | {_NEW_LIMIT: max_tokens})
        self._limit_name = _NEW_LIMIT
        return reply

    def _post(self, request: dict[str, Any]) -> tuple[str, float]:
        reply = self._client.chat.completions.with_raw_response.create(model=self._model, **request)
        return reply.text, reply.elapsed.total_seconds()

    def _failure(self, reason: str) -> RequestError:
        return RequestError(self._printable(reason))

    def _printable(self, reason: str) -> str:
        reason = reason.replace(self._key, _HIDDEN) if self._key else reason
        return " ".join(reason.split())[:_LONGEST_ERROR]
