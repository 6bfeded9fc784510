"""Retrosheet's files, parsed into the game table and the table of people."""

import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from analysis.cache import cached
from analysis.errors import DataUnavailableError
from analysis.games import clubs
from analysis.games.leagues import find_neutral_sites
from analysis.games.schema import build_game_table
from analysis.games.sides import SIDES, swap_sides
from analysis.mlb import extra_columns

FIRST_SEASON = 1898
# Before this season a team could choose to bat first in its own park.
HOME_BATS_LAST_FROM = 1950
FREE_RUNNER_FROM = 2020
SEASON_WITHOUT_SPECTATORS = 2020
LINEUP_COLUMNS = [f"start_l{slot}" for slot in range(1, extra_columns.LINEUP_SIZE + 1)]
ROUNDS = ("wildcard", "divisionseries", "lcs", "worldseries", "championship")
# "playoff" is a tiebreaker, which belongs to the regular season.
_STAGES = {"regular": "regular", "playoff": "regular"} | dict.fromkeys(ROUNDS, "postseason")


def read_member(
    archive: Path, name: str, text_columns: Sequence[str], numeric_columns: Sequence[str] = ()
) -> pd.DataFrame:
    """Return the given columns of the member of `archive` whose name ends in `<name>.csv`.

    If `text_columns` includes "stattype", only exact values are kept, and estimated bounds are dropped.
    """
    types = dict.fromkeys(text_columns, pa.string()) | dict.fromkeys(numeric_columns, pa.float32())
    options = pyarrow.csv.ConvertOptions(
        column_types=types, include_columns=list(types), strings_can_be_null=True, null_values=["", "?"]
    )
    try:
        with zipfile.ZipFile(archive) as files:
            member = next(member for member in files.namelist() if member.endswith(f"{name}.csv"))
            content = pa.py_buffer(files.read(member))
        rows = pyarrow.csv.read_csv(content, convert_options=options).to_pandas()
    except (StopIteration, zipfile.BadZipFile, zlib.error, pa.ArrowException) as error:
        raise DataUnavailableError(f"{archive} has no readable {name}.csv. Delete it and try again.") from error
    return rows[rows.pop("stattype").str.lower() == "value"] if "stattype" in text_columns else rows


def parse_compact_dates(digits: pd.Series) -> pd.Series:
    """Return the dates that `digits` give as YYYYMMDD, or NaT."""
    return pd.to_datetime(digits, format="%Y%m%d", errors="coerce")


def parse_measurements(text: pd.Series) -> pd.Series:
    """Return `text` as numbers. Zero, a negative number or a word denotes an unknown value, and gives NaN."""
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    return numbers.where(numbers > 0)


def join_names(first_names: pd.Series, last_names: pd.Series) -> pd.Series:
    return (first_names.fillna("") + " " + last_names).str.strip()


@cached
def read_people(archive: Path) -> pd.DataFrame:
    """Return `bats`, `throws`, `name` and `born` from the biographical file `archive`, indexed by id."""
    rows = read_member(archive, "biofile0", ["id", "usename", "lastname", "birthdate", "bats", "throws"])
    rows = rows.drop_duplicates("id").set_index("id").sort_index()
    return rows[["bats", "throws"]].assign(
        name=join_names(rows.usename, rows.lastname), born=parse_compact_dates(rows.birthdate)
    )


def normalize_sides(rows: pd.DataFrame, home_batted_first: pd.Series) -> pd.DataFrame:
    """Return `rows` with standard team codes, the side that batted last as `home`, `neutral` and `free_runner`."""
    rows = rows.assign(**{side: clubs.convert_retrosheet_codes(rows[side], rows.season) for side in SIDES})
    forfeit = rows.forfeit.str.upper().map({"H": "home", "V": "away", "T": "tie"}).astype("str")
    rows = swap_sides(rows.assign(forfeit=forfeit), home_batted_first & (rows.season >= HOME_BATS_LAST_FROM))
    return rows.assign(
        neutral=find_neutral_sites(rows),
        free_runner=(rows.season >= FREE_RUNNER_FROM) & (rows.stage == "regular"),
    )


