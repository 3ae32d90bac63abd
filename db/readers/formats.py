"""The known formats, and which of them a file is."""

from ..errors import UnreadableError
from . import (
    atif,
    atropos,
    bfcl,
    deepeval,
    evalscope,
    harbor,
    inspect_ai,
    lighteval,
    lm_eval,
    mini_swe_agent,
    nemo_gym,
    openhands,
    promptfoo,
    swe_agent,
    swe_bench_results,
    tau2_bench,
    tau_bench,
    terminal_bench,
    trl,
    verifiers_results,
    verifiers_traces,
    verl,
    wandb,
)
from .agent_logs import lone_log
from .source import Reader, Source
from .tables import reader as tables

_ALWAYS_FIRST: tuple[Reader, ...] = (
    inspect_ai.READER,
    harbor.READER,
    atif.READER,
    tau_bench.READER,
    tau2_bench.READER,
    mini_swe_agent.READER,
    lm_eval.READER,
    promptfoo.READER,
    nemo_gym.READER,
    verifiers_traces.READER,
    verifiers_results.READER,
    verl.READER,
    trl.READER,
    atropos.READER,
    wandb.READER,
    lone_log.READER,
)
READERS: tuple[Reader, ...] = (
    *_ALWAYS_FIRST,
    terminal_bench.READER,
    swe_agent.READER,
    openhands.READER,
    swe_bench_results.READER,
    deepeval.READER,
    evalscope.READER,
    lighteval.READER,
    bfcl.READER,
    tables.READER,  # last, since it takes any table with a task
)
"""All readers, in the order tried. `--map` and `--rows` bring the table reader forward."""

_LFS_POINTER = b"version https://git-lfs"


def is_bookkeeping(source: Source) -> bool:
    return not source.named and any(reader.passes_over(source) for reader in READERS)


def reader_for(source: Source) -> Reader | None:
    if source.head.startswith(_LFS_POINTER):
        raise UnreadableError("a Git LFS pointer, not the data; run `git lfs pull`")
    if not source.head.strip():
        return None
    # A mapping describes the user's own rows, though they may look like a harness's.
    readers = READERS
    if source.scan.options.mapping or source.scan.options.rows:
        readers = (*(() if source.named else _ALWAYS_FIRST), tables.READER, *READERS)
    return next((reader for reader in readers if reader.recognises(source)), None)


def why_unknown(source: Source) -> str:
    return tables.why_unknown(source) if source.head.strip() else "the file is empty"
