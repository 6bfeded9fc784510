"""Playoff odds as of a date: simulated during the regular season, and exact after it."""

from collections.abc import Iterable
from numbers import Real

import numpy as np
import pandas as pd

from analysis import progress
from analysis.errors import InputError, validate_integer, validate_seed
from analysis.forecast.forecasts import forecast_ratings
from analysis.games import clubs
from analysis.games.dates import Day, parse_season
from analysis.games.filters import select_fixtures
from analysis.games.results import RESULT_SIGNS, get_home_results
from analysis.games.schema import validate_games
from analysis.games.sides import list_teams, stack_column
from analysis.mlb import loading
from analysis.models.sampler import SEED
from analysis.odds import certainty, formats
from analysis.odds.as_of import get_schedule_as_of, parse_as_of
from analysis.odds.bracket import compute_bracket_odds
from analysis.odds.calibration import get_strength_sd, get_strength_slope
from analysis.odds.formats import FIRST_SEASON
from analysis.odds.simulation import STAGES, count_head_to_head_wins, simulate_season

SIMULATIONS = 100_000
MAX_SIMULATIONS = 100_000_000
# Rounding removes the floating-point differences between ratings that were computed in different batches.
STRENGTH_DECIMALS = 8


def _apply_suppositions(schedule: pd.DataFrame, suppose: pd.DataFrame) -> pd.DataFrame:
    """Return `schedule` with each result of `suppose` as the `winner` of the next matching fixture.

    After the regular season, a result that matches no fixture is appended as a postseason game without a `round`.
    """
    schedule = schedule.reset_index(drop=True)
    labels = {sign: label for label, sign in RESULT_SIGNS.items()}
    for game, result in zip(suppose.itertuples(), get_home_results(suppose), strict=True):
        if np.isnan(result):
            raise InputError(
                f"suppose needs two scores or a winner ('home' or 'away') for {game.away} at {game.home}, got neither."
            )
        fixtures = select_fixtures(schedule)
        in_regular_season = (fixtures.stage == "regular").any()
        matches = fixtures[(fixtures.home == game.home) & (fixtures.away == game.away)]
        if in_regular_season:
            matches = matches[matches.stage == "regular"]
        if pd.notna(game.date):
            matches = matches[matches.date == game.date]

        if len(matches) and (in_regular_season or result != 0):
            schedule.loc[matches.index[0], "winner"] = labels[result]
        elif not in_regular_season and result != 0:
            row = {"stage": "postseason", "home": game.home, "away": game.away, "winner": labels[result]}
            schedule = pd.concat([schedule, pd.DataFrame([row | {"neutral": False}])], ignore_index=True)
        else:
            when = "left to play" if pd.isna(game.date) else f"to play on {game.date:%Y-%m-%d}"
            raise InputError(f"suppose has {game.away} at {game.home}, but the schedule has no such game {when}.")
    return schedule


def _compute_records(regular: pd.DataFrame, teams: pd.Index) -> pd.DataFrame:
    """Return by team its division as `group`, `won`, `lost`, and `games_back` of the division's leader."""
    head_to_head = count_head_to_head_wins(regular, teams).astype(int)
    divisions = [club.division for club in clubs.CLUBS.values()]
    records = pd.DataFrame(
        {"group": divisions, "won": head_to_head.sum(axis=1), "lost": head_to_head.sum(axis=0)}, teams
    )
    margins = records.won - records.lost
    return records.assign(games_back=(margins.groupby(records.group).transform("max") - margins) / 2)


