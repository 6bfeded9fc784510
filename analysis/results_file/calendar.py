"""When each game is played: its date, its season, and its number on that date."""

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.results_file import dates, seasons, words
from analysis.results_file.cells import get_column
from analysis.results_file.context import ParseContext

_MONTHS = dict(enumerate(["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"], start=1))


def _parse_season_labels(column: pd.Series, context: ParseContext) -> pd.Series:
    """Return the first year in each label, or else its first number."""
    years = words.extract_first_number(column.str.replace(r".*?((?:18|19|20)\d\d).*", r"\1", regex=True))
    context.reject_cells(
        years.isna() & (column != ""),
        column,
        f"has no year or number. To let seasons follow the dates, ignore the column (--column {column.name}=).",
    )
    for year, labels in column.groupby(years).unique().items():
        if len(labels) > 1:
            context.notes.append(
                f"{' and '.join(labels)} are taken as one season, {year:.0f}. Number them to part them."
            )
    return years


def _get_date_text(cells: pd.DataFrame) -> pd.Series:
    """Return the date column, or else the month and the day. `day` may also hold a weekday, or a count."""
    date, day, month = (get_column(cells, field) for field in ("date", "day", "month"))
    month_name = words.extract_first_number(month).map(_MONTHS).astype("str").fillna(month)
    day_alone = day.where(day.str.contains(r"\d\W|\W\d"), "")
    combined = (month_name + " " + day).str.strip().where(month != "", day_alone)
    return date.where(date != "", combined).rename("date" if "date" in cells else "day")


def read_calendar(cells: pd.DataFrame, has_result: pd.Series, context: ParseContext) -> pd.DataFrame:
    """Return the columns `season`, `date` and `number`. Rows with `has_result` must be dated if any is."""
    default_year = context.options.year
    season, year = (_parse_season_labels(get_column(cells, field), context) for field in ("season", "year"))
    text = _get_date_text(cells)
    number_text = text.str[-3:].where(text.str.contains(dates.GAME_NUMBER), get_column(cells, "number"))
    number = words.extract_first_number(number_text)

    date = dates.parse_dates(text, has_result, context)
    opening_year = season.where(season > 1800).fillna(default_year or np.nan)
    years_since_opening = date.dt.year - seasons.infer_seasons(date)
    date = dates.fill_years(date, year.fillna(opening_year + years_since_opening), text, context)

    if (date[has_result] if has_result.any() else date).isna().all():
        season = season.fillna(year)
        if season.notna().any():
            column = cells["season" if "season" in cells else "year"]
            context.reject_cells(has_result & season.isna(), column, "means that the season is missing. Fill it in.")
        season, date, number = season.ffill().fillna(default_year or 1), date.where(has_result), number * 0
    else:
        context.reject_cells(has_result & date.isna(), text, "means that the date is missing. Fill it in.")
        # A year that differs from its date's is the name of a season.
        if (year.notna() & date.notna() & (year != date.dt.year)).any():
            season = season.fillna(year)
        inferred = seasons.infer_seasons(date)
        if season.isna().all():
            context.reject_cells(
                seasons.find_mistyped_years(date) & has_result,
                text,
                "is about a year from the dates around it. Correct the year; or, if it is right, add a season column.",
            )
            seasons.note_seasons(date, inferred, context)
        season = season.fillna(season.groupby(inferred).transform("last")).fillna(inferred)

    is_default_year = (season == default_year) | (date.dt.year == default_year)
    if default_year and text.str.contains(r"\d{4}").any() and not is_default_year.any():
        raise InputError(f"year is {default_year}, but the file's dates have other years. It is for dates with none.")
    return pd.DataFrame({"season": season, "date": date, "number": number.fillna(0)})
