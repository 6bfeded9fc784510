import pytest


@pytest.fixture
def fake_history(fake_mirror, store, monkeypatch):
    """Return the mirror and the cache directory of a simulated major-league history, 1995 to 1997."""
    monkeypatch.setattr("analysis.mlb.loading.list_history_seasons", lambda first, last: range(1995, last + 1))
    return fake_mirror, store
