"""The game table: a row per game, validated once where a public call receives it."""

from collections.abc import Callable, Iterable, Mapping

import pandas as pd

from analysis.errors import InputError
from analysis.games.results import RESULT_SIGNS
from analysis.games.sides import SIDES, list_teams

MAX_GAMES = 1_000_000
MAX_TEAMS = 1_000
MAX_SCORE = 300
STAGES = ("regular", "postseason")
# A row without a season takes that of the nearest game within this distance.
SAME_SEASON_TOLERANCE = pd.Timedelta(days=90)

# Each column's dtype.
COLUMNS: dict[str, str] = {
    "game_id": "str",
    "season": "int64",
    "date": "datetime64[s]",
    "stage": "str",
    "home": "str",
    "away": "str",
    "home_score": "Int64",
    "away_score": "Int64",
    "home_starter": "str",
    "away_starter": "str",
    "park": "str",
    "neutral": "bool",
    "home_starter_name": "str",
    "away_starter_name": "str",
    "completed": "datetime64[s]",
    "number": "int64",
    "round": "str",
    "innings_scheduled": "float64",
    "innings_played": "float64",
    "home_innings": "float64",
    "free_runner": "bool",
    "forfeit": "str",
    "winner": "str",
    "day_night": "str",
    "temperature": "float64",
    "attendance": "float64",
    "source": "str",
}
RESULT_COLUMNS = ["home_score", "away_score", "innings_played", "home_innings", "forfeit", "winner", "attendance"]


def _to_frame(rows: pd.DataFrame | Mapping | list) -> pd.DataFrame:
    if not isinstance(rows, pd.DataFrame | Mapping | list):
        raise InputError(
            f"games must be a table of games, got {str(rows)[:60]!r}. "
            "Get one with load_games(season) or read_games(file)."
        )
    try:
        games = pd.DataFrame(rows)
    except ValueError as error:
        raise InputError(f"games must be a table of games: {error}. Give each column as a list.") from error
    for side in SIDES:
        if side not in games:
            raise InputError(f"games needs the column '{side}', got the columns {list(games)}.")
    if games.columns.has_duplicates:
        raise InputError(f"games has two columns named {games.columns[games.columns.duplicated()][0]!r}.")
    return games


def _convert_column(column: pd.Series, dtype: str) -> pd.Series:
    """Return `column` as `dtype`. Numbers keep their own dtype, so that `check_games` can report a fraction."""
    if dtype == "bool":
        invalid = column[column.notna() & ~column.isin([0, 1])]
        if len(invalid):
            raise ValueError(f"it takes True or False, got {invalid.tolist()[0]!r}")
        return column.astype("boolean").fillna(False).astype(bool)
    if dtype == "str":
        # A missing value makes a column of integer ids float, and 7.0 must still read as "7".
        labels = column.convert_dtypes() if pd.api.types.is_float_dtype(column) else column
        return labels.astype("str").replace("", None)
    if dtype.startswith("datetime"):
        if pd.api.types.is_numeric_dtype(column):
            column = column.astype("Int64").astype("str")  # 20240701
        return pd.to_datetime(column, format="ISO8601").dt.tz_localize(None).dt.normalize().astype(dtype)
    numbers = pd.to_numeric(column)
    if dtype == "int64" and len(fractions := numbers.dropna()[lambda values: values % 1 != 0]):
        raise ValueError(f"it takes whole numbers, got {fractions.iloc[0]}")
    return numbers


def _fill_seasons(season: pd.Series, date: pd.Series) -> pd.Series:
    """Return `season`, filled from the nearest game, or else the year of `date`, or else the last season."""
    season_by_date = season.dropna().groupby(date).last()
    nearest = season_by_date.reindex(date.dropna().unique(), method="nearest", tolerance=SAME_SEASON_TOLERANCE)
    filled = season.fillna(date.map(nearest.to_dict())).fillna(date.dt.year)
    return filled.fillna(filled.max()).fillna(1).astype("int64")


def _normalize_result_labels(labels: pd.Series, home: pd.Series, away: pd.Series) -> pd.Series:
    """Return `labels` with a team's name replaced by its side, and "Home" by "home"."""
    if labels.isna().all():
        return labels
    normalized = labels.str.lower().where(labels.str.lower().isin(RESULT_SIGNS), labels)
    is_name = ~labels.isin(RESULT_SIGNS)
    return normalized.mask(is_name & (labels == home), "home").mask(is_name & (labels == away), "away")


