"""Text files that name tasks, one a line: what `tasks --names` prints and `tasks:FILE` reads."""

import os
import stat
from collections.abc import Sequence
from pathlib import Path

from .. import limits
from ..columns import Bind
from ..errors import UnreadableError
from ..jsontext import encode


def read_names(file: str) -> list[str]:
    path = Path(os.path.expanduser(file))  # noqa: PTH111 (Path's own raises on ~nobody)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableError("not a plain file; save the names to one first")
        if status.st_size > limits.RECORD_BYTES:
            raise UnreadableError("too large for a list of names")
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise UnreadableError("not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise UnreadableError((error.strerror or "unreadable").lower()) from None
    except ValueError:
        raise UnreadableError("not the name of a file") from None
    return [name for line in lines if (name := line.strip())]


def is_listed(names: Sequence[str], bind: Bind) -> str:
    return f"""task IN (SELECT task FROM (SELECT DISTINCT task FROM rollout_data)
        WHERE {_folded("task")} IN (SELECT {_folded("name")} {_rows(names, bind)}))"""


def unmatched(names: Sequence[str], bind: Bind) -> str:
    """A query for the names that no task has."""
    return f"""SELECT DISTINCT name {_rows(names, bind)} WHERE {_folded("name")} NOT IN (
                   SELECT {_folded("task")} FROM (SELECT DISTINCT task FROM rollout_data))
               ORDER BY 1"""


def _rows(names: Sequence[str], bind: Bind) -> str:
    return f"FROM unnest({bind(encode(names))}::JSON::VARCHAR[]) AS listed(name)"


def _folded(name: str) -> str:
    return rf"lower(nfc_normalize(trim(regexp_replace({name}, '[\s\pZ]+', ' ', 'g'))))"
