"""Deduplication: a game counts once, however often and from whichever side it is listed."""

import pandas as pd

from analysis.games.results import get_home_results
from analysis.games.schema import COLUMNS
from analysis.games.sides import swap_sides
from analysis.results_file.context import SHEET_STRIDE, ParseContext

_FIXTURE_KEY = ["season", "date", "home", "away"]
_RESULT_KEY = ["home_score", "away_score", "winner"]
_GAME_KEY = [*_FIXTURE_KEY, *_RESULT_KEY]
_ID_KEY = ["season", "game_id"]


def _number_groups(rows: pd.DataFrame, key: list[str]) -> pd.Series:
    return rows.groupby(key, dropna=False, sort=False).ngroup()


def _check_shared_ids(rows: pd.DataFrame, pair_count: pd.Series, context: ParseContext) -> None:
    """Raise InputError if an id has two pairs of teams, unless the ids number rounds or each team's games."""
    has_two_pairs = pair_count > 1
    scores = rows[["home_score", "away_score"]].astype(float)
    rows = rows.assign(high=scores.max(axis=1), low=scores.min(axis=1))
    is_listed_twice = rows.groupby(_ID_KEY).home.transform("size") == 2
    has_same_score = rows.duplicated([*_ID_KEY, "date", "high", "low"], keep=False) & rows.high.notna()
    is_one_game = has_two_pairs & is_listed_twice & has_same_score
    if has_two_pairs.mean() > 0.5 and is_one_game.sum() <= has_two_pairs.sum() / 2:
        return
    is_conflict = has_two_pairs & rows.duplicated(_ID_KEY)
    if is_conflict.any():
        second = rows.loc[is_conflict.idxmax()]
        first = rows[(rows.season == second.season) & (rows.game_id == second.game_id)].iloc[0]
        teams = (
            f"{first.home} and {first.away} at {context.locate_row(first.name)}, but {second.home} and {second.away}"
        )
        context.reject_cells(
            is_conflict,
            rows.game_id,
            f"is the id of {teams.replace('{', '{{').replace('}', '}}')} here. If that is one game, give each other "
            'spelling an alias (--alias "OTHER=NAME"). If not, correct the id or ignore it (--column game_id=).',
        )


def _find_repeated_ids(rows: pd.DataFrame, context: ParseContext) -> pd.Series:
    """Return a mask of the later listings of a game with an id, such as one that was resumed."""
    identified = rows[rows.game_id.notna()]
    game = _number_groups(identified, _ID_KEY)
    pair_count = _number_groups(identified, ["home", "away"]).groupby(game).transform("nunique")
    if (pair_count > 1).any():
        _check_shared_ids(identified, pair_count, context)
    identified = identified[pair_count == 1]
    result = _number_groups(identified[identified.has_result], _RESULT_KEY)
    context.reject_cells(
        result != result.groupby(game).transform("first"),
        identified.game_id,
        "is repeated: an earlier row has this id and another score. If they are different games, "
        "ignore the id (--column game_id=); if not, delete the wrong row.",
    )
    ordered = identified.sort_values(["has_result", "date"], ascending=[False, True], kind="stable")
    return ordered.duplicated(_ID_KEY).reindex(rows.index, fill_value=False)


def _find_copies(rows: pd.DataFrame, context: ParseContext) -> pd.Index:
    """Return the copies in a file that has most games twice. A few identical rows may be doubleheaders."""
    rows = rows[rows.has_result]
    entry = _number_groups(rows, [*_GAME_KEY, "number", "home_starter", "away_starter", "game_id", "time", "listed_by"])
    is_copy = entry.duplicated()
    is_doubled = (entry.map(entry.value_counts()) == 2) & rows.home_score.notna()
    if is_copy.sum() > (1 if rows.date.notna().all() else 4) and is_doubled.mean() > 0.75:
        return rows.index[is_copy]
    # Without a date, two identical rows are likely to be two games.
    is_ambiguous = is_copy & rows.date.notna()
    if is_ambiguous.any():
        original = context.locate_row((entry == entry[is_ambiguous.idxmax()]).idxmax())
        context.reject_rows(
            is_ambiguous,
            f"this game was already entered at {original}. Delete one. "
            "If they are two games, number them in a 'game' column or set keep_repeats (--keep-repeats).",
        )
    return rows.index[:0]


def _find_opponent_listings(rows: pd.DataFrame, context: ParseContext) -> pd.Index:
    """Return the second row of each game that both teams list. Each team may number its games differently."""
    rows = rows[rows.listed_by.notna()]
    rows = rows.assign(occurrence=rows.groupby([*_GAME_KEY, "listed_by"], dropna=False).cumcount())
    key = [*_GAME_KEY, "occurrence"]
    unmatched = rows[~rows.duplicated(key, keep=False) & rows.date.notna()]
    # Each team may list only one game of a doubleheader.
    numbers_doubleheaders = rows.number.max() <= 3 and (rows.number == 0).any()
    fixture_key = [*_FIXTURE_KEY, "host", *(["number"] if numbers_doubleheaders else [])]
    context.reject_rows(
        unmatched.groupby(fixture_key).listed_by.transform("nunique") > 1,
        "the two teams' rows give this game different scores. Correct one of them.",
    )
    return rows.index[rows.duplicated(key)]


def drop_repeats(games: pd.DataFrame, context: ParseContext) -> pd.DataFrame:
    """Return `games` with each game once. `completed` is the date of its last listing."""
    rows = games.reindex(columns=[*COLUMNS, "time", "listed_by"]).assign(host=games.home.mask(games.neutral, ""))
    rows = swap_sides(rows, rows.home > rows.away).assign(has_result=pd.notna(get_home_results(rows)))
    last_date = rows.groupby([*_ID_KEY, "home", "away"]).date.transform("max")
    rows = rows[~_find_repeated_ids(rows, context)]
    if not context.options.keep_repeats:
        rows = rows.drop(_find_copies(rows, context))
    rows = rows.drop(_find_opponent_listings(rows, context))

    # A sheet of fixtures still lists the games whose results are on another sheet.
    sheet_index = rows.index.to_series() // SHEET_STRIDE
    if sheet_index.nunique() > 1:
        result_sheet = sheet_index.where(rows.has_result).groupby(_number_groups(rows, _FIXTURE_KEY)).transform("max")
        rows = rows[rows.has_result | result_sheet.isna() | (result_sheet == sheet_index)]

    is_kept = games.index.to_series().isin(rows.index)
    context.record_changes(games, ~is_kept, "listing a game again")
    return games.assign(completed=games.completed.mask(last_date > games.completed, last_date))[is_kept]