def _read_game_info(archive: Path) -> pd.DataFrame:
    """Return the `gameinfo` rows of league games, sorted by id."""
    text_columns = ["gid", "visteam", "hometeam", "site", "date", "htbf", "forfeit", "suspend"]
    text_columns += ["gametype", "wteam", "daynight", "temp", "attendance"]
    info = read_member(archive, "gameinfo", text_columns, ["number", "innings", "vruns", "hruns"])
    info["gametype"] = info.gametype.str.lower()
    return info[info.gametype.isin(_STAGES)].sort_values("gid", ignore_index=True)


def _build_game_columns(info: pd.DataFrame, season: int) -> pd.DataFrame:
    winners = np.select([info.wteam == info.hometeam, info.wteam == info.visteam], ["H", "V"], "T")
    is_forfeit = info.forfeit.str.upper().isin(["Y", "H", "V", "T", "TRUE"])
    has_no_spectators = (info.attendance == "0") & (season == SEASON_WITHOUT_SPECTATORS)
    return pd.DataFrame(
        {
            "game_id": info.gid,
            "season": season,
            "date": parse_compact_dates(info.date),
            "completed": parse_compact_dates(info.suspend),
            "stage": info.gametype.map(_STAGES),
            "round": info.gametype.where(info.gametype.isin(ROUNDS)),
            "park": info.site,
            "number": info.number.fillna(0),
            "innings_scheduled": info.innings.fillna(9),
            "forfeit": pd.Series(winners).where(is_forfeit),
            "day_night": info.daynight.str.lower().map({"day": "day", "night": "night"}),
            "temperature": parse_measurements(info.temp),
            "attendance": parse_measurements(info.attendance).mask(has_no_spectators, 0),
            "source": "retrosheet",
            # Retrosheet gives local times without a time zone.
            "start_time": pd.Series(index=info.index, dtype=extra_columns.START_TIME_DTYPE),
            "if_necessary": False,
            "postponed": False,
        }
    )


def _build_side_columns(archive: Path, info: pd.DataFrame) -> pd.DataFrame:
    text_columns = ["gid", "team", "stattype", "start_f1", *LINEUP_COLUMNS]
    team_lines = read_member(archive, "teamstats", text_columns, ["p_ipouts"])
    team_lines = team_lines.drop_duplicates(["gid", "team"]).set_index(["gid", "team"])
    players = read_member(archive, "allplayers", ["id", "first", "last", "throw"])
    players = players.drop_duplicates("id").set_index("id")
    names = join_names(players["first"], players["last"])
    has_scores = info.hruns.notna() & info.vruns.notna()

    columns: dict[str, pd.Series] = {}
    for side, teams, runs in (("home", info.hometeam, info.hruns), ("away", info.visteam, info.vruns)):
        lines = team_lines.reindex(pd.MultiIndex.from_arrays([info.gid, teams])).reset_index(drop=True)
        columns |= {
            side: teams,
            f"{side}_score": runs.where(has_scores),
            f"{side}_starter": lines.start_f1,
            f"{side}_starter_name": lines.start_f1.map(names),
            f"{side}_starter_throws": extra_columns.normalize_hands(lines.start_f1.map(players.throw)),
            f"{side}_lineup": extra_columns.join_lineup(lines[LINEUP_COLUMNS]),
            f"{side}_innings_pitched": lines.p_ipouts.where(lines.p_ipouts > 0).astype(float) / 3,
        }
    return pd.DataFrame(columns)


@cached
def read_bundle(archive: Path, season: int) -> pd.DataFrame:
    """Return the game table of every league in `archive`, the bundle of `season`."""
    info = _read_game_info(archive)
    rows = _build_game_columns(info, season).join(_build_side_columns(archive, info))
    rows = normalize_sides(rows, info.htbf.str.lower().isin(["true", "y", "1"]))
    rows = rows.assign(innings_played=np.ceil(rows.home_innings_pitched), home_innings=rows.away_innings_pitched)
    games = build_game_table(
        rows, lambda index: f"{archive.name}, game {info.gid[index]}", extra_columns.SOURCE_COLUMNS
    )
    return extra_columns.add_rest_days(games)
