"""The archive of published forecasts."""

import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.forecast import archive
from analysis.games.schema import validate_games

MORNING, AFTERNOON = pd.Timestamp("2026-07-06 11:00Z"), pd.Timestamp("2026-07-06 18:00Z")


@pytest.fixture
def forecasts():
    """A doubleheader whose second game has no start time, a night game, and a game with no start time."""
    games = pd.DataFrame({"home": ["DET", "DET", "SEA", "BOS"], "away": ["CLE", "CLE", "TEX", "NYY"]})
    games = validate_games(games.assign(date="2026-07-06", number=[1, 2, 0, 0], home_starter_name="José Peña, Jr."))
    start_times = pd.to_datetime(["2026-07-06 17:05Z", None, "2026-07-07 02:10Z", None], utc=True)
    return games.assign(start_time=start_times, home_runs=4.123456, away_runs=4.0, win_probability=0.51)


@pytest.fixture
def file(forecasts, tmp_path):
    file = tmp_path / archive.ARCHIVE_FILE
    assert archive.append_forecasts(forecasts, file, MORNING) == 4
    return file


def test_identical_forecasts_leave_file_unchanged(forecasts, file):
    content, modification_time = file.read_bytes(), file.stat().st_mtime_ns
    assert archive.append_forecasts(forecasts.sample(frac=1, random_state=1), file, MORNING) == 0
    assert (file.read_bytes(), file.stat().st_mtime_ns) == (content, modification_time)


def test_revision_is_appended_only_before_start_time(forecasts, file):
    content, revised = file.read_bytes(), forecasts.assign(win_probability=0.63)
    assert archive.append_forecasts(revised, file, AFTERNOON) == 1
    assert file.read_bytes().startswith(content)
    assert archive.apply_archive(revised, file).win_probability.tolist() == [0.51, 0.51, 0.63, 0.51]


def test_started_and_finished_games_are_reconstructions(forecasts, tmp_path):
    forecasts.loc[3, ["home_score", "away_score"]] = [3, 2]
    archive.append_forecasts(forecasts, tmp_path / "new.csv", AFTERNOON)
    assert archive.apply_archive(forecasts, tmp_path / "new.csv").published.tolist() == [False, False, True, False]
    assert not archive.apply_archive(forecasts, tmp_path / "absent.csv").published.any()


def test_entry_keeps_unnamed_starter_and_survives_renumbering(forecasts, file):
    [row] = archive.apply_archive(forecasts[2:3].assign(away_starter_name="Actual", number=1), file).itertuples()
    assert row.published and pd.isna(row.away_starter_name) and row.home_starter_name == "José Peña, Jr."


def test_file_saved_by_spreadsheet_is_read_and_appended_to(forecasts, file):
    rows = pd.read_csv(file).iloc[:, ::-1].assign(note="mine")
    file.write_bytes((rows.to_csv(index=False, lineterminator="\r\n") + ",,,,,,,,,").encode("utf-8-sig"))
    assert archive.append_forecasts(forecasts, file, MORNING) == 0
    assert archive.append_forecasts(forecasts.assign(win_probability=0.6), file, AFTERNOON) == 1
    assert archive.apply_archive(forecasts, file).win_probability.tolist() == [0.51, 0.51, 0.6, 0.51]


@pytest.mark.parametrize(
    ("old", "new", "encoding", "expected"),
    [
        ("2026-07-06", "7/6/2026", "utf-8", "line 2: date must be written as year-month-day, got '7/6/2026'"),
        ("0.51", "51%", "utf-8", "line 2: win_probability must be a number from 0 to 1, got '51%'"),
        ("0.51", "51", "utf-8", "win_probability must be a number from 0 to 1"),
        (",", ";", "utf-8", "must have the comma-separated columns"),
        ("", "", "cp1252", "save it as 'CSV UTF-8'"),
    ],
)
def test_reformatted_file_is_rejected_and_not_modified(forecasts, file, old, new, encoding, expected):
    content = file.read_text(encoding="utf-8").replace(old, new).encode(encoding)
    file.write_bytes(content)
    with pytest.raises(InputError, match=expected):
        archive.append_forecasts(forecasts.assign(win_probability=0.6), file, MORNING)
    assert file.read_bytes() == content
