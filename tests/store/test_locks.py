import errno
import fcntl
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rollscope.db import atomic
from support import invoke, query, write_lines

HOLDER = """
import errno, fcntl, os, socket, sys
from pathlib import Path
def refuse(*_): raise OSError(errno.ENOLCK, "no locks")
fcntl.flock = refuse
if sys.argv[2] == "elsewhere":
    socket.gethostname = lambda: "elsewhere"
from rollscope.db import atomic
atomic._LEASE_S = 1.0
folder = Path(sys.argv[1])
with atomic.exclusive(folder, print), atomic.held(folder.with_name("labels")):
    print("held", flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def without_flock(monkeypatch):
    def fail_with(code):
        def refuse(*_):
            raise OSError(code, os.strerror(code))

        monkeypatch.setattr(fcntl, "flock", refuse)
        monkeypatch.setattr(atomic, "_LEASE_S", 1.0)

    return fail_with


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_files_open_and_are_written_without_flock(without_flock, tmp_path, monkeypatch, code):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    without_flock(code)
    run = write_lines(tmp_path / "in" / "run.jsonl", [{"task": 1, "score": 1}])
    assert invoke("import", run, "--db", run.with_name("all.duckdb")).status == 0
    assert query("SELECT count(*) FROM rollouts", run) == [(1,)]
    assert sorted(path.name for path in run.parent.iterdir()) == ["all.duckdb", "run.jsonl"]
    assert invoke("cache", "--clear").status == 0
    assert invoke("cache", "--json").json["entries"] == []


@pytest.mark.parametrize("code", [None, errno.ENOLCK])
def test_appends_take_turns(without_flock, tmp_path, code):
    if code:
        without_flock(code)
    path = tmp_path / "in" / "labels"
    path.parent.mkdir()

    def append(_):
        with atomic.held(path) as stream:
            count = len(path.read_bytes().split())
            time.sleep(0.005)
            stream.write(b"%d\n" % count)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(append, range(20)))
    assert path.read_text().split() == [str(number) for number in range(20)]
    assert list(path.parent.iterdir()) == [path]
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.timeout(30)
@pytest.mark.parametrize("machine", ["here", "elsewhere"])
def test_a_live_holder_blocks_and_a_killed_one_does_not(without_flock, tmp_path, machine):
    without_flock(errno.ENOLCK)
    folder = tmp_path / "segments"
    command = [sys.executable, "-c", HOLDER, folder, machine]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"held\n"
        with atomic.locked(folder, 1.5) as is_mine:
            assert not is_mine
        holder.kill()
    with atomic.exclusive(folder, lambda: None), atomic.held(tmp_path / "labels") as stream:
        assert stream.write(b"mine") == 4


def test_an_empty_lock_file_left_by_flock_does_not_block(without_flock, tmp_path):
    without_flock(errno.ENOSYS)
    (tmp_path / atomic.LOCK).touch()
    os.utime(tmp_path / atomic.LOCK, (0, 0))
    with atomic.locked(tmp_path, 0) as is_mine:
        assert is_mine
