"""Seasons inferred from dates, for a file that has no season column."""

import numpy as np
import pandas as pd

from analysis.results_file.context import ParseContext

# In days: the longest break over New Year within a season, the shortest off-season, and one that is beyond doubt.
MAX_WINTER_BREAK = 100
MIN_OFFSEASON = 21
LONG_BREAK = 70
_HINT = "A season column, with a year or a number for each season, settles it."


def _find_offseason(dates: pd.Series) -> tuple[int, int] | None:
    """Return the days of the year that bound the off-season, if seasons usually run through New Year."""
    # One season that ran late does not change the league's usual months.
    year_count = dates.dt.year.groupby(dates.dt.month).transform("nunique")
    days = np.unique(dates[year_count > year_count.max() / 4].dt.day_of_year)
    if len(days) < 2:
        return None
    gaps = np.diff(days, prepend=days[-1] - 365)
    second_longest, longest = np.sort(gaps)[-2:]
    is_distinct = longest >= LONG_BREAK or longest >= max(2 * second_longest, MIN_OFFSEASON)
    index = gaps.argmax()
    if index > 0 and gaps[0] < MAX_WINTER_BREAK and is_distinct:
        return int(days[index - 1]), int(days[index])
    return None


def _find_late_openings(dates: pd.Series, gaps: pd.Series) -> dict[int, int]:
    """Return the opening day of each year whose first games finish the previous season, in a summer league."""
    new_year_gaps = gaps.groupby(dates.dt.year).first()
    has_winters_off = (new_year_gaps.iloc[1:] >= MAX_WINTER_BREAK).any()
    is_under_a_year = (dates.max() - dates.min()).days < 365
    opening_days = {}
    for year, new_year_gap in new_year_gaps[new_year_gaps < MAX_WINTER_BREAK].items():
        days = dates[dates.dt.year == year].dt.day_of_year
        later_gaps = gaps[days.index[1:]][days.iloc[1:] < 270]
        if later_gaps.max() >= max(LONG_BREAK, 1.5 * new_year_gap):
            opening_days[year] = days[later_gaps.idxmax()]
        elif is_under_a_year or (has_winters_off and new_year_gap < LONG_BREAK and days.max() < 120):
            opening_days[year] = 367
    return opening_days


def infer_seasons(dates: pd.Series) -> pd.Series:
    """Return the year in which each date's season began, so that a season is not cut at New Year."""
    game_dates = dates.dropna().drop_duplicates().sort_values()
    if game_dates.empty:
        return dates.dt.year
    gaps = game_dates.diff().dt.days.fillna(np.inf)
    if offseason := _find_offseason(game_dates):
        start, end = offseason
        days = game_dates.dt.day_of_year
        # A season opens after the year's last break that overlaps the usual off-season.
        is_opening = (gaps >= MIN_OFFSEASON) & (days > start + 1) & (days - gaps < end - 1)
        opening_days = dates.dt.year.map(days[is_opening].groupby(game_dates.dt.year).max()).fillna(end)
    else:
        opening_days = dates.dt.year.map(_find_late_openings(game_dates, gaps)).fillna(0)
    return dates.dt.year - (dates.dt.day_of_year < opening_days)


def note_seasons(dates: pd.Series, seasons: pd.Series, context: ParseContext) -> None:
    """Note where inferred `seasons` were joined or split on weak evidence."""
    if (seasons < dates.dt.year).any():
        context.notes.append("Play runs through New Year, so each season is named for the year in which it began.")
    sorted_dates = dates.dropna().sort_values()
    gaps = sorted_dates.diff().dt.days
    is_same_season = seasons[sorted_dates.index].diff() == 0
    context.add_note(
        is_same_season & (gaps >= LONG_BREAK), f"Breaks of {LONG_BREAK} days or more, taken as within a season", _HINT
    )
    context.add_note(
        ~is_same_season & (gaps < MAX_WINTER_BREAK), "New seasons taken to begin after a short break", _HINT
    )


def find_mistyped_years(dates: pd.Series) -> pd.Series:
    """Return a mask of the dates that are far from their neighbours, and would be near them a year away."""
    is_mistyped = pd.Series(False, dates.index)
    days = (dates.dropna() - pd.Timestamp(0)).dt.days
    distinct = days.drop_duplicates().sort_values()
    if len(distinct) < 4 or distinct.diff().median() > 31:
        return is_mistyped

    # In any row order: an isolated date that falls among the others a year later.
    nearest_gap = np.fmin(distinct.diff(), -distinct.diff(-1))
    for day in distinct[nearest_gap > 90]:
        if (distinct - (day + 365)).abs().min() <= 35:
            is_mistyped[days.index[days == day]] = True

    # In a file that is otherwise in date order: a date a year from the rows on both sides.
    runs = days[days.diff() != 0]
    steps = pd.DataFrame({"previous": runs.diff(), "next": runs.diff(-1)})
    if min((steps.previous > 0).sum(), (steps.previous < 0).sum()) <= 1:
        is_a_year_off = ((steps.abs() - 365).abs() <= 35) | steps.isna()
        is_between = steps.previous * steps.next < 0
        is_mistyped[runs.index[is_a_year_off.all(axis=1) & ~is_between]] = True
    return is_mistyped
