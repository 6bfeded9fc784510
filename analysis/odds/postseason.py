"""Major-league postseason series: their games, their scores, and the forecast of their winners."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.cache import cached
from analysis.forecast.forecasts import fit_forecast
from analysis.games.dates import Day, parse_date, parse_season
from analysis.games.filters import select_fixtures, select_played
from analysis.games.schema import validate_games
from analysis.mlb import loading
from analysis.odds import formats
from analysis.odds.as_of import get_schedule_as_of, parse_as_of
from analysis.odds.series import series_games, series_probability

SERIES_DTYPES = {
    "round": "str",
    "best_of": "int64",
    "first": "str",
    "second": "str",
    "first_wins": "int64",
    "second_wins": "int64",
    "first_chance": "float64",
    "second_chance": "float64",
    "winner": "str",
}


@dataclass(frozen=True)
class Series:
    """A real or hypothetical series.

    Attributes:
        round: The round's name.
        first: The host of game one.
        second: Its opponent.
        best_of: The greatest number of games.
        wins: The wins so far of `first` and `second`.
        remaining_games: A record for each game that may still be needed.
    """

    round: str
    first: str
    second: str
    best_of: int
    wins: tuple[int, int]
    remaining_games: list[dict]

    @property
    def winner(self) -> str | None:
        if max(self.wins) <= self.best_of // 2:
            return None
        return self.first if self.wins[0] > self.wins[1] else self.second


def build_series(season: int, round_name: str, first: str, second: str, games: pd.DataFrame | None = None) -> Series:
    """Return a series that `first` hosts, with the results and announced starters in its listed `games`."""
    at_home = formats.get_home_pattern(season, round_name)
    neutral = games is not None and bool(games.neutral.iloc[0])
    remaining_games = [
        {"home": first if is_home else second, "away": second if is_home else first, "neutral": neutral}
        for is_home in at_home
    ]
    wins = (0, 0)
    if games is not None:
        wins = formats.count_wins(games, first, second)
        remaining_games = remaining_games[sum(wins) :]
        # A past season lists only the games that were needed, so only those with a known starter are used.
        for index, game in enumerate(select_fixtures(games).to_dict("records")[: len(remaining_games)]):
            if pd.notna(game["home_starter"]) or pd.notna(game["away_starter"]):
                remaining_games[index] = game
    return Series(round_name, first, second, len(at_home), wins, remaining_games)


def list_scheduled_series(schedule: pd.DataFrame, season: int) -> list[Series]:
    """Return every series that has a game in `schedule`, in order of their first dates."""
    return [
        build_series(season, games["round"].iloc[0], games.home.iloc[0], games.away.iloc[0], games)
        for games in formats.split_series(schedule)
    ]


def forecast_series(all_series: list[Series], as_of_date: pd.Timestamp) -> list[float]:
    """Return the probability that `first` wins each series, from the game forecasts as of `as_of_date`."""
    games = [game for series in all_series if series.winner is None for game in series.remaining_games]
    home_probabilities = iter(fit_forecast(as_of_date).win_probability(pd.DataFrame(games)) if games else [])
    probabilities = []
    for series in all_series:
        if series.winner is not None:
            probabilities.append(float(series.winner == series.first))
            continue
        # The probabilities of games already played are ignored.
        by_game = [0.5] * sum(series.wins)
        for game in series.remaining_games:
            probability = next(home_probabilities)
            by_game.append(probability if game["home"] == series.first else 1 - probability)
        probabilities.append(series_probability(by_game, *series.wins))
    return probabilities


def _list_known_series(schedule: pd.DataFrame, season: int) -> list[Series]:
    """Return the series whose teams follow from the results in `schedule`."""
    if len(select_fixtures(schedule[schedule.stage == "regular"])):
        return []
    known_series = []
    # A past season also lists the later rounds, which depend on series that are still open.
    pending_teams: set[str] = set()
    for series in list_scheduled_series(schedule, season):
        teams = {series.first, series.second}
        if pending_teams.isdisjoint(teams):
            known_series.append(series)
        if series.winner is None:
            pending_teams |= teams
    return known_series


def series_odds(season: int | str, as_of: Day | None = None, finished: bool = False) -> pd.DataFrame:
    """Return the score and the win probabilities of each postseason series whose teams are known.

    Each game is forecast by `fit_forecast`, with its starters if they are announced. `season_odds` uses the same
    probabilities once the regular season is over.

    Args:
        season: A major-league season.
        as_of: The date. The default is the day after the last result.
        finished: Whether to include the series that have ended.

    Returns:
        A row per series, and none before the postseason: `round`, `best_of`, `first` (the host of game one),
        `second`, their `first_wins`, `second_wins`, `first_chance` and `second_chance`, and the `winner` if it has
        ended. A probability is 0 or 1 only in a series that has ended.

    Example:
        >>> final = an.series_odds(2016, finished=True).iloc[-1]
        >>> final["round"], final.winner, int(final.first_wins), int(final.second_wins)
        ('worldseries', 'CHC', 3, 4)
    """
    year = parse_season(season)
    schedule = loading.load_schedule(year)
    [as_of_date] = parse_as_of(None if as_of is None else parse_date(as_of, "as_of"), schedule, year)
    if year >= formats.FIRST_SEASON:
        formats.validate_format(schedule, year)
    known_series = _list_known_series(get_schedule_as_of(schedule, as_of_date), year)
    all_series = [series for series in known_series if finished or series.winner is None]
    rows = [
        (series.round, series.best_of, series.first, series.second, *series.wins, win, 1 - win, series.winner)
        for series, win in zip(all_series, forecast_series(all_series, as_of_date), strict=True)
    ]
    return pd.DataFrame(rows, columns=list(SERIES_DTYPES)).astype(SERIES_DTYPES)


@cached
def real_series(postseason: pd.DataFrame) -> pd.DataFrame:
    """Return every game that each finished series could have needed, dated as game one and without starters.

    Args:
        postseason: Major-league postseason games.

    Returns:
        A game table, with each game's `series`, the team that hosted its `first` game, and whether that team `won`.

    Example:
        >>> an.real_series(an.load_games(2016, "postseason")).series.nunique()
        9
    """
    played = select_played(validate_games(postseason))
    tables = [played[["home", "away"]][:0].assign(series="", first="", won=False)]
    for games in formats.split_series(played):
        opener = games.iloc[0]
        at_home = formats.get_home_pattern(opener.season, opener["round"])
        wins = formats.count_wins(games, opener.home, opener.away)
        if max(wins) > len(at_home) // 2:
            shared = opener[["season", "date", "stage", "round", "source", "neutral"]]
            planned = series_games(opener.home, opener.away, at_home).assign(**shared)
            tables.append(planned.assign(series=opener.game_id, first=opener.home, won=bool(np.argmax(wins) == 0)))
    return validate_games(pd.concat(tables, ignore_index=True))
