from datetime import date

import pytest
import yaml

import analysis as an
from analysis import report, settings
from analysis.results_file.options import ReadOptions
from tests.support.environment import ROOT


@pytest.fixture
def write_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda text: (tmp_path / "_quarto.yml").write_text(f"analysis: {{{text}}}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cutof: 3", "'cutof' is not a setting. Did you mean cutoff"),
        ("cutoff: -1", "cutoff is -1"),
        ("home_odds: high", "home_odds is high"),
        ("ability_sd: 0", "ability_sd is 0"),
        ("margin_bins: [2, 1]", r"margin_bins must .* got \(2, 1\)"),
        ("draws: 100", "draws must .* got 100"),
        ("seasons: 2025-2019", "seasons is 2025-2019"),
        ("as_of: 2999-01-01", "as_of is 2999"),
        ("as_of: 2024-02-30", "cannot be read|year-month-day"),
        ("year: 2024", "year describes a results file"),
        ("simulated: true, points: [3, 1]", r"points must be .* got \[3, 1\]"),
        ("simulated: true, points: [0, 1, 3]", "points must be highest for a win"),
        ("simulated: true, tiebreaks: [goals]", "tiebreaks must be one of .* got 'goals'"),
        ("simulated: true, score_name: '*'", "score_name must be one word"),
        ("points: [3, 1, 0]", "describe a league of your own"),
        ("simulated: true, seasons: 1990", "no games of 1990, only of 2001–2004"),
    ],
)
def test_invalid_setting_is_named(write_settings, text, message):
    write_settings(text)
    with pytest.raises(an.MatchupsError, match=message):
        report.seasons()


def test_quarto_yml_lists_major_league_defaults(monkeypatch, write_settings):
    text = (ROOT / "_quarto.yml").read_text()
    custom_league_settings = {"games", "simulated", "top", "points", "tiebreaks", "score_name"}
    custom_league_settings |= set(ReadOptions.model_fields)
    assert set(yaml.safe_load(text)["analysis"]) == set(settings.Settings.model_fields) - custom_league_settings
    write_settings("")
    listed = settings.build_settings(yaml.safe_load(text))
    # The default seasons follow the latest available one.
    monkeypatch.setattr("analysis.mlb.loading.find_latest_season", lambda: listed.seasons[-1])
    defaults = report.settings().model_dump(exclude={"featured", "score_name"})
    assert listed.model_dump(exclude={"featured", "score_name"}) == defaults


@pytest.mark.parametrize("text", ["20240701", "2024-07-01", "'2024-07-01'"])
def test_as_of_accepts_digits_date_and_iso_string(write_settings, text):
    write_settings(f"as_of: {text}")
    assert settings.load_settings().as_of == date(2024, 7, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "get_result"),
    [
        ("cutoff: 28", lambda: report.poisson().pitchers),
        ("featured: 2002", lambda: report.poisson().teams),
        ("as_of: 2004-05-01", lambda: report.forecast().teams),
        ("home_odds: 1.5", lambda: report.test_games()[["Record + home"]]),
        ("ability_sd: 0.2", lambda: report.paired().abilities),
        ("home_sd: 0.01", lambda: report.paired().abilities),
        ("learn_spread: false", lambda: report.paired().abilities),
        ("margin_bins: [1, 3]", lambda: report.paired().abilities),
        ("draws: 3000", lambda: report.paired().abilities),
        ("seed: 5", lambda: report.paired().abilities),
    ],
)
def test_setting_changes_result(write_settings, text, get_result):
    write_settings("simulated: true, seasons: 2004")
    before = get_result()
    write_settings(f"simulated: true, seasons: 2004, {text}")
    assert not get_result().equals(before)


def test_as_of_masks_later_games_and_adds_weekly_move(write_settings):
    write_settings("simulated: true, as_of: 2003-04-20")
    assert (report.seasons(), len(report.games())) == ([2001, 2002, 2003], 19 * 6)
    assert (str(report.progress().through.date()), report.progress().under_way) == ("2003-04-19", True)
    moves = report.standings().move
    assert moves.sum() == 0 < moves.abs().max()


def test_results_after_as_of_do_not_affect_settings_or_schedule(write_settings, league, tmp_path):
    games = league.games.query("season == 2001")[["date", "stage", "home", "away", "home_score", "away_score"]]
    write_settings("games: games.csv, as_of: 2001-05-01")
    bins = []
    for factor in (1, 4):
        later = games.date >= "2001-05-01"
        games.assign(home_score=games.home_score.mask(later, games.home_score * factor)).to_csv(tmp_path / "games.csv")
        bins.append(report.settings().margin_bins)
    assert bins[0] == bins[1] and set(report.schedule().stage) == {"regular"}


def test_fixtures_keep_teams_in_one_group_from_first_week(write_settings):
    write_settings("simulated: true, as_of: 2003-04-09")
    teams = report.standings()
    assert set(teams.group) == {1} and teams.move.sum() == 0


def test_home_sd_defaults_by_league_and_keeps_explicit_value(write_settings):
    values = []
    for text in ("", "simulated: true", "simulated: true, home_sd: 1"):
        write_settings(text)
        with settings.override_settings(settings.load_settings(), seed=1):
            values.append(report.settings().home_sd)
    assert values == [1, 0.2, 1]


@pytest.mark.parametrize("text", ["[3, 1, 0]", "'3,1,0'", "[3.0, 1, 0, 0]"])
def test_points_accepts_list_and_string(write_settings, text):
    write_settings(f"simulated: true, points: {text}")
    assert settings.load_settings().points == (3, 1, 0)


def test_forfeit_only_team_has_no_rank(write_settings):
    write_settings(f"games: {ROOT / 'tests/cases/only_forfeits.csv'}")
    last = report.standings().iloc[-1]
    assert (last.team, last.wins, last.losses, last.isna().place) == ("C", 0, 2, True)


def test_season_is_not_rated_until_every_club_has_played(write_settings, real):
    write_settings("seasons: 2025, as_of: 2025-03-24")
    assert (report.seasons(), report.progress().games) == ([2024], 2)


def test_current_resolves_to_latest_available_season(write_settings, fake_mirror, monkeypatch):
    monkeypatch.setenv("MATCHUPS_TODAY", "1998-05-01")
    write_settings("seasons: 1996-current")
    assert (report.seasons(), report.featured()) == ([1996, 1997], 1997)
