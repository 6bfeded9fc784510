"""The field that each column of a results file holds, judged by its header and its values."""

import re
from collections.abc import Callable, Mapping
from enum import IntEnum

import pandas as pd

from analysis.results_file import dates, remarks, scores, sides, stages, words
from analysis.results_file.header import LAYOUTS, SIDE_OF_FIELD, Layout
from analysis.results_file.table import Table

_OTHER_DATE_TOKENS = {"birth", "born", "updated", "modified", "created", "scraped", "orig", "original", "rescheduled"}
# The fields that a header settles alone, in the order in which they are assigned.
_HEADER_ONLY_FIELDS = (
    "stage", "round", "season", "year", "month", "day", "postseason", "neutral", "park", "forfeited_by", "forfeit",
    "overtime", "game_id", "number", "time", "innings_scheduled", "innings_played",
)  # fmt: skip


class Evidence(IntEnum):
    """How much of a result a layout finds."""

    NOTHING = 0
    TEAMS = 1
    WINNER = 2
    ONE_SCORE = 3
    SCORELINE = 4
    BOTH_SCORES = 5


def _assign(
    table: Table, field: str, accepts: Callable[[pd.Series], bool] = lambda column: True, is_partial: bool = False
) -> None:
    """Assign `field` to the best header whose column `accepts`. With `is_partial`, it may have other tokens."""
    if field in table.configured or field in table.positions:
        return
    ranks = {
        position: (
            not header.matches(field),
            field == "park" and "id" in header.tokens,
            header.get_rank(field),
            len(header.tokens),
        )
        for position, header in table.list_unassigned()
        if (header.suggests(field) if is_partial else header.matches(field)) and accepts(table.body[position])
    }
    if ranks:
        table.positions[field] = min(ranks, key=ranks.__getitem__)


def _assign_date(table: Table) -> None:
    """Assign `date` to a column of dates with any header, preferring a local date to a UTC timestamp."""
    if "date" in table.configured:
        return
    ranks, utc_positions = {}, []
    for position, header in table.list_unassigned():
        column = table.body[position]
        pattern = dates.POSSIBLE_DATE if header.suggests("date") else dates.UNAMBIGUOUS_DATE
        is_sparse = (column != "").mean() <= 0.5
        # A sparse column is the date only if it is written once a day, from the first row on.
        if header.tokens & _OTHER_DATE_TOKENS or (is_sparse and not column.iloc[0]):
            continue
        if words.is_mostly(column, pattern):
            ranks[position] = (
                is_sparse and not header.matches("date"),
                not header.matches("date"),
                not header.suggests("date"),
            )
            if header.tokens & {"utc", "gmt"} or words.is_mostly(column, dates.UTC_TIMESTAMP):
                utc_positions.append(position)
    local_columns = [table.body[position] for position in ranks if position not in utc_positions]
    for position in utc_positions:
        if any(dates.compute_max_difference(table.body[position], column) <= 1 for column in local_columns):
            del ranks[position]

    tied = [position for position in ranks if ranks[position] == min(ranks.values())]
    tied.sort(key=lambda position: len(table.headers[position].tokens))
    has_month = "month" in table.positions or any(header.matches("month") for header in table.headers)
    if tied and (table.headers[tied[0]].suggests("date") or not has_month):
        best, *others = tied
        for position in others:
            if dates.compute_max_difference(table.body[best], table.body[position]) > 0:
                raise table.build_conflict_error("date", best, position)
        table.positions["date"] = best
    _assign(table, "date")


def _assign_venue(table: Table, layout: Layout) -> None:
    """Assign `at`, which says where the first side played. A column of Home, Away and Neutral is not the park."""
    if "at" in table.configured:
        return
    teams = table.stack_columns(table.positions[side] for side in layout if side in table.positions)
    for position, header in table.list_unassigned():
        column = table.body[position]
        known_proportion = words.compute_known_proportion(column, words.VENUES)
        if known_proportion == 1:
            is_venue = header.matches("at") or column.str.lower().isin(["@", "neutral"]).any()
        elif layout[0] == "home":
            # With the host known, a column that mixes Home with names of parks is the park.
            is_venue = False
        elif known_proportion > 0.5:
            is_venue = header.matches("at") or (column == "@").any()
        else:
            names_host = header.is_of_side("home") and header.matches("at")
            is_venue = names_host and (
                words.compute_known_proportion(column, words.BOOLEANS) > 0.5 or column.isin(teams).mean() > 0.5
            )
        if is_venue and not header.suggests("neutral"):
            table.positions.setdefault("at", position)


