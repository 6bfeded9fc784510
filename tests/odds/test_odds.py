from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import analysis as an
from analysis.games import clubs
from analysis.games.results import get_home_results
from analysis.games.schema import validate_games
from analysis.games.sides import stack_column
from analysis.mlb import statsapi
from analysis.odds import calibration, certainty, simulation
from tests.support import fake_league, fake_majors

TOTALS = {"playoffs": 12, "division": 6, "bye": 4, "division_series": 8, "championship_series": 4, "pennant": 2}
TOTALS["title"] = 1
STRENGTHS = pd.Series(np.linspace(-0.4, 0.4, 30), list(clubs.CLUBS))
SEEDS = {
    2022: ("HOU NYY CLE TOR SEA TBR", "LAD ATL STL NYM SDP PHI"),
    2023: ("BAL HOU MIN TBR TEX TOR", "ATL LAD MIL PHI MIA ARI"),
    2024: ("NYY CLE HOU BAL KCR DET", "LAD PHI MIL SDP ATL NYM"),
    2025: ("TOR SEA CLE NYY BOS DET", "MIL PHI LAD CHC SDP CIN"),
}


@pytest.fixture(scope="module")
def schedule(tmp_path_factory):
    """Return a completed 2025 regular season of 40 days, from April 1."""
    path = tmp_path_factory.mktemp("reply") / "reply.json"
    path.write_bytes(fake_league.season_reply(2025, 40))
    return statsapi.read_schedule(path)


@pytest.fixture(scope="module")
def postseason(schedule):
    """Return a postseason for `schedule` that hosts sweep. A round starts every five days from May 15."""
    games = fake_majors.list_bracket_games(schedule.assign(result=get_home_results(schedule)), STRENGTHS.index)
    games = pd.DataFrame(games, columns=["round", "home", "away"])
    days = 5 * pd.factorize(games["round"])[0] + games.groupby(["round", "home"]).cumcount()
    dates = pd.Timestamp("2025-05-15") + pd.to_timedelta(days, "D")
    return validate_games(games.assign(date=dates, season=2025, stage="postseason", home_score=2, away_score=1))


def predict_games(games):
    """Return Bradley-Terry probabilities from STRENGTHS, in which the home starter "ace" adds 1 to the log odds."""
    games = validate_games(games)
    difference = games.home.map(STRENGTHS) - games.away.map(STRENGTHS)
    return expit(difference + simulation.HOME_ADVANTAGE + (games.home_starter == "ace")).to_numpy()


@pytest.fixture
def compute_odds(monkeypatch):
    """Return `season_odds` for a 2025 schedule, which `series_odds` then uses too. Forecasts come from STRENGTHS."""

    def rate_teams(dates):
        teams = STRENGTHS.rename("strength").rename_axis("team").reset_index()
        return teams.merge(pd.DataFrame({"date": sorted(set(dates))}), how="cross")

    def call(games, *arguments, **options):
        monkeypatch.setattr("analysis.mlb.loading.load_schedule", lambda year: games.reset_index(drop=True))
        return an.season_odds(2025, *arguments, **{"simulations": 500} | options).set_index("team")

    monkeypatch.setattr("analysis.odds.season.forecast_ratings", rate_teams)
    fit = SimpleNamespace(win_probability=predict_games)
    monkeypatch.setattr("analysis.odds.postseason.fit_forecast", lambda as_of: fit)
    return call


def list_results(schedule, as_of):
    results = np.where(schedule.date < as_of, get_home_results(schedule), np.nan)
    return schedule[["home", "away", "neutral"]].assign(result=results)


def test_simulation_matches_totals_and_expected_wins(schedule):
    games = list_results(schedule, "2025-04-15")
    odds = simulation.simulate_season(games, STRENGTHS, 0, 9_001, 1)
    assert odds[list(TOTALS)].sum().to_dict() == pytest.approx(TOTALS)
    home_wins = np.where(games.result.isna(), predict_games(games), games.result > 0)
    expected = pd.Series(np.append(home_wins, 1 - home_wins)).groupby(stack_column(games)).sum()
    assert (odds.wins - expected).abs().max() < 0.1


def test_strength_sd_reduces_variance_of_odds(schedule):
    games = list_results(schedule, "2025-01-01")
    fixed, uncertain = (simulation.simulate_season(games, STRENGTHS, sd, 4_000, 1) for sd in (0, 0.4))
    assert uncertain.playoffs.std() < 0.85 * fixed.playoffs.std()


def test_exact_bracket_matches_simulation(schedule, compute_odds):
    simulated = simulation.simulate_season(list_results(schedule, "2026-01-01"), STRENGTHS, 0, 20_000, 1)
    exact = compute_odds(schedule)
    assert (exact[list(TOTALS)] - simulated[list(TOTALS)]).abs().max(axis=None) < 0.012
    assert exact[list(TOTALS)].sum().to_dict() == pytest.approx(TOTALS)


