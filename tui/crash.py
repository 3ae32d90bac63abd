"""What is said and kept when rollscope itself is at fault."""

import platform
import tempfile
import traceback
from importlib.metadata import version


def report_crash(error: BaseException) -> str:
    """Write a log and return the line to print.

    An exception's message may quote a transcript, so it goes only to the log, which is private.
    """
    said = f"rollscope crashed with {type(error).__name__}; your files and labels are untouched."
    versions = ", ".join(f"{name} {version(name)}" for name in ("rollscope", "textual", "duckdb"))
    try:
        with tempfile.NamedTemporaryFile(
            "w", prefix="rollscope-crash-", suffix=".log", delete=False, errors="backslashreplace"
        ) as log:
            log.write(f"{versions}, Python {platform.python_version()}, {platform.platform()}\n")
            traceback.print_exception(error, file=log)
    except OSError as failure:
        return f"{said} No log could be written: {failure.strerror}"
    return f"{said} The log is {log.name}"
