"""Each player's and team's line in each game, as the forecast uses them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from analysis.cache import cached
from analysis.games import clubs
from analysis.mlb import retrosheet
from analysis.mlb.extra_columns import LINEUP_SIZE

# Outcomes of a plate appearance. `walks` includes hit batters, and `gaps` counts doubles and triples.
EVENTS = ["strikeouts", "walks", "homers", "singles", "gaps"]
ORDER = [f"order_{slot}" for slot in range(1, LINEUP_SIZE + 1)]
# Retrosheet's abbreviations for the counts that batters and pitchers share. The game logs use them too.
_SHARED_COUNTS = ["h", "d", "t", "hr", "w", "iw", "hbp", "k"]

# Batting, pitching and team lines.
type LineTables = tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]


@dataclass(frozen=True)
class BoxScores:
    """The lines of some seasons. Every table except `people` has `game_id` and `team`.

    Attributes:
        batting: `player`, `plate_appearances`, EVENTS and `steals` (net of times caught).
        pitching: `player`, `plate_appearances`, EVENTS, `runs`, `outs`, `started` and `finished`.
        teams: `plate_appearances` and EVENTS at bat, fielding `errors`, and the lineup in ORDER. It
            includes unplayed games whose lineup is posted.
        people: `name`, `born`, `bats` and `throws`, indexed by id.
        missing: The seasons in which a played game has no complete lines.
    """

    batting: pd.DataFrame
    pitching: pd.DataFrame
    teams: pd.DataFrame
    people: pd.DataFrame
    missing: tuple[int, ...] = ()


def _count_events(rows: pd.DataFrame, appearance_column: str) -> pd.DataFrame:
    counts = rows[[appearance_column, *_SHARED_COUNTS]].fillna(0)
    return pd.DataFrame(
        {
            "game_id": rows.gid,
            "team": rows.team,
            # Intentional walks are excluded, because they measure neither player's skill.
            "plate_appearances": counts[appearance_column] - counts.iw,
            "strikeouts": counts.k,
            "walks": counts.w - counts.iw + counts.hbp,
            "homers": counts.hr,
            "singles": counts.h - counts.d - counts.t - counts.hr,
            "gaps": counts.d + counts.t,
        }
    )


def build_line_tables(batters: pd.DataFrame, pitchers: pd.DataFrame, teams: pd.DataFrame) -> LineTables:
    """Return the tables of BoxScores from either source's counts, named by Retrosheet's abbreviations."""
    batters = batters[batters.pa > 0]
    batting = _count_events(batters, "pa").assign(
        player=batters.id,
        steals=batters.sb.fillna(0) - batters.cs.fillna(0),
    )
    pitching = _count_events(pitchers, "bfp").assign(
        player=pitchers.id,
        runs=pitchers.r.fillna(0),
        outs=pitchers.ipouts.fillna(0),
        started=pitchers.seq == 1,
        finished=pitchers.gf == 1,
    )
    team_lines = _count_events(teams, "pa").assign(errors=teams.e.fillna(0)).join(teams[ORDER])
    return batting, pitching, team_lines


def read_counts(
    archive: Path, season: int, member: str, text_columns: Sequence[str], numeric_columns: Sequence[str]
) -> pd.DataFrame:
    """Return the rows of `member` for the league games of `season`, without the columns' prefixes."""
    game_ids = pd.Index(retrosheet.read_bundle(archive, season).game_id.unique())
    rows = retrosheet.read_member(archive, member, ["gid", "team", "stattype", *text_columns], numeric_columns)
    rows = rows[game_ids.get_indexer(rows.gid) >= 0].reset_index(drop=True)
    codes = rows.team.drop_duplicates()
    converted = clubs.convert_retrosheet_codes(codes, pd.Series(season, index=codes.index))
    rows["team"] = rows.team.map(converted.set_axis(codes))
    return rows.set_axis(rows.columns.str.replace("^[bpd]_", "", regex=True), axis="columns")


@cached
def read_bundle(archive: Path, season: int) -> LineTables:
    """Return the lines of the league games in `archive`, the bundle of `season`."""
    batting_columns = [f"b_{name}" for name in [*_SHARED_COUNTS, "pa"]]
    pitching_columns = [f"p_{name}" for name in [*_SHARED_COUNTS, "bfp", "r", "ipouts", "seq", "gf"]]
    teams = read_counts(archive, season, "teamstats", retrosheet.LINEUP_COLUMNS, [*batting_columns, "d_e"])
    return build_line_tables(
        read_counts(archive, season, "batting", ["id"], [*batting_columns, "b_sb", "b_cs"]),
        read_counts(archive, season, "pitching", ["id"], pitching_columns),
        teams.rename(columns=dict(zip(retrosheet.LINEUP_COLUMNS, ORDER, strict=True))),
    )