def _has_remarks(values: pd.Series) -> bool:
    """Return whether the distinct `values` of a column with an unknown header bear on results."""
    cells = [cell for cell in values if cell]
    texts = [words.normalize_words(cell) for cell in cells if re.search("[A-Za-z]", cell)]
    explicit = (
        rf".*(?:{remarks.FORFEIT_WORD}|{words.IF_NECESSARY}).*|{words.CALLED_OFF}"
        rf"|(?!final$|championship$)(?:{stages.CLAUSE_PATTERNS['postseason']})"
    )
    # An abbreviation counts only in a column that has nothing else, since FF may be an umpire's initials.
    abbreviation = rf"fft?|w o|{remarks.OVERTIME}|so"
    return any(re.fullmatch(explicit, text) for text in texts) or (
        len(texts) == len(cells) < len(values)
        and bool(texts)
        and all(re.fullmatch(abbreviation, text) for text in texts)
    )


def _assign_statuses(table: Table) -> None:
    """Assign every column that can say whether a game was finished or forfeited."""
    ignored = table.configured - set(table.positions)
    if "status" in table.positions and table.get_header("status").suggests("remarks"):
        table.positions["remarks"] = table.positions.pop("status")
    _assign(table, "finished", words.is_boolean)
    for position, header in table.list_unassigned():
        values = pd.Series(table.body[position].unique())
        if header.suggests("status"):
            # A column called "state" may hold Ohio.
            is_status = header.tokens - {"game"} == {"status"} or values.map(words.classify_status).eq("final").any()
            is_coded = len(values) > 1 and (words.is_mostly(values, r"\d{1,3}") or "game" in header.tokens)
            is_about_game = (
                header.tokens <= {"game", "status", "state", "id", "code", "type"} and not header.side_tokens
            )
            if "status" not in table.configured and (is_status or (is_coded and is_about_game)):
                table.positions[f"status {position}"] = position
        elif not ignored & {"status", "remarks"} and (header.matches("remarks") or _has_remarks(values)):
            table.positions[f"remarks {position}"] = position


def _assign_winner(table: Table, layout: Layout) -> None:
    first, second = (table.get_cells(side) for side in layout)

    def names_winners(column: pd.Series) -> bool:
        return words.parse_winners(column, first, second, layout[0] == "team")[column != ""].notna().mean() > 0.5

    def has_result_codes(column: pd.Series) -> bool:
        # Under "winner", 0 and 1 may index the sides.
        is_ambiguous = "winner" in table.headers[column.name].side_tokens and (column == "0").any()
        return not is_ambiguous and words.parse_result_codes(column)[column != ""].notna().mean() > 0.75

    _assign(table, "winner", names_winners)
    if not any(f"{side}_score" in table.positions for side in layout):
        _assign(table, "winner", has_result_codes)


