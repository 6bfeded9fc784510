"""Forecasts and simulation of a custom league's remaining fixtures, from a paired-comparison fit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.errors import InputError, validate_integer, validate_seed
from analysis.games.filters import select_fixtures
from analysis.games.league_table import (
    SideResults,
    build_side_results,
    compute_positions,
    compute_totals,
    select_regular_season,
)
from analysis.games.rules import PERCENTAGE_POINTS, Points, parse_points, parse_tiebreaks
from analysis.games.schema import validate_games
from analysis.games.sides import stack_column
from analysis.games.standings import get_divisions, get_flag, get_shootout_results
from analysis.models import sampler
from analysis.models.design import get_team_indices, label_groups
from analysis.models.paired import PairedFit
from analysis.odds.clinching import Race, list_statuses

MAX_SIMULATIONS = 100_000
# Fixtures per prediction, and simulations times games per table, which bound memory use.
BATCH_SIZE = 50
BATCH_CELLS = 1_000_000


def _validate_fit(fit: PairedFit) -> None:
    if not isinstance(fit, PairedFit):
        raise InputError(f"fit must be the result of fit_paired, got a {type(fit).__name__}.")


def _split_batches(games: pd.DataFrame) -> list[slice]:
    return [slice(start, start + BATCH_SIZE) for start in range(0, len(games), BATCH_SIZE)]


def forecast_fixtures(fit: PairedFit, games: pd.DataFrame) -> pd.DataFrame:
    """Return the probability of each result that the standings could record for each of `games`.

    A level game goes to a shoot-out as often as the fitted ones did, and either side is equally likely to win it.
    A postseason game has no tie, and nor has any game if `fit` has none.

    Args:
        fit: The result of `fit_paired`. It must include every team in `games`.
        games: A game table.

    Returns:
        `home_chance`, `tie_chance` and `away_chance`, which sum to 1, with the index of `games`.

    Example:
        >>> games = an.simulate_league(seasons=1).games
        >>> an.forecast_fixtures(an.fit_paired(games, "home"), games[:2]).sum(axis=1).round(6).tolist()
        [1.0, 1.0]
    """
    _validate_fit(fit)
    games = validate_games(games)
    outcomes = np.empty((len(games), len(fit.categories)))
    for batch in _split_batches(games):
        outcomes[batch] = fit.predict_outcomes(games.iloc[batch]).mean(axis=0)
    home, level, away = (outcomes @ (np.sign(fit.categories) == sign) for sign in (1, 0, -1))

    level_games = fit.games[fit.games.outcome == 0]
    shootout_proportion = np.count_nonzero(get_shootout_results(level_games)) / max(len(level_games), 1)
    shootout = level * shootout_proportion
    tie = np.where(games.stage == "postseason", 0, level - shootout)
    columns = {"home_chance": home + shootout / 2, "tie_chance": tie, "away_chance": away + shootout / 2}
    probabilities = pd.DataFrame(columns, games.index)
    return probabilities / probabilities.to_numpy().sum(axis=1, keepdims=True)


def _draw_outcomes(fit: PairedFit, fixtures: pd.DataFrame, simulations: int, rng: np.random.Generator) -> np.ndarray:
    """Return one of `fit.categories` by simulation and fixture. Each simulation uses one posterior draw."""
    outcomes = np.empty((simulations, len(fixtures)), dtype=np.int8)
    draw_indices = rng.integers(fit.draw_count, size=simulations)
    for batch in _split_batches(fixtures):
        cumulative = fit.predict_outcomes(fixtures.iloc[batch]).cumsum(axis=-1)[draw_indices, :, :-1]
        uniform_draws = rng.random((*cumulative.shape[:2], 1))
        outcomes[:, batch] = fit.categories[(uniform_draws > cumulative).sum(axis=-1)]
    return outcomes


def _build_scorelines(fit: PairedFit) -> pd.DataFrame:
    """Return the fitted games' `high` and `low` scores and endings, sorted by the `size` of their outcome."""
    games = fit.games
    scores = games[["home_score", "away_score"]].astype(float).fillna(0)
    is_shootout = get_shootout_results(games) != 0
    scorelines = pd.DataFrame(
        {
            "size": games.outcome.abs(),
            "high": scores.max(axis=1),
            "low": scores.min(axis=1),
            "overtime": get_flag(games, "overtime") | is_shootout,
            "shootout": is_shootout,
        }
    )
    # A size of outcome that no game has had is given the lowest possible scores.
    unseen_sizes = np.setdiff1d(np.abs(fit.categories), scorelines["size"])
    defaults = pd.DataFrame(
        {"size": unseen_sizes, "high": unseen_sizes, "low": 0, "overtime": False, "shootout": False}
    )
    return pd.concat([scorelines, defaults]).sort_values(list(scorelines))


