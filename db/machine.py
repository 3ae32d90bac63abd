"""How many cores and how much memory this process may use."""

import math
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_CGROUPS, _OWN_CGROUP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
_BYTES_OF_A_WORKER = 400_000_000
_MOST_WORKERS = 32
_ON_A_LOGIN_NODE = 4
_JOB_VARIABLES = ("SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID")
_SUBMITTERS = ("sbatch", "qsub", "bsub")


@cache
def cores() -> int:
    """The number of cores that the affinity mask, a container and Slurm allow."""
    mask = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [it for it in _limits("cpu.max") if len(it) == 2]
    older = zip(_limits("cpu/cpu.cfs_quota_us"), _limits("cpu/cpu.cfs_period_us"), strict=False)
    quotas += [quota + period for quota, period in older]
    allowed = (math.ceil(quota / period) for quota, period in quotas if quota > 0)
    slurm = _variable("SLURM_CPUS_PER_TASK") or _variable("SLURM_CPUS_ON_NODE")
    return min(filter(None, [mask or 1, *allowed, slurm]))


@cache
def memory_bytes() -> int:
    """The machine's memory, or as much of it as a container and Slurm allow."""
    whole = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    names = ("memory.max", "memory/memory.limit_in_bytes")
    allowed = (it[0] for name in names for it in _limits(name) if it)
    megabytes = _variable("SLURM_MEM_PER_NODE") or _variable("SLURM_MEM_PER_CPU") * cores()
    return min(filter(None, [whole, *allowed, megabytes << 20]))


def usual_workers() -> int:
    """The default number of workers: one for each idle core, as far as the memory goes."""
    count = cores()
    if not any(map(os.environ.get, _JOB_VARIABLES)):
        idle = (os.cpu_count() or 1) - round(os.getloadavg()[0])
        count = min(count, max(idle, 2), _MOST_WORKERS)
        if any(map(shutil.which, _SUBMITTERS)):
            count = min(count, _ON_A_LOGIN_NODE)
    return max(min(count, memory_bytes() // _BYTES_OF_A_WORKER - 1), 1)


def _variable(name: str) -> int:
    text = os.environ.get(name, "")
    return int(text) if text.isdecimal() else 0


def _limits(name: str) -> Iterator[list[int]]:
    """The numbers in a file of this process's control group, and of each group above it."""
    controller, _, file = name.rpartition("/")
    own = ""
    with suppress(OSError):
        groups = (line.split(":", 2) for line in _OWN_CGROUP.read_text().splitlines())
        own = next((it[2] for it in groups if controller in it[1].split(",")), "")
    inner = Path(own.lstrip("/"))
    for group in (inner, *inner.parents):
        with suppress(OSError):
            text = (_CGROUPS / controller / group / file).read_text()
            yield [int(it) for it in re.findall(r"-?\d+", text)]