@pytest.mark.parametrize("as_of", ["2025-05-15", "2025-05-16", "2025-05-21", "2025-05-27", "2025-05-31"])
def test_season_odds_agree_with_series_odds(schedule, postseason, compute_odds, as_of):
    odds = compute_odds(pd.concat([schedule, postseason.assign(home_starter="ace")]), as_of)
    stages = dict(zip(["wildcard", "divisionseries", "lcs", "worldseries"], simulation.STAGES[3:], strict=True))
    all_series = an.series_odds(2025, as_of)
    assert len(all_series)
    for series in all_series.itertuples():
        actual = odds.loc[[series.first, series.second], stages[series.round]]
        assert actual.tolist() == pytest.approx([series.first_chance, series.second_chance])
        assert (odds.loc[actual.index, f"{stages[series.round]}_status"] == "open").all()


def test_series_uses_score_and_only_announced_starters(schedule, postseason, compute_odds):
    compute_odds(pd.concat([schedule, postseason.assign(home_starter="ace")]))
    series = an.series_odds(2025, "2025-05-21").iloc[0]
    home, away = [series["first"], series.second], [series.second, series["first"]]
    games = pd.DataFrame([home, home, away, away, home], columns=["home", "away"])
    probabilities = predict_games(games.assign(home_starter=[None, "ace", None, None, None]))
    expected = an.series_probability(np.where(games.home == home[0], probabilities, 1 - probabilities), wins=1)
    assert series.first_chance == pytest.approx(expected)


def test_finished_series_are_listed_on_request(schedule, postseason, compute_odds):
    odds = compute_odds(pd.concat([schedule, postseason]))
    assert an.series_odds(2025).empty
    finished = an.series_odds(2025, finished=True)
    assert finished.first_wins.tolist() == [2] * 4 + [3] * 4 + [4] * 3
    assert finished.winner.tolist() == finished["first"].tolist()
    assert odds.query("title_status == 'clinched'").index.tolist() == [finished.winner.iloc[-1]]
    assert an.series_odds(2025, "2025-05-21", finished=True).winner.isna().tolist() == [False] * 4 + [True] * 4


def test_odds_ignore_later_results_and_other_dates(schedule, postseason, compute_odds):
    as_of = pd.Timestamp("2025-04-20")
    changed = schedule.assign(home_score=schedule.home_score.mask(schedule.date >= as_of, 15))
    several = compute_odds(changed, ["2025-04-25", as_of, "2025-04-03"])
    expected = compute_odds(pd.concat([schedule, postseason]), as_of)
    pd.testing.assert_frame_equal(several[several.date == as_of], expected, check_exact=True)
    assert several.date.nunique() == 3


def test_statuses_hold_in_every_simulation(schedule, compute_odds):
    odds = compute_odds(schedule, pd.date_range("2025-04-28", "2025-05-11"))
    for stage in simulation.STAGES:
        statuses = odds[f"{stage}_status"]
        assert (odds[stage][statuses == "clinched"] == 1).all()
        assert (odds[stage][statuses == "eliminated"] == 0).all()
        assert (an.format_odds(odds, stage).isin(["0%", "100%"]) == (statuses != "open")).all()
    regular = odds[odds.date <= "2025-05-10"]
    assert set(regular.playoffs_status) == set(regular.division_status) == {"clinched", "eliminated", "open"}
    assert ((regular.playoffs == 0) & (regular.playoffs_status == "open")).any()


def test_possible_tie_leaves_race_open():
    won = np.tile([12, 10, 9, 9, 9], 6)
    statuses = certainty.compute_race_statuses(won, 20 - won, np.full(30, 2))
    assert statuses["division"][:3].tolist() == ["open", "open", "eliminated"]
    statuses = certainty.compute_race_statuses(won, 20 - won, np.full(30, 1))
    assert statuses["division"][:2].tolist() == ["clinched", "eliminated"]
    assert statuses["playoffs"][:3].tolist() == ["clinched", "open", "open"]


def test_games_back_follows_standings(schedule, compute_odds):
    for _, division in compute_odds(schedule, "2025-04-20").groupby("group"):
        assert (division.games_back == division.won.max() - division.won).all()


def test_opening_day_strengths_are_shrunk_and_apply_all_offseason(schedule, compute_odds):
    odds = compute_odds(schedule, ["2024-12-01", "2025-03-01", "2025-04-01"])
    assert odds.groupby("team").playoffs.nunique().eq(1).all()
    assert odds.strength["SFG"].tolist() == pytest.approx([0.4 * calibration.STRENGTH_SLOPES[0]] * 3)


def test_supposed_results_count_in_standings(schedule, compute_odds):
    as_of = "2025-05-01"
    remaining = schedule[(schedule.date >= as_of) & ((schedule.home == "COL") | (schedule.away == "COL"))]
    wins = remaining[["home", "away"]].assign(winner=np.where(remaining.home == "COL", "home", "away"))
    before, after = (compute_odds(schedule, as_of, suppose=results) for results in (None, wins))
    assert after.wins["COL"] == after.won["COL"] == before.won["COL"] + len(remaining)
    assert after.playoffs["COL"] > before.playoffs["COL"]
    shuffled = wins.sample(frac=1, random_state=0).set_axis(["x"] * len(wins))
    pd.testing.assert_frame_equal(compute_odds(schedule, as_of, suppose=shuffled), after)
    for results, message in ((pd.concat([wins] * 2), "left to play"), (wins.assign(winner=None), "two scores")):
        with pytest.raises(an.MatchupsError, match=message):
            compute_odds(schedule, as_of, suppose=results)