def _assign_results(table: Table, layout: Layout) -> Evidence:
    """Assign the teams and results of `layout`."""
    is_team_list = layout[0] == "team"
    table.positions |= sides.find_teams(table, layout)
    if table.has_fields(*layout):
        table.positions |= sides.find_scores(table, layout)
    if is_team_list:
        # With two rows a game, each row has only its own team and score.
        for suffix in ("", "_score"):
            for position, cost in sides.find_candidates(table, "team", suffix, layout).items():
                if not cost.wrong_type_count:
                    table.positions.setdefault(f"team{suffix}", position)
    if not table.has_fields(*layout):
        return Evidence.WINNER if is_team_list and table.has_fields("team", "team_score") else Evidence.NOTHING

    _assign_winner(table, layout)
    score_fields = [f"{side}_score" for side in layout]
    for field in score_fields:
        # Configuring a scoreline as one side's score says that this side's number comes first.
        if (
            field in table.configured
            and field in table.positions
            and words.is_mostly(table.get_cells(field), scores.SCORELINE)
        ):
            table.positions["score"] = table.positions.pop(field)
            return Evidence.BOTH_SCORES
    if table.has_fields(*score_fields):
        return Evidence.BOTH_SCORES

    _assign(table, "score", lambda column: words.is_mostly(column, scores.SCORELINE_LIKE))
    left, right = sorted(table.positions[side] for side in layout)
    if (
        right - left == 2
        and "score" not in table.configured
        and words.is_mostly(table.body[left + 1], scores.SCORELINE)
    ):
        table.positions.setdefault("score", left + 1)
    if "score" in table.positions:
        return Evidence.SCORELINE
    if is_team_list and "team_score" in table.positions:
        return Evidence.ONE_SCORE
    return Evidence.WINNER if "winner" in table.positions else Evidence.TEAMS


def _assign_side_details(table: Table, layout: Layout) -> None:
    """Assign each side's starter, division and shoot-out score."""
    for suffix in ("_starter", "_division"):
        if suffix == "_division" and "division" in table.configured:
            continue
        candidates = {side + suffix: sides.find_candidates(table, side, suffix, layout) for side in layout}
        # In a team's list of its games, a lone pitcher column may be the pitcher of record.
        if suffix == "_division" or not table.has_fields("team", "opponent_score") or all(candidates.values()):
            table.positions |= {field: next(iter(costs)) for field, costs in candidates.items() if costs}
    if table.has_fields(*(f"{side}_score" for side in layout)):
        is_level = table.get_cells(f"{layout[0]}_score") == table.get_cells(f"{layout[1]}_score")
        for pair in sides.find_pairs(table, "_shootout", layout):
            # Penalties in games that were not level are fouls.
            if not table.body.loc[~is_level, pair[0]].str.contains("[1-9]").any():
                table.positions |= {f"{side}_shootout": position for side, position in zip(layout, pair, strict=True)}
                break


def assign_fields(original: Table, stage_codes: Mapping[str, str]) -> tuple[Table, Layout]:
    """Return a copy of `original` with its fields assigned, and the layout that has the most evidence."""
    configured_sides = {SIDE_OF_FIELD.get(field) for field in original.positions if field != "winner"}
    trials = []
    for layout in [layout for layout in LAYOUTS if configured_sides & set(layout)] or LAYOUTS:
        table = original.copy()
        trials.append((_assign_results(table, layout), table, layout))
        if trials[-1][0] == Evidence.BOTH_SCORES:
            break
    _, table, layout = max(trials, key=lambda trial: trial[0])
    if layout[0] not in table.positions:
        return table, layout

    _assign_side_details(table, layout)
    if layout[0] == "home" and table.has_fields(*layout) and "team" not in table.configured:
        # A file that concatenates each team's list of games says whose list a row is from.
        for position in sides.find_candidates(table, "team", "", LAYOUTS[1]):
            column = table.body[position]
            if ((column == table.get_cells("home")) | (column == table.get_cells("away"))).mean() > 0.9:
                table.positions.setdefault("team", position)
    _assign_date(table)
    _assign_venue(table, layout)
    _assign(table, "stage", lambda column: any(cell.casefold() in stage_codes for cell in column.unique()))
    _assign(
        table, "stage", lambda column: stages.has_unknown_codes(column) or any(stages.classify_labels(column).values())
    )
    for field in _HEADER_ONLY_FIELDS:
        _assign(table, field)
    if not any(f"{side}_division" in table.positions for side in layout):
        _assign(table, "division", lambda column: not words.is_boolean(column))
    _assign(table, "season", lambda column: words.is_mostly(column, r"(18|19|20)\d\d([-/]\d+)?"), is_partial=True)
    _assign(table, "neutral", words.is_boolean, is_partial=True)
    for field in ("attendance", "temperature"):
        _assign(table, field, lambda column: words.is_mostly(column, r"-?[\d,.'’ ]+"))
    _assign_statuses(table)
    return table, layout
