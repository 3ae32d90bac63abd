"""What could not be read, in words."""

from collections.abc import Sequence
from pathlib import PurePath

from ...db.findings import Findings, Problem
from .figures import counted

_FILES_NAMED = 3


def warnings_of(findings: Findings, repeated_ids: int, of_labels: Sequence[Problem]) -> list[str]:
    warnings: list[str] = []
    if unknown := findings.unknown:
        names = [PurePath(it.file).name for it in unknown[:_FILES_NAMED]]
        listed = ", ".join(names + ["…"] * (len(unknown) > _FILES_NAMED))
        warnings.append(f"passed over {counted(len(unknown), 'file')} of no known format: {listed}")
    if repeated_ids:
        warnings.append(f"{counted(repeated_ids, 'rollout')} met twice, and counted once")
    return warnings + [str(problem) for problem in (*findings.problems, *of_labels)]
