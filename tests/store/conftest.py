import pytest


@pytest.fixture
def cache(tmp_path_factory, monkeypatch):
    """A cache that only this test uses."""
    home = tmp_path_factory.mktemp("own-cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(home))
    return home / "rollscope"
