"""The fsspec client of each scheme, and its faults as ours."""

import errno
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import RollscopeError
from .urls import LIBRARIES, as_url

_CONNECT_S, _READ_S, _ATTEMPTS = 10, 30, 3
_LONGEST_REASON = 200
_USER_AND_QUERY = re.compile(r"(?<=://)[^/\s]*@|\?[^\s\"']*=[^\s\"']*")


class UnreachableError(RollscopeError):
    """A host that does not answer, or will not let us in. It ends the work in hand."""


class RemotePath(NamedTuple):
    client: Any
    key: str
    scheme: str


@contextmanager
def reaching(path: Path | str) -> Iterator[RemotePath]:
    """The client and key for a path, with the faults of using them turned into ours.

    A missing or forbidden file raises what a local one would. Any other fault is the host's.
    """
    _, marker, host, *inner = str(path).split("/")
    scheme = marker.removesuffix(":")
    try:
        if scheme == "ssh":
            key = "/".join(inner) if inner[:1] == ["~"] else "/" + "/".join(inner)
            yield RemotePath(_client(scheme, host), key, scheme)
        else:
            yield RemotePath(_client(scheme, ""), "/".join([host, *inner]), scheme)
    except (RollscopeError, MemoryError):
        raise
    except (FileNotFoundError, NotADirectoryError):
        raise FileNotFoundError(errno.ENOENT, "No such file or directory") from None
    except PermissionError as error:
        raise PermissionError(errno.EACCES, f"access is refused ({_reason(error)})") from None
    except Exception as error:  # each library has faults of its own
        forget_clients()
        raise UnreachableError(f"{as_url(path)}: {_reason(error)}") from None


def forget_clients() -> None:
    """Drop every client, as a connection that has failed may never recover."""
    _client.cache_clear()


@cache
def _client(scheme: str, host: str) -> Any:
    try:
        library = import_module(LIBRARIES[scheme])
    except ImportError:
        raise RollscopeError(
            f"{scheme}:// needs the {scheme} extra: pip install '.[{scheme}]' in rollscope's folder"
        ) from None
    logging.getLogger(LIBRARIES[scheme]).addHandler(logging.NullHandler())
    # Listings are ours to keep, as a library's own would hide what has changed.
    fresh = {"use_listings_cache": False, "skip_instance_cache": True}
    if scheme == "s3":
        settings = {"connect_timeout": _CONNECT_S, "read_timeout": _READ_S}
        client = library.S3FileSystem(
            config_kwargs=settings | {"retries": {"total_max_attempts": 1}}, **fresh
        )
        client.retries = _ATTEMPTS
        return client
    if scheme == "gs":
        return library.GCSFileSystem(requests_timeout=_READ_S, **fresh)
    if scheme == "hf":
        return library.HfFileSystem(**fresh)
    user, _, address = host.rpartition("@")
    name, _, port = address.partition(":")
    try:
        # Unless told, it would trust any host. `()` stands for the user's own settings.
        return library.SSHFileSystem(
            name, username=user or (), port=int(port) if port else (), known_hosts=(),
            connect_timeout=_CONNECT_S, keepalive_interval=_CONNECT_S, skip_instance_cache=True,
        )  # fmt: skip
    except PermissionError as error:
        raise UnreachableError(f"ssh://{host}: the login is refused ({_reason(error)})") from None


def _reason(error: BaseException) -> str:
    if type(error).__name__ == "NoCredentialsError":
        return "no credentials were found; for a public bucket, set FSSPEC_S3_ANON=true"
    said = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return _USER_AND_QUERY.sub("", " ".join(str(said).split()))[:_LONGEST_REASON].rstrip(".")
