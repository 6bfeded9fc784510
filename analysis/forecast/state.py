"""The state of the forecast for one league, and the table of sides that updates and queries it."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.forecast import decay
from analysis.forecast.decay import DecayConfig, DecayedSums
from analysis.games import clubs
from analysis.games.filters import select_scored
from analysis.games.leagues import is_major_league
from analysis.games.side_table import build_side_table
from analysis.games.sides import get_starter_names, stack_column
from analysis.models.design import get_starter_indices

# Appearances more than this many game days ago do not put a player on an inferred roster.
USAGE_WINDOW = 250
_SIDE_TABLE_INPUTS = [
    *("game_id", "season", "neutral", "home", "away"),
    *("home_score", "away_score", "home_starter", "away_starter"),
]


class PlayedSides(NamedTuple):
    """The sides of scored games. Features are read at `start`, and results are recorded at `end`.

    Attributes:
        start: The sides as of the date on which the game began.
        end: The sides as of the date on which it was completed.
        exposure: The proportion of a full game that each side batted.
    """

    start: pd.DataFrame
    end: pd.DataFrame
    exposure: np.ndarray


@dataclass(frozen=True)
class Rosters:
    """Rosters that replace the inferred ones.

    Attributes:
        players: `team`, `player` and `position`.
        first_day: The day number from which they apply.
    """

    players: pd.DataFrame
    first_day: float = -np.inf


@dataclass
class ForecastState:
    """All that the forecast has learned about a league.

    Attributes:
        schedule: One major-league season, or every game of a custom league. Fixtures are included.
        game_days: The day numbers on which games were completed, earlier seasons included.
        people: By id: `name` and, with box scores, `born`, `bats` and `throws`.
        appearances: `id`, `role`, `team`, `season`, `day` and `games`.
        sums: The decayed sums, by name.
        batting_orders: The nine posted batters, by game and team. None for a custom league.
        missing_lines: The seasons that have games without box scores.
        usage: By role, a row per recent appearance, from which rosters are inferred.
        rosters: The supplied rosters, if any.
    """

    schedule: pd.DataFrame
    game_days: np.ndarray
    people: pd.DataFrame
    appearances: pd.DataFrame
    sums: dict[str, DecayedSums] = field(default_factory=dict)
    batting_orders: pd.DataFrame | None = None
    missing_lines: tuple[int, ...] = ()
    usage: dict[str, pd.DataFrame] = field(default_factory=dict)
    rosters: Rosters | None = None

    @property
    def has_box_scores(self) -> bool:
        """True for the major-league history, whose constants are tuned. A custom league learns its own."""
        return self.batting_orders is not None

    def get_means(self, name: str, rows: pd.DataFrame) -> pd.DataFrame:
        """Return the shrunk means of the sums `name`, as of each row's day."""
        return self.sums[name].get_means(rows)

    def update_sums(
        self,
        name: str,
        rows: pd.DataFrame,
        key_column: str,
        totals: pd.DataFrame,
        weights: ArrayLike,
        config: DecayConfig,
    ) -> None:
        """Add each row's `totals` and `weights` to the sums `name`, under its key."""
        entries = decay.append_entries(self.sums.get(name), rows, key_column, totals, weights, config)
        self.sums[name] = entries.accumulate()

    def set_values(
        self, name: str, rows: pd.DataFrame, key_column: str, values: pd.DataFrame, offseason_decay: float = 1
    ) -> None:
        """Store each row's `values` as the latest of its key, which `get_means` then returns."""
        config = DecayConfig(offseason_decay=offseason_decay)
        weights = np.zeros(len(rows))
        self.sums[name] = decay.append_entries(self.sums.get(name), rows, key_column, values, weights, config)

    def add_appearances(self, role: str, rows: pd.DataFrame, ids: pd.Series) -> None:
        """Record that each of `ids` played in `role`, for the team and on the day of its row."""
        added = rows[["team", "season", "day"]].assign(id=ids, role=role, games=1).dropna(subset="id")
        added = added.sort_values("day", kind="stable")
        self.appearances = pd.concat([self.appearances, added], ignore_index=True)

    def take_snapshot(self, day: float) -> ForecastState:
        """Return a compact copy that answers queries as of `day`."""
        keys = ["season", "id", "role"]
        appearances = self.appearances[self.appearances.day < day]
        appearances = appearances.assign(games=appearances.groupby(keys).games.transform("sum"))
        # Before the last two seasons, only a player's final appearance is needed.
        is_recent = appearances.season >= appearances.season.max() - 1
        appearances = appearances[is_recent | ~appearances.duplicated(["id", "role"], keep="last")]
        first_index = np.searchsorted(self.game_days, day) - USAGE_WINDOW
        return replace(
            self,
            usage={
                role: rows[(rows.day < day) & (rows.game_day_index >= first_index)] for role, rows in self.usage.items()
            },
            sums={name: sums.take_snapshot(day) for name, sums in self.sums.items()},
            appearances=appearances.drop_duplicates(keys, keep="last"),
        )

    def get_pitcher_names(self) -> pd.Series:
        """Return the name of every player who has pitched, by id."""
        ids = self.appearances.id[self.appearances.role != "batter"].drop_duplicates()
        return ids.map(self.people.name).fillna(ids).set_axis(ids)

    def get_team_keys(self, codes: pd.Series) -> pd.Series:
        """Return the key of each team in the sums: for a major-league club, its franchise's current code."""
        return clubs.franchises(codes) if is_major_league(self.schedule) else codes

    def get_parks(self, games: pd.DataFrame) -> pd.Series:
        """Return `games.park`, filled with the home team's most frequent park unless the site is neutral."""
        if games.park.notna().all():
            return games.park
        counts = self.schedule[["home", "park"]].value_counts().reset_index()
        default_parks = counts.groupby(self.get_team_keys(counts.home)).park.first()
        hosts = self.get_team_keys(games.home)
        return games.park.fillna(hosts.map(default_parks).astype("str").fillna(hosts).mask(games.neutral))

    def build_sides(self, games: pd.DataFrame, date_column: str = "date") -> pd.DataFrame:
        """Return the keys and TIME_COLUMNS of each side of `games`, as of `date_column`. Home sides are first."""
        sides = build_side_table(games[[*_SIDE_TABLE_INPUTS, date_column]].assign(park=self.get_parks(games)))
        leagues = clubs.get_leagues(sides.team, sides.season)
        return sides[["game_id", "season", "park", "starter"]].assign(
            code=sides.team,
            team=self.get_team_keys(sides.team),
            all_teams="all",
            at_home=np.where(sides.side == "home", 0.5, -0.5) * ~sides.neutral,
            league=np.select([leagues == "AL", leagues == "NL"], [1.0, -1.0]),
            runs=sides.runs.astype(float),
            **decay.compute_time_columns(sides[date_column], self.game_days),
        )


def create_state(schedule: pd.DataFrame, previous: ForecastState | None = None) -> ForecastState:
    """Return a state that continues from `previous`, and has yet to be updated with `schedule`."""
    game_days = np.unique(decay.to_day_numbers(select_scored(schedule).completed))
    people = get_starter_names(schedule).to_frame("name")
    if previous is None:
        appearances = schedule[["season"]][:0].assign(day=0, games=0, id="", role="", team="")
        return ForecastState(schedule, game_days, people, appearances)
    return replace(
        previous.take_snapshot(np.inf),
        schedule=schedule,
        game_days=np.union1d(previous.game_days, game_days),
        people=people.combine_first(previous.people),
    )


def resolve_starter_ids(games: pd.DataFrame, names: pd.Series) -> pd.DataFrame:
    """Return `games` with starters' names replaced by ids. Raise InputError for one that is not in `names`."""
    indices = get_starter_indices(pd.DataFrame({"id": names.index, "pitcher": names.array}), games)
    ids = np.where(indices < 0, stack_column(games, "starter"), np.append(names.index, "")[indices])
    home_ids, away_ids = np.split(ids, 2)
    return games.assign(home_starter=pd.array(home_ids, "str"), away_starter=pd.array(away_ids, "str"))
