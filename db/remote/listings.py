"""What lies in remote folders. A listing answers every question until it is forgotten."""

from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from hashlib import blake2b
from pathlib import Path
from typing import Any

from .clients import reaching

RemoteStamp = tuple[int, int]
"""A size, and a digest of the version."""
FolderListing = dict[str, RemoteStamp]
Listings = dict[str, FolderListing]
"""Each folder's listing, by its path."""

FOLDER: RemoteStamp = (-1, 0)
_VERSIONS = ("ETag", "etag", "generation", "blob_id", "mtime", "LastModified")

_listings: Listings = {}
_hosts: set[str] = set()
"""The hosts that the user named. No other is asked, whatever a file or a database says."""


def known() -> Listings:
    return _listings


def adopt(listings: Listings) -> None:
    """Take over what another process has listed."""
    global _listings
    _listings = listings
    allow(listings)


def allow(paths: Iterable[str]) -> None:
    _hosts.update(map(_host_of, paths))


def forget() -> None:
    adopt({})


def survey(root: str, is_passed_over: Callable[[str], bool], marker: str) -> dict[str, RemoteStamp]:
    """Every file at or below a path. A folder with the `marker` stands for only that."""
    allow([root])
    parent, _, name = root.rpartition("/")
    with reaching(root) as (client, key, _):
        client.invalidate_cache()  # not every client can be told to keep none
        info = client.info(key)
        if info["type"] != "directory":
            _listings[parent] = listing(parent) | {name: stamp_in(info)}
            return {root: stamp_in(info)}
        if client.isfile(f"{key}/{marker}"):
            found = {marker: client.info(f"{key}/{marker}")}
        else:
            start = len(client._strip_protocol(info["name"]).rstrip("/")) + 1
            found = {
                it[start:]: _followed(client, of)
                for it, of in client.find(key, detail=True).items()
            }
    files: dict[str, RemoteStamp] = {}
    _listings[root] = {}
    for inner, info in found.items():
        *folders, name = parts = inner.split("/")
        if info["type"] == "file" and all(it not in ("", ".", "..") for it in parts):
            folder = root
            for part in folders:
                _listings[folder][part] = FOLDER
                _listings.setdefault(folder := f"{folder}/{part}", {})
            _listings[folder][name] = stamp_in(info)
            if not any(map(is_passed_over, parts)):
                files[f"{folder}/{name}"] = _listings[folder][name]
    return files


def stamp(path: str) -> RemoteStamp | None:
    """The stamp of a file or folder, if there is one. A folder's changes with the names in it."""
    parent, _, name = path.rpartition("/")
    found = FOLDER if _listings.get(path) else listing(parent).get(name)
    return (-1, _digest(sorted(listing(path)))) if found == FOLDER else found


def is_file(path: str) -> bool:
    parent, _, name = path.rpartition("/")
    return not _listings.get(path) and listing(parent).get(name, FOLDER) != FOLDER


def glob(folder: str, pattern: str) -> Iterator[Path]:
    first, _, rest = pattern.partition("/")
    if first == "**":
        yield from glob(folder, rest)
    for name, found in listing(folder).items():
        if first == "**" and found == FOLDER:
            yield from glob(f"{folder}/{name}", pattern)
        elif first != "**" and fnmatchcase(name, first):
            if not rest:
                yield Path(folder, name)
            elif found == FOLDER:
                yield from glob(f"{folder}/{name}", rest)


def names_now(folder: str) -> list[str]:
    allow([folder])
    return list(_listed(folder))


def stamp_in(info: dict[str, Any]) -> RemoteStamp:
    return info["size"], _digest(next((str(info[it]) for it in _VERSIONS if info.get(it)), ""))


def listing(folder: str) -> FolderListing:
    if folder not in _listings:
        parent, _, name = folder.rpartition("/")
        is_absent = parent in _listings and _listings[parent].get(name) != FOLDER
        _listings[folder] = {} if is_absent else _listed(folder)
    return _listings[folder]


def _listed(folder: str) -> FolderListing:
    """Ask the host for a folder's listing. It is empty where that is missing or forbidden."""
    if _host_of(folder) not in _hosts:
        return {}
    try:
        with reaching(folder) as (client, key, _):
            found = [_followed(client, it) for it in client.ls(key, detail=True)]
    except OSError:
        return {}
    return {
        it["name"].rstrip("/").rpartition("/")[2]: stamp_in(it) if it["type"] == "file" else FOLDER
        for it in found
        if it["name"].rstrip("/") != key
    }


def _followed(client: Any, info: dict[str, Any]) -> dict[str, Any]:
    if info["type"] == "link" and client.exists(info["name"]):
        return client.info(info["name"]) | {"name": info["name"]}
    return info


def _host_of(path: str) -> str:
    return "/".join(path.split("/")[:3])


def _digest(value: object) -> int:
    return int.from_bytes(blake2b(ascii(value).encode(), digest_size=7).digest())
