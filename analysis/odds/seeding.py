"""Playoff seeds from final standings, by MLB's tiebreakers since 2022, vectorized over simulated seasons."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.games.clubs import CLUBS

# Teams are indexed in the order of CLUBS, which has 5 per division and 15 per league.
TEAM_COUNT = len(CLUBS)
DIVISION = np.arange(TEAM_COUNT) // 5
LEAGUE = np.arange(TEAM_COUNT) // 15


@dataclass(frozen=True)
class SimulatedSeasons:
    """Several outcomes of one regular-season schedule.

    Attributes:
        home: Each game's home team, in date order.
        away: Each game's away team.
        home_won: By game and season.
        head_to_head: The count of wins by winner, loser and season.
    """

    home: np.ndarray
    away: np.ndarray
    home_won: np.ndarray
    head_to_head: np.ndarray

    @cached_property
    def game_counts(self) -> np.ndarray:
        return self.head_to_head[..., 0].astype(int) + self.head_to_head[..., 0].T

    @cached_property
    def wins(self) -> np.ndarray:
        """The count of wins, by season and team."""
        return self.head_to_head.sum(axis=1, dtype=np.int16).T

    @cached_property
    def pct(self) -> np.ndarray:
        return np.ascontiguousarray(self.wins / np.maximum(self.game_counts.sum(axis=1), 1))

    def select_best(self, teams: np.ndarray, eligible: np.ndarray | bool = True) -> np.ndarray:
        """Return, for each season's row of `teams`, the column of the eligible team that ranks highest."""
        pct = np.where(eligible, np.take_along_axis(self.pct, teams, axis=1), -1)
        choice = pct.argmax(axis=1)
        is_tied = pct == np.take_along_axis(pct, choice[:, None], axis=1)
        count = is_tied.sum(axis=1)
        for size in np.unique(count[count > 1]):
            seasons = np.flatnonzero(count == size)
            columns = np.nonzero(is_tied[seasons])[1].reshape(-1, size)
            tied = teams[seasons[:, None], columns]
            choice[seasons] = columns[np.arange(len(seasons)), self._break_ties(seasons, tied)]
        return choice

    def _break_ties(self, seasons: np.ndarray, tied: np.ndarray) -> np.ndarray:
        """Return the column of the winner among each row of `tied`, whose teams have equal records in `seasons`."""
        remaining = np.ones(tied.shape, dtype=bool)
        unresolved = np.arange(len(seasons))
        while len(unresolved):
            undecided = unresolved
            for rule in (
                self._score_season_series,
                self._score_head_to_head,
                self._score_division_record,
                self._score_league_record,
                self._score_late_games,
            ):
                score = np.where(
                    remaining[undecided], rule(seasons[undecided], tied[undecided], remaining[undecided]), -1
                )
                leaders = score == score.max(axis=1, keepdims=True)
                # After a rule removes a team, the remaining teams restart from the first rule.
                is_unchanged = (leaders == remaining[undecided]).all(axis=1)
                remaining[undecided] = leaders
                undecided = undecided[is_unchanged]
                if not len(undecided):
                    break
            unresolved = unresolved[remaining[unresolved].sum(axis=1) > 1]
        return np.argmax(remaining, axis=1)

    def _get_mutual_wins(self, seasons: np.ndarray, tied: np.ndarray, remaining: np.ndarray) -> np.ndarray:
        return self.head_to_head[tied[:, :, None], tied[:, None, :], seasons[:, None, None]] * (
            remaining[:, :, None] & remaining[:, None, :]
        )

    def _score_season_series(self, seasons: np.ndarray, tied: np.ndarray, remaining: np.ndarray) -> np.ndarray:
        """Return a mask of the team, or mutually tied pair, that won its season series against all the others."""
        wins = self._get_mutual_wins(seasons, tied, remaining)
        series_won, series_lost = (wins > wins.swapaxes(1, 2)).sum(axis=2), (wins < wins.swapaxes(1, 2)).sum(axis=2)
        others = remaining.sum(axis=1, keepdims=True) - 1
        is_leading_pair = remaining & (series_lost == 0) & (series_won == others - 1)
        return (series_won == others) | (is_leading_pair & (is_leading_pair.sum(axis=1, keepdims=True) == 2))

    def _score_head_to_head(self, seasons: np.ndarray, tied: np.ndarray, remaining: np.ndarray) -> np.ndarray:
        wins = self._get_mutual_wins(seasons, tied, remaining)
        return wins.sum(axis=2) / np.maximum(wins.sum(axis=2) + wins.sum(axis=1), 1)

    def _score_group_record(self, seasons: np.ndarray, tied: np.ndarray, group: np.ndarray) -> np.ndarray:
        in_group = group[tied][..., None] == group
        wins = (self.head_to_head[tied, :, seasons[:, None]] * in_group).sum(axis=2)
        return wins / np.maximum((self.game_counts[tied] * in_group).sum(axis=2), 1)

    def _score_division_record(self, seasons: np.ndarray, tied: np.ndarray, remaining: np.ndarray) -> np.ndarray:
        return self._score_group_record(seasons, tied, DIVISION)

    def _score_league_record(self, seasons: np.ndarray, tied: np.ndarray, remaining: np.ndarray) -> np.ndarray:
        return self._score_group_record(seasons, tied, LEAGUE)

    def _score_late_games(self, seasons: np.ndarray, tied: np.ndarray, remaining: np.ndarray) -> np.ndarray:
        """Mark the leader in the last half of league games, then in each earlier one not between the tied teams."""
        is_league_game = LEAGUE[self.home] == LEAGUE[self.away]
        score = np.zeros(tied.shape)
        for row, (season, teams) in enumerate(zip(seasons, tied, strict=True)):
            is_mutual = np.isin(self.home, teams[remaining[row]]) & np.isin(self.away, teams[remaining[row]])
            records = {}
            for column in np.flatnonzero(remaining[row]):
                is_team_game = (self.home == teams[column]) | (self.away == teams[column])
                games = np.flatnonzero(is_league_game & is_team_game)[::-1]
                won = self.home_won[games, season] == (self.home[games] == teams[column])
                half = (len(games) + 1) // 2
                records[column] = (won[:half].sum() / max(half, 1), *won[half:][~is_mutual[games[half:]]])
            score[row, max(records, key=records.__getitem__)] = 1
        return score

    def compute_seeds(self, league: int) -> np.ndarray:
        """Return by season the six seeds of `league`: three division winners in order, then three wild cards."""
        count = self.head_to_head.shape[2]
        season_index, teams = np.arange(count), np.tile(np.flatnonzero(league == LEAGUE), (count, 1))
        columns = np.column_stack([5 * n + self.select_best(teams[:, 5 * n : 5 * n + 5]) for n in range(3)])
        others = np.ones(teams.shape, dtype=bool)
        others[season_index[:, None], columns] = False
        seeds = []
        for pool, available in (
            (teams[season_index[:, None], columns], np.ones(columns.shape, dtype=bool)),
            (teams, others),
        ):
            for _ in range(3):
                choice = self.select_best(pool, available)
                available[season_index, choice] = False
                seeds.append(pool[season_index, choice])
        return np.column_stack(seeds)
