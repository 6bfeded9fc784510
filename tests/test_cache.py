import importlib
import multiprocessing
import os
import shutil
import subprocess
import sys
import tomllib

import pandas as pd
import pytest

import analysis as an
from analysis import cache, paths
from analysis.mlb import store as download_store
from tests.support.environment import ROOT


def _echo(value):
    print("computed")
    return value


_echo.__module__ = "analysis.games.example"
echo = cache.cached(_echo)


def test_hash_depends_on_content_and_not_on_memory_layout(season):
    assert cache.hash_content(season[5:]) == cache.hash_content(pd.concat([season[5:9], season[9:]]))
    variants = [season, season[::-1], season.assign(home_score=season.home_score + 1), season.assign(park=season.home)]
    assert len(set(map(cache.hash_content, variants))) == len(variants)


def test_hash_distinguishes_values_that_print_alike():
    variants = [
        pd.Series([1, "2"]),
        pd.Series(["1", 2]),
        pd.Series(pd.Categorical(["a"], ["a", "b"])),
        pd.Series(pd.Categorical(["a"], ["b", "a"])),
        pd.Series([1, None], dtype="Int64"),
        pd.Series([1, 0], dtype="Int64"),
    ]
    assert len(set(map(cache.hash_content, variants))) == len(variants)


def test_each_caller_gets_its_own_index(store, season):
    for games in (season[5:], season[5:].reset_index(drop=True)):
        assert echo(games).index.equals(games.index)


def test_cache_layers_are_those_that_import_linter_enforces():
    [contract] = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    layers = contract["layers"][::-1]
    first = layers.index(cache.LAYERS[0])
    assert tuple(layers[first : first + len(cache.LAYERS)]) == cache.LAYERS


def test_a_fit_depends_on_its_layer_and_those_below_but_not_on_plots():
    files = {file.relative_to(paths.PACKAGE_DIRECTORY).as_posix() for file in cache.list_source_files("models")}
    assert {"models/sampler.py", "models/stan/wins.stan", "games/schema.py"} < files
    assert not any(name.startswith(("display", "results_file", "mlb")) for name in files)


def test_editing_the_source_invalidates_a_result(store, tmp_path):
    shutil.copytree(paths.PACKAGE_DIRECTORY, tmp_path / "analysis")
    module = tmp_path / "analysis/models/example.py"
    module.write_text(
        "from analysis.cache import cached\nfrom analysis.games import value\nget = cached(lambda: value.X)"
    )
    command = [sys.executable, "-B", "-c", "from analysis.models import example; print(example.get())"]
    for value in "12":
        (tmp_path / "analysis/games/value.py").write_text(f"X = {value}")
        assert subprocess.check_output(command, cwd=tmp_path, text=True).strip() == value


def test_a_result_is_computed_once_for_each_key(store, capsys):
    assert [echo(key) for key in "aba"] == list("aba")
    assert capsys.readouterr().out == "computed\n" * 2


def test_mutating_a_result_does_not_change_the_next(store, season):
    for _ in range(3):
        games = echo(season)
        assert games.equals(season)
        games.loc[games.index[0], ["home", "season", "home_score"]] = ["Nobody", 1, 99]


@pytest.mark.parametrize("damage", [lambda content: content[:40], lambda content: content.replace(b"right", b"wrong")])
def test_a_damaged_entry_is_computed_again(store, damage):
    echo("the right answer")
    [entry] = paths.get_result_directory().glob("*.pickle")
    entry.write_bytes(damage(entry.read_bytes()))
    assert echo("the right answer") == "the right answer"


def test_a_full_disk_is_reported_and_leaves_no_partial_file(store, monkeypatch):
    def write_until_full(path, content):
        path.touch()
        raise OSError(28, os.strerror(28))

    monkeypatch.setattr("pathlib.Path.write_bytes", write_until_full)
    with pytest.raises(an.MatchupsError, match=r"No space left on device\. Free some space"):
        echo(1)
    assert list(paths.get_result_directory().glob("*.partial")) == []


def test_trimming_evicts_the_least_recently_used(store, monkeypatch):
    for age, key in enumerate(["new", "used", "old"]):
        cache.write_entry(key, bytes(1_000))
        os.utime(paths.get_result_directory() / f"{key}.pickle", (1_000 - age, 1_000 - age))
    cache.read_entry("old")
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 2_500)
    cache.trim_cache()
    assert [key for key in ["new", "used", "old"] if cache.read_entry(key)] == ["new", "old"]


def test_trimming_keeps_the_record_of_todays_requests(store, monkeypatch):
    monkeypatch.setenv("MATCHUPS_TODAY", "2025-07-01")
    download_store.record_request("schedule")
    cache.write_entry("fit", bytes(1_000))
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 500)
    cache.trim_cache()
    assert cache.read_entry("fit") is None and download_store.was_requested_today("schedule")


def test_cached_results_are_stored_outside_a_project(tmp_path, monkeypatch):
    (tmp_path / "_quarto.yml").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MATCHUPS_CACHE")
    assert paths.get_download_directory().is_relative_to(tmp_path)
    assert not paths.get_result_directory().is_relative_to(tmp_path)


def test_an_unusable_cache_directory_is_reported(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MATCHUPS_CACHE", str(tmp_path / "file"))
    with pytest.raises(an.MatchupsError, match=r"Cannot create the directory.*MATCHUPS_CACHE"):
        echo(1)


def test_a_users_function_is_not_cached_outside_a_render(store, tmp_path, monkeypatch):
    (tmp_path / "note.txt").write_text("one")
    (tmp_path / "custom_model.py").write_text(
        "import os\nimport analysis as an\n@an.cached\ndef get_size():\n    return os.path.getsize('note.txt')"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    get_size = importlib.import_module("custom_model").get_size
    assert get_size() == 3
    (tmp_path / "note.txt").write_text("three")
    assert get_size() == 5


def rank_teams(games):
    return an.fit_paired(games).ranks


def test_two_processes_can_fill_the_cache_concurrently(store, season):
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        first, second = pool.map(rank_teams, [season, season], chunksize=1)
    assert first.equals(second) and first.equals(rank_teams(season))
