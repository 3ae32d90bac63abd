import os

import pytest

from rollscope.db.outputs.export import write_lines
from rollscope.sample_runs.demo import demo_rollouts


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def own_folders(monkeypatch, tmp_path_factory, shared_cache):
    """No test touches the user's cache or labels, or takes its look from their terminal."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(shared_cache))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
    ours = [name for name in os.environ if name.startswith("ROLLSCOPE_")]
    for name in ("NO_COLOR", "TMUX", *ours):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def patient_keys(monkeypatch):
    """Keys typed ahead wait for their answers, however busy the host is."""
    monkeypatch.setattr("rollscope.tui.shell._PATIENCE_S", 60)


@pytest.fixture(autouse=True)
def prompt_findings(monkeypatch):
    """Tests wait for every query, and so would sit out each pause before the findings."""
    monkeypatch.setattr("rollscope.tui.widgets.findings._PAUSE_S", 0)
    monkeypatch.setattr("rollscope.tui.widgets.findings._PAUSE_WHILE_FOLLOWING_S", 0)


@pytest.fixture(scope="session")
def demo_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "demo.jsonl"
    write_lines(demo_rollouts(), path)
    return path
