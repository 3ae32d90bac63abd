"""Where a model is, and which. This loads no client."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ..errors import RollscopeError

if TYPE_CHECKING:
    from .client import Client

USUAL_KEY = "OPENAI_API_KEY"
MOST_ERRORS_IN_A_ROW = 8
"""The number of failed requests in a row after which an endpoint is given up."""


class RequestError(Exception):
    """The model could not be asked, which says nothing of what it would have said."""


@dataclass(frozen=True)
class Endpoint:
    model: str
    base_url: str
    key: str = field(default="", repr=False)

    def connect(
        self, extra: str, *, retries: int, timeout_s: float, follows_redirects: bool
    ) -> "Client":
        """A client for this endpoint. `extra` is the one to name if its library is missing."""
        try:
            from .client import Client
        except ImportError as error:
            raise RollscopeError(
                f"{extra} needs the extra `{extra}` ({error}): pip install openai"
            ) from None
        return Client(self, retries, timeout_s, follows_redirects=follows_redirects)


def checked_model(name: str, option: str) -> str:
    if not (name.strip() and name.isprintable()):
        raise RollscopeError(f"{option} needs a name")
    return name


def checked_url(base_url: str) -> str:
    try:
        parts = urlsplit(base_url)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or not base_url.isprintable() or " " in base_url:
        raise RollscopeError("--base-url needs a URL such as http://localhost:8000/v1")
    return base_url


def key_in(variable: str | None) -> str:
    """The API key in an environment variable, or in the usual one.

    The messages leave out the variable's name, in case the key itself was given for it.
    """
    key = os.environ.get(variable or USUAL_KEY, "").strip()
    if variable and not key:
        raise RollscopeError("--key-env needs the name of an environment variable that is set")
    if not (key.isascii() and key.isprintable()):
        raise RollscopeError("the key in the environment has characters that cannot be sent")
    return key
