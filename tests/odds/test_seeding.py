"""Tiebreakers on synthetic standings. Teams 0 to 4 share a division, and teams 0 to 14 a league."""

import itertools

import numpy as np
import pytest

from analysis.odds.seeding import SimulatedSeasons


def build_season(*results):
    """Return one season from (winner, loser) pairs in date order."""
    winner, loser = np.array(results).T
    head_to_head = np.zeros((30, 30, 1), dtype=np.uint8)
    np.add.at(head_to_head, (winner, loser), 1)
    return SimulatedSeasons(winner, loser, np.ones((len(winner), 1), dtype=bool), head_to_head)


def build_record(team, opponent, wins, losses):
    return [(team, opponent)] * wins + [(opponent, team)] * losses


def find_leaders(tied, *results):
    """Return the set of tiebreak winners over all orderings of `tied`."""
    season = build_season(*results)
    assert len(set(season.pct[0, tied])) == 1
    return {order[season.select_best(np.array([order]))[0]] for order in itertools.permutations(tied)}


CASES = {
    "head to head, over a worse division record": (
        [0, 1],
        build_record(0, 1, 2, 1),
        build_record(0, 2, 0, 2),
        build_record(1, 2, 1, 1),
    ),
    "division record, over a worse league record": (
        [0, 5],
        build_record(0, 1, 1, 0),
        build_record(0, 10, 0, 3),
        build_record(0, 20, 2, 0),
        build_record(5, 6, 0, 1),
        build_record(5, 10, 3, 0),
        build_record(5, 20, 0, 2),
    ),
    "league record": ([0, 1], [(0, 10), (20, 0), (10, 1), (1, 20)]),
    "last half of league games": ([0, 1], [(10, 0), (0, 10), (1, 10), (10, 1)]),
    "last half and one more": ([0, 1], [(10, 0), (0, 10), (0, 10), (10, 0), (1, 10), (10, 1), (1, 10), (10, 1)]),
    "three teams: winning both season series, over a better combined record": (
        [0, 5, 10],
        build_record(0, 5, 2, 1),
        build_record(0, 10, 2, 1),
        build_record(5, 10, 9, 0),
        build_record(0, 20, 6, 3),
        build_record(5, 20, 0, 3),
        build_record(10, 20, 21, 0),
    ),
    "three teams in a circle: the combined record": (
        [0, 1, 2],
        build_record(0, 1, 3, 0),
        build_record(1, 2, 2, 1),
        build_record(2, 0, 2, 1),
        build_record(0, 20, 0, 2),
        build_record(1, 20, 2, 0),
        build_record(2, 20, 1, 1),
    ),
    "three teams: two left level start again, head to head": (
        [0, 1, 2],
        build_record(0, 1, 2, 1),
        build_record(1, 2, 3, 1),
        build_record(2, 0, 2, 2),
        build_record(0, 20, 0, 1),
        build_record(1, 20, 0, 1),
        build_record(2, 20, 2, 0),
    ),
}


@pytest.mark.parametrize("rule", CASES)
def test_tiebreaker_selects_team_zero(rule):
    tied, *results = CASES[rule]
    assert find_leaders(tied, *itertools.chain(*results)) == {0}


def test_division_winner_is_seeded_above_better_wild_card():
    wins = {0: 9, 1: 8, 2: 7, 3: 6, 5: 5, 10: 2, 6: 4}
    season = build_season(
        *itertools.chain(*(build_record(team, 20, wins.get(team, 0), 10 - wins.get(team, 0)) for team in range(15)))
    )
    assert season.compute_seeds(0).tolist() == [[0, 5, 10, 1, 2, 3]]
