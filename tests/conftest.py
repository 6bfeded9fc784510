import os
import threading
from pathlib import Path

import pytest

import analysis as an
from tests.support import fake_league
from tests.support.environment import REAL_MIRROR, SAMPLE_DIRECTORY, create_cache_directory, require_path
from tests.support.server import Server


@pytest.fixture(scope="session", autouse=True)
def offline(tmp_path_factory):
    """Every test starts outside any project, with an empty mirror, so that none can reach a real host."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MATCHUPS_CACHE", str(create_cache_directory(tmp_path_factory.mktemp("store"))))
        patch.setenv("MATCHUPS_MIRROR", str(tmp_path_factory.mktemp("empty mirror")))
        # xdist's workers already occupy the cores.
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        patch.chdir(tmp_path_factory.mktemp("work"))
        yield


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("MATCHUPS_CACHE", str(create_cache_directory(tmp_path / "store")))
    return tmp_path / "store"


@pytest.fixture(scope="session")
def real_store(tmp_path_factory):
    """The cache for real records, which all xdist workers share. MATCHUPS_TEST_CACHE keeps it between runs."""
    base = tmp_path_factory.getbasetemp()
    run_directory = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    return create_cache_directory(Path(os.environ.get("MATCHUPS_TEST_CACHE", run_directory / "real")))


@pytest.fixture
def real(real_store, monkeypatch):
    for season in (1995, 2025):
        require_path(REAL_MIRROR / f"retrosheet/downloads/{season}", "Retrosheet's records (matchups fetch) are")
    monkeypatch.setenv("MATCHUPS_MIRROR", str(REAL_MIRROR))
    monkeypatch.setenv("MATCHUPS_CACHE", str(real_store))


@pytest.fixture
def samples():
    # These cannot be downloaded, so they are required only beside a mirror.
    require_path(
        SAMPLE_DIRECTORY, "Other people's sample files (MATCHUPS_SAMPLES) are", required=REAL_MIRROR.name == "mirror"
    )
    return SAMPLE_DIRECTORY


@pytest.fixture(scope="session")
def league():
    return an.simulate_league()


@pytest.fixture(scope="session")
def season(league):
    return league.games.query("season == 2001 and stage == 'regular'")


@pytest.fixture
def fake_mirror(store, tmp_path, monkeypatch):
    """A mirror that holds three made-up major-league seasons, 1995 to 1997."""
    fake_league.write(tmp_path / "mirror", fake_league.tables())
    monkeypatch.setenv("MATCHUPS_MIRROR", str(tmp_path / "mirror"))
    return tmp_path / "mirror"


@pytest.fixture
def server(store, monkeypatch):
    with Server() as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("MATCHUPS_MIRROR", f"http://127.0.0.1:{running.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setattr("analysis.mlb.download.TIMEOUT_SECONDS", 0.5)
        monkeypatch.setattr("analysis.mlb.download.RETRIES.backoff_factor", 0)
        yield running
        running.shutdown()
