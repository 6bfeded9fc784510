"""A simulated league whose true effects are known, for the demo and the tests."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from analysis.cache import cached
from analysis.errors import InputError, validate_integer, validate_seed
from analysis.games.results import get_margins
from analysis.games.schema import MAX_GAMES, MAX_TEAMS, build_game_table

_TEAM_NAMES = "Otters Herons Badgers Comets Foxes Pilots Bison Ravens Miners Wasps Lynx Storks".split()  # noqa: SIM905
_FIRST_SEASON = 2001
_INNINGS = 9
_ROTATION_SIZE = 5
_POSTSEASON_TEAM_COUNT = 4
_DEFAULT_RUNS = 4.41
# The negative binomial's shape per expected run, which makes the variance about twice the mean.
_SHAPE_PER_RUN = 0.45 / 0.49
_EFFECT_SDS = {"offence": 0.11, "defence": 0.09, "starter": 0.12, "park": 0.07}
_HOME, _AWAY = 0, 1


@dataclass(frozen=True)
class League:
    """Simulated games and their true effects, on the log scale of runs. A low `defence` or `starter` is good.

    Attributes:
        games: A game table.
        teams: Each `team`, with its `offence`, `defence`, `park` and overall `strength`.
        pitchers: Each `id`, with its `starter` effect.
    """

    games: pd.DataFrame
    teams: pd.DataFrame
    pitchers: pd.DataFrame

    def __repr__(self) -> str:
        return f"A simulated league: {len(self.teams)} teams and {len(self.games):,} games"


def _simulate_innings(rng: np.random.Generator, rates: np.ndarray, shape: float) -> pd.DataFrame:
    """Return the scores and innings of games whose (home, away) runs per inning are the rows of `rates`."""
    scores = np.zeros((2, len(rates)))
    innings_batted = np.zeros((2, len(rates)))
    inning = 0
    while (in_progress := (inning < _INNINGS) | (scores[_HOME] == scores[_AWAY])).any():
        inning += 1
        for side in (_AWAY, _HOME):
            has_won = (side == _HOME) & (inning >= _INNINGS) & (scores[_HOME] > scores[_AWAY])
            is_batting = in_progress & ~has_won
            scores[side, is_batting] += rng.negative_binomial(shape, shape / (shape + rates[is_batting, side]))
            innings_batted[side] += is_batting
    return pd.DataFrame(
        {
            "home_score": scores[_HOME],
            "away_score": scores[_AWAY],
            "home_innings": innings_batted[_HOME],
            "innings_played": innings_batted[_AWAY],
        }
    )


def _validate_range(name: str, value: object, minimum: float, maximum: float) -> None:
    if not isinstance(value, Real) or not minimum <= float(value) <= maximum:
        raise InputError(f"{name} must be a number from {minimum} to {maximum}, got {value!r}.")


@cached
def simulate_league(
    teams: int = 12,
    seasons: int = 4,
    days: int = 132,
    seed: int = 1,
    runs: float = _DEFAULT_RUNS,
    spread: float = 1.0,
    home_edge: float = 0.07,
) -> League:
    """Return a simulated league. Teams are paired at random each day, and the four with most wins play a postseason.

    Args:
        teams: The number of teams.
        seasons: The number of seasons, from 2001 on.
        days: The length of a regular season.
        seed: The same seed gives the same league.
        runs: The mean runs of an average away side in nine innings.
        spread: A factor on the sds of the offence, defence, starter and park effects. 1 is like the major leagues.
        home_edge: The effect of batting at home on the log of a side's runs.

    Returns:
        Its `games`, and the true effects of its `teams` and `pitchers`.

    Example:
        >>> an.simulate_league(teams=8, seasons=1, runs=12)
        A simulated league: 8 teams and 552 games
    """
    validate_integer("teams", teams, 2, MAX_TEAMS)
    validate_integer("seasons", seasons, 1)
    validate_integer("days", days, 1)
    validate_seed(seed)
    _validate_range("runs", runs, 0.1, 150)
    _validate_range("spread", spread, 0, 10)
    _validate_range("home_edge", home_edge, -1, 1)
    games_per_day = teams // 2
    if (game_count := games_per_day * days * seasons) > MAX_GAMES:
        raise InputError(f"teams, seasons and days give {game_count:,} games; the limit is {MAX_GAMES:,}.")

    rng = np.random.default_rng(seed)
    numbered_names = [f"Team {index + 1:03}" for index in range(teams)]
    names = np.array(_TEAM_NAMES[:teams] if teams <= len(_TEAM_NAMES) else numbered_names)
    pitcher_ids = np.array([[f"{name} starter {index + 1}" for index in range(_ROTATION_SIZE)] for name in names])
    offence = rng.normal(0, spread * _EFFECT_SDS["offence"], teams)
    defence = rng.normal(0, spread * _EFFECT_SDS["defence"], teams)
    park = rng.normal(0, spread * _EFFECT_SDS["park"], teams)
    starter = rng.normal(0, spread * _EFFECT_SDS["starter"], (teams, _ROTATION_SIZE))

    def simulate_stage(season: int, stage: str, pairs: np.ndarray, day_indices: np.ndarray) -> pd.DataFrame:
        """Return a game for each row of `pairs`, the indices of its (home, away) teams."""
        starter_indices = rng.integers(_ROTATION_SIZE, size=pairs.shape)
        opposing_pitching = (defence[pairs] + starter[pairs, starter_indices])[:, ::-1]
        effects = offence[pairs] + opposing_pitching + park[pairs[:, [_HOME]]] + [home_edge, 0]
        rows = _simulate_innings(rng, runs / _INNINGS * np.exp(effects), _SHAPE_PER_RUN * runs / _INNINGS)
        rows[["home", "away"]] = names[pairs]
        rows[["home_starter", "away_starter"]] = pitcher_ids[pairs, starter_indices]
        dates = pd.Timestamp(season, 4, 1) + pd.to_timedelta(day_indices, "D")
        return rows.assign(season=season, stage=stage, date=dates, park=rows.home + " park", innings_scheduled=_INNINGS)

    stages = []
    for season in range(_FIRST_SEASON, _FIRST_SEASON + seasons):
        pairs = np.concatenate([rng.permutation(teams)[: 2 * games_per_day] for _ in range(days)]).reshape(-1, 2)
        regular = simulate_stage(season, "regular", pairs, np.arange(len(pairs)) // games_per_day)
        winners = np.where(get_margins(regular) > 0, pairs[:, _HOME], pairs[:, _AWAY])
        qualifiers = np.argsort(-np.bincount(winners, minlength=teams), kind="stable")[:_POSTSEASON_TEAM_COUNT]
        pairs = np.array([(home, away) for home in qualifiers for away in qualifiers if home != away] * 2)
        stages += [regular, simulate_stage(season, "postseason", pairs, days + 1 + np.arange(len(pairs)))]
    rows = pd.concat(stages, ignore_index=True).assign(source="simulated")
    strength = offence - defence - starter.mean(axis=1)
    return League(
        build_game_table(rows.assign(game_id=rows.index.astype(str)), str),
        pd.DataFrame({"team": names, "offence": offence, "defence": defence, "park": park, "strength": strength}),
        pd.DataFrame({"id": pitcher_ids.ravel(), "starter": starter.ravel()}),
    )