def _draw_side_results(
    outcomes: np.ndarray, fixture_teams: np.ndarray, scorelines: pd.DataFrame, rng: np.random.Generator
) -> SideResults:
    """Return `outcomes` as results, each with the scores and ending of a random fitted game of the same size."""
    counts = np.bincount(scorelines["size"])
    sizes = np.abs(outcomes)
    rows = (counts.cumsum() - counts)[sizes] + rng.integers(counts[sizes])
    high, low, overtime, shootout = (scorelines[name].to_numpy()[rows] for name in scorelines.columns.drop("size"))
    home_results = np.where(shootout, rng.choice([-1, 1], outcomes.shape), np.sign(outcomes))
    results = np.hstack([home_results, -home_results])
    scored = np.where(results > 0, np.tile(high, 2), np.tile(low, 2))
    return SideResults(fixture_teams.ravel(), results, scored, np.tile(overtime, 2))


def _label_races(schedule: pd.DataFrame) -> pd.Series:
    """Return each team's division or, if there are none, its group of connected teams if there are several."""
    divisions = get_divisions(schedule)
    groups = pd.Series(label_groups(divisions.index, schedule), divisions.index)
    return divisions if divisions.nunique() > 1 or groups.max() == 1 else groups.map("Group {}".format)


def _build_race(schedule: pd.DataFrame, teams: pd.Index, points: Points | None) -> Race:
    earned = compute_totals([build_side_results(schedule, teams)], len(teams), points or PERCENTAGE_POINTS)["points"]
    divisors = np.ones(len(teams)) if points else stack_column(schedule).value_counts()[teams].to_numpy()
    return Race(earned[0], divisors, get_team_indices(teams, select_fixtures(schedule)), points or PERCENTAGE_POINTS)


def play_out(
    fit: PairedFit,
    schedule: pd.DataFrame,
    top: int = 4,
    simulations: int = 10_000,
    seed: int = sampler.SEED,
    points: str | Sequence[float] | None = None,
    tiebreaks: str | Sequence[str] = (),
) -> pd.DataFrame:
    """Return the distribution of a league's final table. Each simulation uses one posterior draw of `fit`.

    Teams are ordered as by `build_league_table`, and those still level at random. Each division is ordered separately,
    or without divisions each group of teams that never meet the others. A simulated game takes its scores, overtime
    and shoot-out from a random fitted game with the same size of win.

    Args:
        fit: The result of `fit_paired`. It must include every team that has a fixture.
        schedule: One season's results and fixtures, as `read_schedule` returns them.
        top: The number of positions that the column `top` counts.
        simulations: The number of seasons to simulate.
        seed: The random seed.
        points, tiebreaks: As for `build_league_table`. By default, winning percentage alone.

    Returns:
        A row per `team`, best first in its `division`: its mean final `wins`, `losses`, `ties`, `pct`, `points` if
        given, and other totals of `build_league_table`; the `low` and `high` bounds of a 95% interval for its wins; and
        its probabilities of finishing `first` and in the `top` positions. `first_status` and `top_status` are
        "clinched" or "eliminated" where no remaining results can change that, and otherwise missing.

    Example:
        >>> games = an.simulate_league(seasons=1).games.query("stage == 'regular'")
        >>> fixtures = games[["season", "home", "away"]].head(30)
        >>> final = an.play_out(an.fit_paired(games, "home"), pd.concat([games, fixtures]), top=2)
        >>> round(float(final.top.sum()), 6)
        2.0
    """
    _validate_fit(fit)
    validate_integer("top", top, 1)
    validate_integer("simulations", simulations, 1, MAX_SIMULATIONS)
    validate_seed(seed)
    parsed_points = None if points is None else parse_points(points)
    tiebreaks = parse_tiebreaks(tiebreaks)
    schedule = select_regular_season(schedule)

    rng = np.random.default_rng(seed)
    race_labels = _label_races(schedule)
    teams, divisions = race_labels.index, race_labels.to_numpy()
    race = _build_race(schedule, teams, parsed_points)
    played, scorelines = build_side_results(schedule, teams), _build_scorelines(fit)
    outcomes = _draw_outcomes(fit, select_fixtures(schedule), simulations, rng)
    batch_count = min(simulations, 1 + simulations * len(schedule) // BATCH_CELLS)
    sums, final_wins = [], []
    for batch in np.array_split(outcomes, batch_count):
        parts = [played, _draw_side_results(batch, race.fixture_teams, scorelines, rng)]
        totals = compute_totals(parts, len(teams), parsed_points)
        positions = compute_positions(parts, totals, divisions, parsed_points, tiebreaks, rng)
        totals |= {"first": positions == 1, "top": positions <= top}
        sums.append(pd.DataFrame({name: values.sum(axis=0) for name, values in totals.items()}, teams))
        final_wins.append(totals["wins"])

    table = pd.concat(sums).groupby("team").sum() / simulations
    low, high = np.quantile(np.vstack(final_wins), [0.025, 0.975], axis=0, method="inverted_cdf").astype(int)
    table = table.assign(low=low, high=high, division=divisions)
    current_totals = compute_totals([played], len(teams), parsed_points)
    (current_positions,) = compute_positions([played], current_totals, divisions, parsed_points, tiebreaks)
    for name, cutoff in {"first": 1, "top": top}.items():
        statuses = list_statuses(race, divisions, current_positions, cutoff, table[name].to_numpy())
        table[f"{name}_status"] = pd.array(statuses, "str")
    primary_key = "points" if parsed_points else "pct"
    return table.sort_values(["division", primary_key], ascending=[True, False]).reset_index()
