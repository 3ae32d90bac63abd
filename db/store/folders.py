"""A store folder, here or in a bucket: Parquet files, and the index that lists them.

Each part has one file of the light columns, and blocks of the long texts in the same order.
"""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field

from ..errors import UnreadableError
from ..file_notes import FileNotes
from ..locations import STORE_FILE, STORE_PARTS, read_whole
from . import schema

FORMAT = 1
LIGHT_COLUMNS = ", ".join(f'"{it}"' for it in schema.COLUMNS if it not in schema.COMPRESSED_COLUMNS)
"""Every column but the long texts, as SQL lists them."""
BLOCK_COLUMNS = (*schema.COMPRESSED_COLUMNS, "tools", "label_key")
"""A block's columns: the long texts, and two light ones that searches and samples need."""

Name = Annotated[str, Meta(pattern=r"\A[0-9a-f]{1,40}(-[0-9a-f]{1,40})?\Z")]
"""The name of a part or ledger. It starts with the time of writing, in hexadecimal."""


class StoredPart(Struct, omit_defaults=True):
    name: Name
    rows: int
    dropped: list[str] = []
    """The files whose rows in it have been replaced by a later reading."""


class Index(Struct):
    format: int = FORMAT
    parts: list[StoredPart] = []
    file_notes: FileNotes = field(default_factory=FileNotes, name="findings")
    may_repeat_ids: bool = False
    ledger: Name | None = None
    """The file that says what was read into which part. Only an import needs it."""


class _Versioned(Struct):
    format: int


def index_in(data: bytes) -> Index:
    try:
        format = msgspec.json.decode(data, type=_Versioned).format
        if format > FORMAT:
            raise UnreadableError(
                f"written by a newer rollscope (store format {format}; this one reads {FORMAT}); "
                "upgrade to open it"
            )
        return msgspec.json.decode(data, type=Index)
    except msgspec.DecodeError as error:
        raise UnreadableError(f"a damaged rollscope store: {error}") from None


def index_of(folder: Path) -> Index:
    return index_in(read_whole(folder / STORE_FILE))


def rows_file(folder: Path, part: str) -> Path:
    return folder / STORE_PARTS / f"{part}.parquet"


def blocks_of(folder: Path, part: str) -> str:
    """The start of the paths of a part's blocks. A block's number and `.parquet` follow."""
    return f"{folder / STORE_PARTS / part}.text-"


def ledger_file(folder: Path, name: str) -> Path:
    return folder / STORE_PARTS / f"{name}.json"
