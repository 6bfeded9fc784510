"""The run models' calibration outside major-league scoring, on simulated leagues with known parameters."""

import itertools

import numpy as np
import pandas as pd
from scipy.special import logit
from statsmodels.api import GLM, add_constant, families

import analysis as an
from analysis.games.schema import validate_games
from analysis.games.simulation import League
from analysis.models import run_distribution
from analysis.models.runs import innings

MEAN_RUNS = (1.4, 5, 15, 105)
# Multiples of the major leagues' effect sds and home edge, relative to the variation within a game.
SPREADS = {"near-equal": 1, "very unequal": 3}
HOME_EDGES = {"none": 0, "large": 2}
RECORD_TYPES = ("innings", "scores only", "clock")
SCORE_COLUMNS = ["season", "date", "home", "away", "home_score", "away_score"]
# No model was tuned on these.
SEEDS = range(1_000, 1_040)
# The mean and the shape per run of `simulate_league`.
MAJOR_LEAGUE_RUNS = 4.41
SHAPE_PER_RUN = 0.45 / 0.49


def simulate_season(runs: float, spread: float, home_edge: float, record_type: str, seed: int) -> pd.DataFrame:
    """Return 80 games for each of 12 teams, with the home team's `true_probability` where there are innings.

    A "clock" league has no innings, and binomial scores, which are underdispersed.
    """
    scale = np.sqrt(MAJOR_LEAGUE_RUNS / runs)
    log_home_edge = 0.07 * home_edge * scale
    league = an.simulate_league(12, 1, 80, seed, runs, spread * scale, log_home_edge)
    games = league.games.query("stage == 'regular'")
    sides = _join_true_effects(league, games)
    means = runs * np.exp(sides.offence + sides.defence + log_home_edge * sides.at_home).to_numpy().reshape(2, -1)
    if record_type == "clock":
        attempts = np.ceil(4 * means).astype(int)
        home_score, away_score = np.random.default_rng(seed).binomial(attempts, means / attempts)
        games = games.assign(home_score=home_score, away_score=away_score)
        true_probability = np.full(len(games), np.nan)
    else:
        means = means * np.exp(sides.starter_effect + sides.park_effect).to_numpy().reshape(2, -1)
        true_probability = run_distribution.compute_extra_innings_win_probability(means.T, SHAPE_PER_RUN * runs, 9)
    games = games if record_type == "innings" else validate_games(games[SCORE_COLUMNS])
    return games.assign(true_probability=true_probability)


def score_second_halves(
    runs: float, spread: float, home_edge: float, record_type: str, seeds: range = SEEDS
) -> pd.Series:
    """Return the errors of forecasts from each season's first half for its second, pooled over `seeds`.

    The expected slope is the calibration slope against the true probabilities in place of the
    results, which removes most of its sampling error. A "clock" league has none.
    """
    forecasts = []
    for seed in seeds:
        games = simulate_season(runs, spread, home_edge, record_type, seed)
        training, test = games[: len(games) // 2], games[len(games) // 2 :]
        fit = an.fit_runs.__wrapped__(training, "laplace")
        # With recorded innings, expected runs are for a regulation game, and are scaled to the innings batted.
        exposure = innings.compute_exposure(test).reshape(2, -1).T if record_type == "innings" else 1
        expected_runs = (fit.expected_runs(test) * exposure).sum(axis=1)
        forecasts.append(test.assign(expected_runs=expected_runs, probability=fit.win_probability(test)))
    games = pd.concat(forecasts, ignore_index=True)
    decided = games[games.home_score != games.away_score]
    won = (decided.home_score > decided.away_score).astype(float)
    expected_slope = np.nan
    if record_type != "clock":
        design = add_constant(logit(games.probability))
        expected_slope = GLM(games.true_probability, design, families.Binomial()).fit().params.probability
    return pd.Series(
        {
            "Runs, % error": 100 * (games.expected_runs.sum() / (games.home_score + games.away_score).sum() - 1),
            "Home win probability, error in points": 100 * (decided.probability.mean() - won.mean()),
            "Slope": an.calibration_slope(decided.probability, won).value,
            "Expected slope": expected_slope,
        }
    )


def leagues(seeds: range = SEEDS) -> pd.DataFrame:
    """Return the range of each error over SPREADS and HOME_EDGES, by scoring level and record type."""
    cases = list(itertools.product(MEAN_RUNS, SPREADS.values(), HOME_EDGES.values(), RECORD_TYPES))
    errors = an.in_parallel(lambda case: score_second_halves(*case, seeds), cases, "Simulated leagues")
    labels = [f"{runs} a side, {record_type}" for runs, *_, record_type in cases]
    groups = pd.DataFrame(errors).groupby(labels, sort=False)
    ranges = groups.min().map("{:.2f}".format) + " to " + groups.max().map("{:.2f}".format)
    return ranges.mask(groups.min().isna(), "").rename_axis("League")


def measure_coverage(
    runs: float, days: int, has_starters: bool, seeds: range = SEEDS, family: str = "poisson"
) -> float:
    """Return the proportion of `fit_poisson`'s 95% intervals that contain the true score, for a shape of 4."""
    is_covered = []
    for seed in seeds:
        league = an.simulate_league(12, 1, days, seed, runs)
        games = league.games.query("stage == 'regular'")
        sides = _join_true_effects(league, games)
        pitcher = sides.opponent_starter if has_starters else sides.opponent
        team_scores = runs * np.exp(sides.offence)
        pitcher_scores = np.exp(sides.starter_effect if has_starters else sides.defence)
        # The article's constraint gives the two kinds of score the same mean.
        ratio = np.sqrt(pitcher_scores.mean() / team_scores.mean())
        true_scores = np.append(
            (team_scores * ratio).groupby(sides.team).first(), (pitcher_scores / ratio).groupby(pitcher).first()
        )
        rng = np.random.default_rng(seed)
        home_score, away_score = rng.negative_binomial(4, 4 / (4 + team_scores * pitcher_scores)).reshape(2, -1)
        games = games.assign(home_score=home_score, away_score=away_score)
        fit = an.fit_poisson(games if has_starters else games[SCORE_COLUMNS], cutoff=0, family=family)
        intervals = pd.concat([fit.teams.sort_values("team"), fit.pitchers.sort_values("id")])
        is_covered.append((intervals.low < true_scores) & (true_scores < intervals.high))
    return float(np.concatenate(is_covered).mean())


def coverage() -> pd.DataFrame:
    """Return the coverage of the 95% intervals, by league and family."""
    cases = {
        "4.5 runs, 162 games, starters": (4.5, 162, True),
        "4.5 runs, 30 games": (4.5, 30, False),
        "Slow-pitch: 15 runs, 20 games": (15, 20, False),
        "15 runs, 60 games, starters": (15, 60, True),
    }
    columns = {
        family: {name: f"{measure_coverage(*case, family=family):.1%}" for name, case in cases.items()}
        for family in ("poisson", "negative_binomial")
    }
    return pd.DataFrame(columns).rename_axis("Coverage of 95% intervals")


def _join_true_effects(league: League, games: pd.DataFrame) -> pd.DataFrame:
    """Return the side table of `games` with the true effects on each side's log runs."""
    sides = an.stack_sides(games)
    teams = league.teams.set_index("team")
    return sides.assign(
        offence=sides.team.map(teams.offence),
        defence=sides.opponent.map(teams.defence),
        starter_effect=sides.opponent_starter.map(league.pitchers.set_index("id").starter),
        park_effect=np.tile(games.home.map(teams.park), 2),
    )
