"""How much of a season has been played."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from analysis.games.dates import get_day_after_last_result, get_today, parse_date
from analysis.games.filters import mask_results_as_of, select_fixtures, select_played, select_with_result
from analysis.games.sides import list_teams

# Between two postseason rounds no fixture is listed, so a live season is under way this long after a result.
MAX_POSTSEASON_BREAK = pd.Timedelta(days=7)


@dataclass(frozen=True)
class Progress:
    """The state of a season.

    Attributes:
        season: Its year.
        rated: The season that is rated: the previous one until a team has a result, or in the major leagues every club.
        source: Where its games came from, as a sentence would name it.
        games: The number of games played.
        morning: The date as of which results are known, or None if a game has no date.
        through: The date of the last result, or None if there is none or a game has no date.
        under_way: Whether games remain to be played.
        fetched: The date on which the MLB Stats API last gave the season, or None.
        stale: Whether today's games should have been fetched, and could not be.
    """

    season: int
    rated: int
    source: str
    games: int
    morning: pd.Timestamp | None
    through: pd.Timestamp | None
    under_way: bool
    fetched: date | None
    stale: bool


def compute_progress(
    schedule: pd.DataFrame,
    season: int,
    source: str,
    *,
    major_league: bool,
    as_of_date: date | None,
    fetch_date: date | None,
    is_live: bool,
) -> Progress:
    """Return the state of `season`, whose `schedule` has no result from `as_of_date` on."""
    played = select_played(schedule)
    required_team_count = len(list_teams(schedule)) if major_league else 1
    has_started = len(list_teams(select_with_result(schedule))) >= required_team_count
    under_way = len(played) < len(schedule)
    known_date = last_result_date = None
    if schedule.date.notna().all():
        last_result_date = played.completed.max() if len(played) else None
        known_date = parse_date(as_of_date) if as_of_date else get_day_after_last_result(schedule)
        if last_result_date and fetch_date and not as_of_date:
            is_in_break = is_live and parse_date(fetch_date) - last_result_date < MAX_POSTSEASON_BREAK
            under_way = under_way or is_in_break
            known_date = parse_date(fetch_date) if under_way else known_date
    return Progress(
        season=season,
        rated=season if has_started else season - 1,
        source=source,
        games=len(played),
        morning=known_date,
        through=last_result_date,
        under_way=under_way,
        fetched=fetch_date,
        stale=is_live and fetch_date != get_today(),
    )


def select_schedule_as_of(schedule: pd.DataFrame, as_of_date: date) -> pd.DataFrame:
    """Return `schedule` as known on `as_of_date`: no later result, and no postseason of an unfinished season."""
    schedule = mask_results_as_of(schedule, as_of_date)
    fixtures = select_fixtures(schedule)
    unfinished_seasons = fixtures.season[(fixtures.stage == "regular") & (fixtures.date >= parse_date(as_of_date))]
    return schedule[(schedule.stage == "regular") | ~schedule.season.isin(unfinished_seasons)]
