"""What every model needs from a game table: its training rows, indices of its levels, and connected groups."""

import re

import numpy as np
import pandas as pd
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from analysis.errors import InputError
from analysis.games import clubs
from analysis.games.filters import select_with_result
from analysis.games.leagues import merge_franchises
from analysis.games.names import find_name, format_suggestion
from analysis.games.schema import validate_games
from analysis.games.sides import stack_column

# The value that stands for a starter without any record.
NEWCOMER = "newcomer"
_SUMMARY_ROW_COUNT = 5


def select_training_games(games: pd.DataFrame, needs_scores: bool = True) -> pd.DataFrame:
    """Validate `games` and return those with a result, without forfeits, and with one code per franchise."""
    games = merge_franchises(select_with_result(validate_games(games)))
    if games.empty:
        raise InputError("There are no played games to fit.")
    if needs_scores and games.home_score.isna().all():
        raise InputError("This model needs scores, and these games have only winners. Try the 'home' paired model.")
    return games[games.home_score.notna()] if needs_scores else games


def get_team_indices(teams: pd.Index | pd.Series, games: pd.DataFrame) -> np.ndarray:
    """Return the indices in `teams` of each game's home team (first row) and away team (second row)."""
    teams, requested = pd.Index(teams), stack_column(games)
    indices = teams.get_indexer(requested)
    if (indices < 0).any() and teams.isin([*clubs.CLUBS, *clubs.FORMER]).all():
        # A relocated club is found under any of its codes.
        index_by_franchise = {code: index for index, code in enumerate(clubs.franchises(teams.to_series()))}
        franchise_indices = clubs.franchises(requested).map(index_by_franchise).fillna(-1).astype(int)
        indices = np.where(indices < 0, franchise_indices, indices)
    if (indices < 0).any():
        unknown = str(requested[indices.argmin()])
        raise InputError(f"This fit has no team '{unknown}'.{format_suggestion(unknown, teams)}")
    return indices.reshape(2, -1)


def get_starter_indices(pitchers: pd.DataFrame, games: pd.DataFrame) -> np.ndarray:
    """Return the rows of `pitchers` for the home starters and then the away starters; -1 for a newcomer or none.

    A starter is an id, a name or part of a name. One that is not found raises InputError, unless it is a source's id.
    """
    requested, ids = stack_column(games, "starter"), pd.Index(pitchers.id)
    unknown = requested[requested.notna() & (ids.get_indexer(requested) < 0) & (requested != NEWCOMER)]
    recorded_names = stack_column(games, "starter_name")[unknown.index]
    is_recorded = np.tile(games.source.notna() | games.home_score.notna(), 2)[unknown.index]
    # A source's id contains a digit, or begins with the starter's recorded name.
    is_id = [
        bool(re.fullmatch(r"\S*\d\S*", starter)) or (pd.notna(name) and starter.startswith(name))
        for starter, name in zip(unknown, recorded_names, strict=True)
    ]
    queries = unknown[~(is_recorded & np.array(is_id, dtype=bool))].unique()
    names_and_ids = list(zip(pitchers.pitcher, ids, strict=True)) if len(queries) else []
    id_by_query = {query: find_name(query, names_and_ids, "pitcher in this fit") for query in queries}
    return ids.get_indexer(requested.replace(id_by_query))


def get_park_indices(parks: pd.Index, games: pd.DataFrame, default_parks: pd.Series) -> np.ndarray:
    """Return the index in `parks` of each game's park, or else its home team's in `default_parks`; -1 if new."""
    home_parks = games.home.map(default_parks).astype("str").mask(games.neutral)
    indices = parks.get_indexer(games.park.fillna(home_parks))
    # An unknown park in a source's record is new. In a user's query it is more likely a typo.
    is_typo = (indices < 0) & games.park.notna() & games.source.isna() & games.home_score.isna()
    if is_typo.any():
        raise InputError(f"This fit has no park '{games.park[is_typo].iloc[0]}'. Leave it out to use the home team's.")
    return indices


def label_components(size: int, edges: np.ndarray, directed: bool = False) -> np.ndarray:
    """Return the strongly connected component of each of `size` nodes. `edges` has the tails, and then the heads."""
    graph = coo_array((np.ones(len(edges[0])), tuple(edges)), shape=(size, size))
    return connected_components(graph, directed=directed, connection="strong")[1]


def label_groups(teams: pd.Index, games: pd.DataFrame) -> np.ndarray:
    """Return each team's connected component in the graph of `games`, numbered from 1 in order of decreasing size."""
    labels = label_components(len(teams), get_team_indices(teams, games))
    return np.argsort(-np.bincount(labels), kind="stable").argsort()[labels] + 1


def find_modal_team(keys: pd.Series, teams: pd.Series) -> pd.Series:
    """Return the most frequent of `teams` for each of `keys`, such as starters or parks."""
    counts = pd.DataFrame({"key": keys, "team": teams}).value_counts().reset_index()
    return counts.drop_duplicates("key").set_index("key").team


def build_run_table(games: pd.DataFrame, expected: np.ndarray) -> pd.DataFrame:
    """Return the stacked `expected` runs as `home_runs` and `away_runs`, with the index of `games`."""
    return pd.DataFrame(expected.reshape(2, -1).T, index=games.index, columns=["home_runs", "away_runs"])


def format_summary(heading: list[str], teams: pd.DataFrame) -> str:
    """Return the text of a fit's repr: the lines of `heading`, and the first rows of `teams`."""
    lines = [*heading, teams.head(_SUMMARY_ROW_COUNT).to_string(index=False, float_format="{:.2f}".format)]
    if len(teams) > _SUMMARY_ROW_COUNT:
        lines.append(f"... and {len(teams) - _SUMMARY_ROW_COUNT} more")
    return "\n".join(lines)
