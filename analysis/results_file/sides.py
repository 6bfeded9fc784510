"""The columns that come in pairs, one for each side: teams, scores, starters and divisions."""

import itertools
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from analysis.results_file import words
from analysis.results_file.header import LAYOUTS, PHRASES, SIDE_SUFFIXES, Header, Layout
from analysis.results_file.scores import SIDE_SCORE_LIKE
from analysis.results_file.table import Table

_PARTIAL_SCORE_TOKENS = {
    "half", "halftime", "ht", "inning", "period", "quarter", "q", "penalty", "shootout", "expected", "predicted",
}  # fmt: skip


class Cost(NamedTuple):
    """How poorly a column, or a pair of columns, fits a field. The lowest in tuple order is chosen."""

    wrong_type_count: int = 0
    is_mismatched_pair: bool = False
    unexpected_token_count: int = 0
    rank: int = 0


def _match_side(table: Table, header: Header, side: str, layout: Layout) -> Header | None:
    """Return `header` if it is of `side`. Once "Team 1" is configured as home, "Score 1" and "Team 2" follow it."""
    for example_side, suffix in itertools.product(layout, ("", "_score")):
        field = example_side + suffix
        if field not in table.configured or field not in table.positions:
            continue
        example = table.get_header(field)
        custom_tokens = frozenset() if example.side_tokens else example.get_unexpected_tokens(SIDE_SUFFIXES[suffix])
        if custom_tokens:
            if example_side == side and custom_tokens <= header.tokens:
                return replace(header, tokens=header.tokens - custom_tokens)
        elif not example.is_of_side(example_side):
            for example_layout in (other for other in LAYOUTS if any(map(example.is_of_side, other))):
                is_second = example.is_of_side(example_layout[1]) == (example_side == side)
                if header.is_of_side(example_layout[is_second]) and not (suffix and example_layout == layout):
                    return header
                if example_layout == layout and not suffix:
                    return None
    return header if header.is_of_side(side) else None


def _compute_team_cost(header: Header, column: pd.Series, side: str) -> Cost | None:
    unexpected_tokens = header.get_unexpected_tokens("name")
    is_boolean = words.compute_known_proportion(column, ["true", "false", "yes", "no"]) == 1
    is_wrong_type = words.is_mostly(column, words.NUMBER) or is_boolean
    says_team = "team" in header.tokens and not (header.suggests("starter") or header.suggests("division"))
    if unexpected_tokens and (is_wrong_type or not says_team):
        return None
    if not (header.suggests("name") or header.side_tokens):
        return None
    if side == "team" and not header.tokens & {"team", "club", "school"}:
        return None
    ranks = (rank for rank, phrase in enumerate(PHRASES["name"]) if phrase <= header.tokens)
    return Cost(is_wrong_type, False, len(unexpected_tokens), max(ranks, default=0))


def _compute_cost(header: Header, column: pd.Series, kind: str, side: str) -> Cost | None:
    """Return the cost of `column` as the `kind` of `side`, or None if it cannot be that."""
    if kind == "name":
        return _compute_team_cost(header, column, side)
    rank, unexpected_tokens = header.get_rank(kind), header.get_unexpected_tokens(kind)
    if rank is None or (unexpected_tokens and kind != "runs"):
        return None
    if kind in ("division", "shootout"):
        return Cost(rank=rank) if header.side_tokens or "team" in header.tokens else None
    is_numeric = words.is_mostly(column, SIDE_SCORE_LIKE)
    if kind == "starter":
        is_pitcher_of_record = side in ("winner", "loser") and "pitcher" in header.tokens
        return None if is_pitcher_of_record else Cost(is_numeric, rank=min(rank, 2))
    if unexpected_tokens and (not is_numeric or unexpected_tokens & _PARTIAL_SCORE_TOKENS):
        return None
    if PHRASES[kind][rank] == {"result"}:
        return Cost(rank=rank) if is_numeric and header.side_tokens and not unexpected_tokens else None
    # Points and goals rank equally, since either may be the score in a file that has both.
    return Cost(not is_numeric, False, len(unexpected_tokens), min(rank, 2))


