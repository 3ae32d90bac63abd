"""Updating the cache: in this process for a command, or as the explorer's child process."""

import os
import pickle
import sys
import threading
import time
from pathlib import Path

import duckdb

from ..atomic import exclusive, write_errors_explained
from ..errors import RollscopeError
from ..remote.clients import UnreachableError
from ..store.attach import DamagedError
from ..store.writer import with_enough_memory
from . import cache, segments
from .background import News
from .intake import WAITING, OnProgress, Pace, Progress
from .manifest import Manifest, load, manifest_stamp
from .request import Request
from .update import Update

_USUAL = Pace()
_POLL_S, _REMOTE_POLL_S = 0.4, 2.0
# A folder that is slow to list is polled less often, so that following stays cheap.
_REST_PER_WORK = 10
_NEWS_INTERVAL_S = 0.2


@with_enough_memory
def update_cache(
    request: Request, on_progress: OnProgress, pace: Pace = _USUAL, *, verify: bool = False
) -> Path:
    """Update the request's cache folder, and return it. With `verify`, a damaged one is rebuilt."""
    folder = cache.folder_for(request)
    with (
        write_errors_explained(cache.cache_root()),
        exclusive(folder, lambda: on_progress(WAITING)),
    ):
        try:
            Update(folder, request, on_progress, pace, verify=verify).run()
        except (duckdb.Error, DamagedError):
            if not load(folder, Manifest).is_damaged(folder):
                raise
            Update(folder, request, on_progress, pace, verify=True).run()
        finally:
            segments.sweep(folder, load(folder, Manifest))
    cache.trim(cache.size_bound(), keep=folder)
    return folder


def _serve() -> None:
    """Keep the cache up to date and tell the parent, until it closes our standard input."""
    request, crew, follow = pickle.load(sys.stdin.buffer)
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

    has_read = False
    while True:
        try:
            if has_read:
                _wait_for_change(folder, request)
            update_cache(request, on_progress, Pace(crew, is_watched=True))
            first_stamp, has_read = manifest_stamp(folder), True
            tell(News(None, has_rows=True))
            if not follow:
                return
        except RollscopeError as error:
            tries_again = follow and isinstance(error, UnreachableError)
            tell(News(None, has_rows=True, error=str(error), tries_again=tries_again))
            if not tries_again:
                return
            has_read = False
            time.sleep(_REMOTE_POLL_S)


def _wait_for_change(folder: Path, request: Request) -> None:
    stamp, manifest = manifest_stamp(folder), load(folder, Manifest)
    pause = _REMOTE_POLL_S if request.is_remote else _POLL_S
    while True:
        started = time.monotonic()
        if not manifest.has_seen(folder, request.survey()) or manifest_stamp(folder) != stamp:
            time.sleep(_POLL_S / 2)
            return
        time.sleep(max(pause, (time.monotonic() - started) * _REST_PER_WORK))


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    os.nice(10)
    _serve()
