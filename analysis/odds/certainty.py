"""Which outcomes are mathematically certain, and text that shows 0% and 100% only for those."""

import numpy as np
import pandas as pd

from analysis.errors import InputError, validate_choice
from analysis.odds.seeding import DIVISION, LEAGUE
from analysis.odds.simulation import STAGES

WILD_CARD_COUNT = 3
BYE_COUNT = 2


def _label_statuses(is_clinched: np.ndarray | bool, is_eliminated: np.ndarray) -> np.ndarray:
    return np.where(is_clinched, "clinched", np.where(is_eliminated, "eliminated", "open"))


def _find_missed_stages(is_above: np.ndarray) -> dict[str, np.ndarray]:
    """Return by stage whether team i would miss it, if exactly the teams j with `is_above[i, j]` finished above it."""
    is_rival = (LEAGUE[:, None] == LEAGUE) & ~np.eye(len(LEAGUE), dtype=bool)
    counts = (is_above & is_rival).astype(int) @ (DIVISION[:, None] == np.unique(DIVISION))
    misses_division = counts[np.arange(len(DIVISION)), DIVISION] > 0
    # In each division, all but one of the teams above compete for a wild card.
    wild_cards_above = np.maximum(counts - 1, 0).sum(axis=1)
    return {
        "playoffs": misses_division & (wild_cards_above >= WILD_CARD_COUNT),
        "division": misses_division,
        "bye": misses_division | ((counts > 0).sum(axis=1) >= BYE_COUNT),
    }


def compute_race_statuses(won: np.ndarray, lost: np.ndarray, remaining: np.ndarray) -> dict[str, np.ndarray]:
    """Return each team's status for each of STAGES during the regular season, in the order of CLUBS.

    The conditions are sufficient but not necessary: they compare each team's best and worst final record, and ignore
    tiebreakers and the games that rivals play against each other.
    """
    game_count = np.maximum(won + lost + remaining, 1)
    worst, best = won / game_count, (won + remaining) / game_count
    must_miss = _find_missed_stages(worst > best[:, None])
    can_miss = _find_missed_stages(best >= worst[:, None])
    statuses = {stage: _label_statuses(~can_miss[stage], must_miss[stage]) for stage in must_miss}
    statuses["division_series"] = _label_statuses(~can_miss["bye"], must_miss["playoffs"])
    return statuses | {stage: _label_statuses(False, must_miss["playoffs"]) for stage in STAGES[4:]}


def compute_bracket_statuses(odds: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return each team's status for each of STAGES, from exact probabilities."""
    return {stage: _label_statuses(odds[stage].to_numpy() == 1, odds[stage].to_numpy() == 0) for stage in STAGES}


def format_odds(odds: pd.DataFrame, stage: str) -> pd.Series:
    """Return one column of `season_odds` as whole percentages, with "0%" and "100%" only where they are certain.

    Args:
        odds: Rows of `season_odds`.
        stage: "playoffs", "division", "bye", "division_series", "championship_series", "pennant" or "title".

    Returns:
        Text with the index of `odds`. An open outcome that would round to those is "<1%" or ">99%".

    Example:
        >>> odds = pd.DataFrame({"title": [0, 0, 0.254], "title_status": ["eliminated", "open", "open"]})
        >>> an.format_odds(odds, "title").tolist()
        ['0%', '<1%', '25%']
    """
    validate_choice("stage", stage, STAGES)
    columns = [stage, f"{stage}_status"]
    if not isinstance(odds, pd.DataFrame) or not set(columns) <= set(odds):
        raise InputError(f"odds must be a table with the columns {columns}, got {str(odds)[:60]!r}.")
    probabilities, statuses = odds[stage], odds[f"{stage}_status"]
    text = np.select(
        [statuses == "clinched", statuses == "eliminated", probabilities <= 0.005, probabilities >= 0.995],
        ["100%", "0%", "<1%", ">99%"],
        [f"{probability:.0%}" for probability in probabilities],
    )
    return pd.Series(text, odds.index, dtype="str", name=stage).where(probabilities.notna())