@pytest.mark.parametrize("is_scheduled", [False, True])
def test_supposed_postseason_results(schedule, postseason, compute_odds, is_scheduled):
    games = pd.concat([schedule, postseason]) if is_scheduled else schedule
    sweep = postseason[["home", "away"]].head(2).assign(winner="away")
    odds = compute_odds(games, "2025-05-15", suppose=sweep)
    assert odds.division_series[[sweep.home[0], sweep.away[0]]].tolist() == [0, 1]
    with pytest.raises(an.MatchupsError, match="not in the postseason"):
        compute_odds(games, "2025-05-15", suppose=sweep.assign(away=odds.query("playoffs == 0").index[0]))
    with pytest.raises(an.MatchupsError, match="too many results"):
        compute_odds(games, "2025-05-15", suppose=pd.concat([sweep] * 2))


def test_unplayed_regular_game_does_not_block_postseason(schedule, postseason, compute_odds):
    postponed = validate_games(schedule[["season", "date", "home", "away"]].head(1))
    odds = compute_odds(pd.concat([schedule, postponed, postseason]), "2025-05-16")
    assert odds.seed.count() == 12
    assert len(an.series_odds(2025, "2025-05-16")) == 4


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda games: games.replace({"wildcard": "playin"}), "round 'playin'"),
        (lambda games: pd.concat([games, games.head(1)]), "not a best of 3"),
        (lambda games: games.drop(0), "not a best of 3"),
        (lambda games: pd.concat([games, games.head(1).assign(home="?", away="!")]), "14 teams"),
        (lambda games: games.head(2).assign(round="divisionseries"), "outside the wildcard round"),
        (lambda games: games.head(2).assign(away="?"), "not one of the twelve seeds"),
    ],
)
def test_other_postseason_format_is_rejected(schedule, postseason, compute_odds, edit, message):
    unseeded = sorted(set(schedule.home) - {*postseason.home, *postseason.away})
    games = edit(postseason).replace({"?": unseeded[0], "!": unseeded[1]})
    with pytest.raises(an.MatchupsError, match=f"another format.*{message}"):
        compute_odds(pd.concat([schedule, games]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": -1}, "seed must be .* got -1"),
        ({"simulations": 2.5}, "simulations must be .* got 2.5"),
        ({"as_of": "2025-02-30"}, "as_of must be .* got '2025-02-30'"),
        ({"as_of": "2024-07-01"}, "a day in 2025 .* got 2024-07-01"),
    ],
)
def test_invalid_argument_is_named(schedule, compute_odds, options, message):
    with pytest.raises(an.MatchupsError, match=message):
        compute_odds(schedule, **options)


def test_season_before_twelve_teams_is_rejected():
    with pytest.raises(an.MatchupsError, match="2021 has another format"):
        an.season_odds(2021)


@pytest.mark.parametrize("year", SEEDS)
def test_real_standings_give_real_seeds_and_champion(real, monkeypatch, year):
    teams = [clubs.get_season_code(code, year) for code in clubs.CLUBS]
    monkeypatch.setattr(
        "analysis.odds.season.forecast_ratings",
        lambda dates: pd.DataFrame({"date": dates[0], "team": teams, "strength": 0.0}),
    )
    fit = SimpleNamespace(win_probability=lambda games: np.full(len(games), 0.5))
    monkeypatch.setattr("analysis.odds.postseason.fit_forecast", lambda as_of: fit)
    odds = an.season_odds(year)
    seeded = odds.dropna(subset="seed").sort_values("seed")
    assert tuple(" ".join(teams) for _, teams in seeded.team.groupby(seeded.group.str[:2])) == SEEDS[year]
    assert (odds.team[0], odds.title[0]) == ({2022: "HOU", 2023: "TEX"}.get(year, "LAD"), 1)


@pytest.mark.slow
def test_real_midseason_odds(real):
    odds = an.season_odds(2024, "2024-07-01", simulations=2_000)
    assert odds[list(TOTALS)].sum().to_dict() == pytest.approx(TOTALS)
    assert odds.set_index("team").playoffs[["PHI", "CHW"]].tolist() == pytest.approx([1, 0], abs=0.02)
    weekly = an.season_odds(2024, ["2024-04-01", "2024-07-01", "2024-10-08"], simulations=2_000)
    pd.testing.assert_frame_equal(weekly[30:60].reset_index(drop=True), odds, check_exact=True)


@pytest.mark.slow
def test_calibration_constants_are_reproduced(real):
    seasons = range(1998, 2016)
    assert calibration.estimate_strength_slopes(seasons) == pytest.approx(calibration.STRENGTH_SLOPES, abs=0.01)
    assert calibration.estimate_strength_sd(seasons) == pytest.approx(calibration.STRENGTH_SDS, abs=0.01)