def normalize_games(rows: pd.DataFrame | Mapping | list) -> pd.DataFrame:
    """Return `rows` with every column of COLUMNS present and converted. Only `home` and `away` are required."""
    original = _to_frame(rows)
    games = original.reset_index(drop=True)
    columns = {}
    for name, dtype in COLUMNS.items():
        if name not in games:
            column = pd.Series(index=games.index, dtype="float64" if dtype in ("bool", "int64") else dtype)
        else:
            column = games[name]
        # In a table without `source`, which no reader made, an empty string stands for a missing value.
        may_have_blanks = dtype == "str" and ("source" not in games or name in SIDES)
        if str(column.dtype) != dtype or may_have_blanks or dtype.startswith("datetime"):
            try:
                column = _convert_column(column, dtype)
            except (ValueError, TypeError) as error:
                raise InputError(f"The column '{name}' cannot be read: {str(error).splitlines()[0]}") from error
        columns[name] = column

    if columns["season"].dtype != "int64":
        columns["season"] = _fill_seasons(columns["season"], columns["date"])
    columns["stage"] = columns["stage"].fillna("regular").str.lower()
    columns["number"] = columns["number"].fillna(0).astype("int64")
    columns["completed"] = columns["completed"].where(columns["completed"] >= columns["date"], columns["date"])
    for name in ("forfeit", "winner"):
        columns[name] = _normalize_result_labels(columns[name], columns["home"], columns["away"])
    # The copy consolidates the columns. Over 100 separate blocks would make a later `assign` warn.
    return pd.DataFrame(dict(games.items()) | columns, copy=True).set_axis(original.index)


def check_games(games: pd.DataFrame, describe_row: Callable[[int], str], allow_mirror_matchups: bool = False) -> None:
    """Raise InputError at the first impossible value in normalized `games`.

    `describe_row` maps a row's position to its location for the message. With `allow_mirror_matchups`, a row
    without a result may have one team on both sides, which measures the home advantage.
    """
    scores = games[["home_score", "away_score"]].astype(float)
    innings = games[["innings_scheduled", "innings_played", "home_innings"]].astype(float)
    has_scores = scores.notna().any(axis=1)
    has_result = has_scores | games.winner.notna() | games.forfeit.notna()
    # Scores override `winner`, so it is checked only where they are missing.
    invalid_winner = games.winner.notna() & ~games.winner.isin(RESULT_SIGNS) & ~has_scores
    invalid_forfeit = games.forfeit.notna() & ~games.forfeit.isin(RESULT_SIGNS)
    score_text = "({home_score:g} to {away_score:g})"
    violations = {
        "a team is missing": games.home.isna() | games.away.isna(),
        "{home} plays itself": (games.home == games.away) & (has_result | (not allow_mirror_matchups)),
        f"a score is negative {score_text}": (scores < 0).any(axis=1),
        f"a score is above the limit of {MAX_SCORE} {score_text}": (scores > MAX_SCORE).any(axis=1),
        f"a score is not a whole number {score_text}": (scores % 1 > 0).any(axis=1),
        "only one team has a score": scores.isna().sum(axis=1) == 1,
        "stage must be 'regular' or 'postseason', got {stage!r}": ~games.stage.isin(STAGES),
        "winner must be 'home', 'away', 'tie' or one of the two teams, got {winner!r}": invalid_winner,
        "forfeit must be 'home', 'away', 'tie' or the team that was awarded the game, got {forfeit!r}": invalid_forfeit,
    }
    for name, values in innings.items():
        violations[f"{name} must be finite and at least 0, got {{{name}:g}}"] = (values < 0) | (values == float("inf"))
    for message, mask in violations.items():
        if mask.any():
            position = int(mask.argmax())
            values = games[list(COLUMNS)].iloc[position]
            raise InputError(f"{describe_row(position)}: {message.format(**values)}.")
    team_count = len(list_teams(games))
    if team_count > MAX_TEAMS:
        raise InputError(f"There are {team_count:,} teams; the limit is {MAX_TEAMS:,}.")


def validate_games(rows: pd.DataFrame | Mapping | list) -> pd.DataFrame:
    """Return the argument of a public call as a game table, with its index and row order, or raise InputError."""
    games = normalize_games(rows)
    check_games(games, lambda position: f"Game {position + 1} of the table", allow_mirror_matchups=True)
    return games


def build_game_table(
    rows: pd.DataFrame, describe_row: Callable[[int], str], extra_columns: Iterable[str] = ()
) -> pd.DataFrame:
    """Return a source's `rows`, checked and sorted by date, with COLUMNS followed by `extra_columns`."""
    games = normalize_games(rows.reset_index(drop=True))
    check_games(games, describe_row)
    for side in SIDES:
        games[f"{side}_starter_name"] = games[f"{side}_starter_name"].fillna(games[f"{side}_starter"])
    games = games.astype(COLUMNS)[[*COLUMNS, *extra_columns]]
    return games.sort_values(["season", "date", "number"], kind="stable", ignore_index=True)
