"""Batting and pitching lines under the conventional names of their counts."""

from pathlib import Path

import pandas as pd

from analysis.cache import cached
from analysis.mlb import box_scores

# Retrosheet's abbreviations, which the stored game logs share, and the public column names.
_SHARED_COLUMNS = {
    "h": "hits",
    "d": "doubles",
    "t": "triples",
    "hr": "home_runs",
    "w": "walks",
    "iw": "intentional_walks",
    "hbp": "hit_by_pitch",
    "k": "strikeouts",
}
COUNT_COLUMNS = {
    "batting": {
        "pa": "plate_appearances",
        "ab": "at_bats",
        "r": "runs",
        "rbi": "runs_batted_in",
        **_SHARED_COLUMNS,
        "sb": "stolen_bases",
        "cs": "caught_stealing",
        "sh": "sacrifice_hits",
        "sf": "sacrifice_flies",
    },
    "pitching": {
        "bfp": "batters_faced",
        "ipouts": "outs",
        "r": "runs",
        "er": "earned_runs",
        **_SHARED_COLUMNS,
    },
}


def aggregate_lines(lines: pd.DataFrame, table: str) -> pd.DataFrame:
    """Return a row for each game, team and player. Retrosheet has a row for each lineup slot."""
    columns = COUNT_COLUMNS[table]
    keys = [lines.gid.rename("game_id"), lines.team, lines.id.rename("player")]
    totals = lines[list(columns)].groupby(keys).sum(min_count=1)
    totals = totals.rename(columns=columns).astype("Int64")
    if table == "pitching":
        totals["innings_pitched"] = totals.outs.astype(float) / 3
        totals["started"] = (lines.seq == 1).groupby(keys).any()
        totals["finished"] = (lines.gf == 1).groupby(keys).any()
    return totals.reset_index()


def read_counts(archive: Path, season: int, table: str) -> pd.DataFrame:
    """Return the input of `aggregate_lines` from the member `table` of a Retrosheet bundle."""
    counts = [*COUNT_COLUMNS[table], *(["seq", "gf"] if table == "pitching" else [])]
    prefix = {"batting": "b", "pitching": "p"}[table]
    return box_scores.read_counts(archive, season, table, ["id"], [f"{prefix}_{count}" for count in counts])


@cached
def read_bundle(archive: Path, season: int, table: str) -> pd.DataFrame:
    """Return the "batting" or "pitching" lines in `archive`, the bundle of `season`."""
    return aggregate_lines(read_counts(archive, season, table), table)
