"""Updating the cache: in this process for a command, or as the explorer's child process."""

import os
import pickle
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from ..engine import reason_for
from ..errors import RollscopeError
from . import cache, segments
from .attach import DamagedError
from .background import News
from .manifest import Manifest, load, manifest_stamp
from .request import Request
from .update import OnProgress, Progress, Update
from .writer import with_enough_memory

_POLL_S = 0.4
# A folder that is slow to list is polled less often, so that following stays cheap.
_REST_PER_WORK = 10
_NEWS_INTERVAL_S = 0.2


@with_enough_memory
def update_cache(request: Request, on_progress: OnProgress, *, verify: bool = False) -> Path:
    """With `verify`, a cache whose segments are damaged inside is built again."""
    folder = cache.folder_for(request)
    with write_errors_explained(cache.cache_root()), exclusive(folder, on_progress):
        try:
            Update(folder, request, on_progress, verify=verify).run()
        except (duckdb.Error, DamagedError):
            if not load(folder, Manifest).is_damaged(folder):
                raise
            Update(folder, request, on_progress, verify=True).run()
        finally:
            segments.sweep(folder, load(folder, Manifest))
    cache.trim(cache.size_bound(), keep=folder)
    return folder


@contextmanager
def exclusive(folder: Path, on_progress: OnProgress) -> Iterator[None]:
    """Wait for the folder's lock. Its last holder may delete the folder, so it is made anew."""
    while True:
        try:
            folder.mkdir(mode=0o700)
        except FileExistsError:
            if folder.is_file():
                raise
        with cache.locked(folder, _NEWS_INTERVAL_S) as is_mine:
            if is_mine:
                yield
                return
        on_progress(Progress(waiting=True))


@contextmanager
def write_errors_explained(destination: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RollscopeError(f"cannot write {destination}: {error.strerror}") from None
    except duckdb.Error as error:
        raise RollscopeError(f"cannot write {destination}: {reason_for(error)}") from None


def _serve() -> None:
    """Keep the cache up to date and tell the parent, until it closes our standard input."""
    request, follow = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    folder = cache.folder_for(request)
    first_stamp, last_told = manifest_stamp(folder), 0.0

    def tell(news: News) -> None:
        pickle.dump(news, sys.stdout.buffer)
        sys.stdout.buffer.flush()

    def on_progress(progress: Progress) -> None:
        nonlocal last_told, first_stamp
        stamp = manifest_stamp(folder)
        is_published, first_stamp = stamp != first_stamp, stamp
        if is_published or time.monotonic() - last_told > _NEWS_INTERVAL_S:
            last_told = time.monotonic()
            tell(News(progress.fraction, is_published, progress.waiting))

    try:
        while True:
            update_cache(request, on_progress)
            first_stamp = manifest_stamp(folder)
            tell(News(None, has_rows=True))
            if not follow:
                return
            _wait_for_change(folder, request)
    except RollscopeError as error:
        tell(News(None, has_rows=True, error=str(error)))


def _wait_for_change(folder: Path, request: Request) -> None:
    stamp, manifest = manifest_stamp(folder), load(folder, Manifest)
    while True:
        started = time.monotonic()
        if not manifest.has_seen(folder, request.survey()) or manifest_stamp(folder) != stamp:
            time.sleep(_POLL_S / 2)
            return
        time.sleep(max(_POLL_S, (time.monotonic() - started) * _REST_PER_WORK))


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    os.nice(10)
    _serve()