def find_candidates(table: Table, side: str, suffix: str, layout: Layout) -> dict[int, Cost]:
    """Return the cost of each column that could hold the field `side + suffix`, lowest first."""
    field = side + suffix
    if field in table.configured:
        return {table.positions[field]: Cost()} if field in table.positions else {}
    costs = {}
    for position, header in table.list_unassigned():
        if side_header := _match_side(table, header, side, layout):
            cost = _compute_cost(side_header, table.body[position], SIDE_SUFFIXES[suffix], side)
            if cost is not None:
                costs[position] = cost
    return dict(sorted(costs.items(), key=lambda item: item[1]))


def find_pairs(table: Table, suffix: str, layout: Layout) -> dict[tuple[int, int], Cost]:
    """Return the cost of each pair of columns for the two sides, lowest first."""
    first_costs, second_costs = (find_candidates(table, side, suffix, layout) for side in layout)
    costs = {}
    for first, second in itertools.product(first_costs, second_costs):
        if first != second:
            total = Cost._make(map(sum, zip(first_costs[first], second_costs[second], strict=True)))
            is_mismatched = table.headers[first].tokens - {"team"} != table.headers[second].tokens - {"team"}
            costs[first, second] = total._replace(is_mismatched_pair=is_mismatched)
    return dict(sorted(costs.items(), key=lambda item: item[1]))


def find_teams(table: Table, layout: Layout) -> dict[str, int]:
    """Return the position of each side's team, or {} if there is no pair."""
    costs = find_pairs(table, "", layout)
    if not costs:
        return {}
    best, *others = costs

    def distinguishes_more(pair: tuple[int, int]) -> bool:
        names = table.stack_columns(pair).replace("", None)
        return names.groupby(table.stack_columns(best)).nunique().max() > 1

    alternatives = [
        pair
        for pair in others
        if not (costs[pair].is_mismatched_pair or costs[pair].unexpected_token_count)
        and "player" not in table.headers[pair[0]].tokens
    ]
    # Two teams called Otters are distinguished by a column that has "Alder Otters" and "Cedar Otters".
    for pair in alternatives:
        names = zip(table.stack_columns(best), table.stack_columns(pair), strict=True)
        if distinguishes_more(pair) and all(short in full for short, full in names):
            best = pair
    for pair in alternatives:
        if (costs[best].rank > 0 or costs[pair] == costs[best]) and distinguishes_more(pair):
            raise table.build_conflict_error(layout[0], best[0], pair[0])
    return dict(zip(layout, best, strict=True))


def find_scores(table: Table, layout: Layout) -> dict[str, int]:
    """Return the position of each side's score, or {} if there is no pair."""
    fields = [f"{side}_score" for side in layout]
    if costs := find_pairs(table, "_score", layout):
        best, *others = costs
        for pair in others:
            if costs[pair] == costs[best] and not table.stack_columns(pair).equals(table.stack_columns(best)):
                index = int(pair[0] == best[0])
                raise table.build_conflict_error(fields[index], best[index], pair[index])
        return dict(zip(fields, best, strict=True))
    if table.configured & set(fields):
        return {}
    # "Visitor, R, Home, R": two scores with one header are in the order of the teams.
    positions = [
        position
        for position, header in table.list_unassigned()
        if header.matches("runs") and words.is_mostly(table.body[position], SIDE_SCORE_LIKE)
    ]
    after_teams = [table.positions[side] + 1 for side in layout]
    if set(after_teams) <= set(positions):
        return dict(zip(fields, after_teams, strict=True))
    if len(positions) != 2 or table.headers[positions[0]].tokens != table.headers[positions[1]].tokens:
        return {}
    return dict(zip(fields, sorted(positions, reverse=after_teams[0] > after_teams[1]), strict=True))
