"""Bounds on untrusted input, set well above real use. docs/limits.md states them."""

MIB = 1 << 20

RECORD_BYTES = 256 * MIB
"""The most bytes in one line of a JSON Lines file, or in one member of an archive."""

DOCUMENT_BYTES = 2048 * MIB
"""The most bytes in a JSON file that has to be decoded whole."""

NESTING = 200
"""The most levels of lists and objects in an expected value, an answer or metadata."""

SUBAGENT_LEVELS = 8
"""The most levels of agents within agents. Deeper ones are left out."""

TRIAL_FILES = 2000
SHOWN_FILE_BYTES = 2 * MIB
"""How many of a trial's files are listed, and how much of one is shown."""

EXPANSION_RATIO = 500
EXPANSION_GRACE_BYTES = 64 * MIB
"""Past the grace, a compressed file may expand to at most the ratio times its size."""

JUDGE_CONCURRENCY, JUDGE_CONTEXT_TOKENS = 8, 32_000
"""A judge's requests at once and its context size, unless the user gives others."""