def compute_odds(
    schedule: pd.DataFrame,
    as_of_date: pd.Timestamp,
    strengths: pd.Series,
    simulations: int,
    seed: int,
    suppose: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Return the rows of `season_odds` for one date, from the forecast's `strengths` in the order of CLUBS."""
    teams, season = strengths.index, int(schedule.season.max())
    schedule = get_schedule_as_of(schedule, as_of_date)
    completed = np.mean(~np.isnan(get_home_results(schedule[schedule.stage == "regular"])))
    strengths = (get_strength_slope(completed) * strengths).round(STRENGTH_DECIMALS)
    # A past season lists postseason games that were unknown during its regular season.
    if completed < 1:
        schedule = schedule[schedule.stage == "regular"]
    if suppose is not None:
        schedule = _apply_suppositions(schedule, suppose)

    results = schedule[["home", "away", "neutral"]].assign(result=get_home_results(schedule))
    regular = results[(schedule.stage == "regular") & (results.result != 0)].reset_index(drop=True)
    records = _compute_records(regular, teams)
    remaining = stack_column(regular[regular.result.isna()]).value_counts().reindex(teams, fill_value=0)
    if remaining.any():
        odds = simulate_season(regular, strengths, get_strength_sd(completed), simulations, seed)
        odds = odds.assign(seed=pd.Series(index=teams, dtype="Int64"))
        statuses = certainty.compute_race_statuses(
            records.won.to_numpy(), records.lost.to_numpy(), remaining.to_numpy()
        )
    else:
        odds = compute_bracket_odds(regular, schedule[schedule.stage != "regular"], teams, season, as_of_date)
        odds = odds.assign(wins=records.won.astype(float))
        statuses = certainty.compute_bracket_statuses(odds)

    table = records.join(odds[["wins", *STAGES, "seed"]]).assign(strength=strengths, date=as_of_date)
    table = table.assign(**{f"{stage}_status": statuses[stage] for stage in STAGES}).reset_index(names="team")
    return table.sort_values(["title", "playoffs", "wins"], ascending=False, ignore_index=True)


def season_odds(
    season: int | str,
    as_of: Day | Iterable[Day] | None = None,
    simulations: int = SIMULATIONS,
    seed: int = SEED,
    suppose: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Return each team's playoff odds on the morning of `as_of`.

    The rest of the regular season is simulated. Once it is over the odds are exact, and agree with `series_odds`.
    A date's odds depend on `simulations` and `seed`, and not on the other dates requested.

    Args:
        season: A major-league season from 2022 on, or the next one once its schedule is published. A season whose
            postseason does not have the twelve-team format raises MatchupsError.
        as_of: One date or several, from November 1 of the previous year. The default is the day after the last
            result, or opening day. Earlier dates have the odds of opening day.
        simulations: The number of seasons to simulate.
        seed: The random seed.
        suppose: Results to condition on: `home`, `away`, and two scores or a `winner` ("home" or "away"). Each decides
            the next such game, or the one on its `date`. They change the standings, and not the teams' ratings.

    Returns:
        A row per `date` and `team`: its division as `group`, `won`, `lost`, `games_back` in the division, expected
        final `wins`, `strength` in log odds, `seed` once that is final, and the probability of each stage: `playoffs`,
        `division`, `bye`, `division_series`, `championship_series`, `pennant` and `title`. A simulated probability can
        be 0 or 1 without being certain, so each stage has a `<stage>_status` of "clinched", "eliminated" or "open",
        which `format_odds` uses.

    Example:
        >>> odds = an.season_odds(2024, "2024-09-24", simulations=1_000).set_index("team")
        >>> odds.playoffs_status[["PHI", "CHW", "DET"]].tolist()
        ['clinched', 'eliminated', 'open']
    """
    year = parse_season(season)
    if year < FIRST_SEASON:
        formats.reject_format(year, f"season must be {FIRST_SEASON} or later")
    validate_seed(seed)
    # 1e5 is accepted as an integer.
    if isinstance(simulations, Real) and not isinstance(simulations, bool) and float(simulations).is_integer():
        simulations = int(simulations)
    validate_integer("simulations", simulations, 1, MAX_SIMULATIONS)
    suppose = None if suppose is None else validate_games(suppose)

    schedule = loading.load_schedule(year)
    dates = parse_as_of(as_of, schedule, year)
    teams = [clubs.get_season_code(code, year) for code in clubs.CLUBS]
    if mismatched_teams := set(teams) ^ set(list_teams(schedule)):
        raise InputError(f"The {year} schedule must have exactly the 30 clubs, and differs in {min(mismatched_teams)}.")
    formats.validate_format(schedule, year)

    rating_dates = [max(as_of_date, schedule.date.min()) for as_of_date in dates]
    strengths = forecast_ratings(rating_dates).set_index(["date", "team"]).strength
    tables = [
        compute_odds(schedule, as_of_date, strengths[rating_date][teams], simulations, seed, suppose)
        for as_of_date, rating_date in progress.track_progress(
            list(zip(dates, rating_dates, strict=True)), "Simulating the season"
        )
    ]
    return pd.concat(tables, ignore_index=True)
