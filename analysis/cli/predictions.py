"""The game that `matchups predict` names, resolved and passed to the report's fits."""

import logging
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import analysis as an
from analysis import report
from analysis.errors import InputError
from analysis.games import clubs
from analysis.games.filters import select_scored
from analysis.games.names import find_name, match_names
from analysis.games.schema import validate_games
from analysis.models.league_prediction import predict_league_game

DEFAULT_STARTER_LABEL = "usual starters"


class Side(NamedTuple):
    """A team and its starter, as typed on the command line."""

    team: str
    starter: str | None = None


def _find_starter(pitchers: pd.DataFrame, query: str, team: str) -> pd.Series:
    """Return the row of `pitchers` that `query` names, preferring one of `team` and then one with a start."""
    active = pitchers[pitchers.starts > 0]
    for candidates in (active[active.team == team], pitchers[pitchers.team == team], active, pitchers):
        spellings = list(zip(candidates.pitcher, candidates.id, strict=True))
        if match_names(query, spellings):
            break
    spellings += [(pitcher_id, pitcher_id) for pitcher_id in candidates.id]
    return candidates[candidates.id == find_name(query, spellings, "pitcher")].iloc[0]


def _resolve_game(sides: Mapping[str, Side], groups: pd.Series, pitchers: pd.DataFrame) -> dict[str, Any]:
    """Return the game-table values that `sides` name. `groups` is each rated team's connected component."""
    major_league = report.settings().major_league
    spellings = [
        (name, team) for team in groups.index for name in (clubs.list_spellings(team) if major_league else [team])
    ]
    game: dict[str, Any] = {side: find_name(query.team, spellings, "team") for side, query in sides.items()}
    if game["home"] == game["away"]:
        raise InputError(f"{game['home']} cannot play itself.")
    for side, query in sides.items():
        if query.starter:
            starter = _find_starter(pitchers, query.starter, game[side])
            suffix = "" if starter.team == game[side] else f" (last with {report.name(starter.team)})"
            game |= {f"{side}_starter": starter.id, f"{side}_starter_name": starter.pitcher + suffix}
    if game.get("home_starter") and game["home_starter"] == game.get("away_starter"):
        raise InputError("One pitcher cannot start for both teams.")
    if groups[game["home"]] != groups[game["away"]]:
        logging.getLogger("analysis").warning(
            "No chain of games connects these teams, so the forecast assumes that their groups are equally strong."
        )
    return game


def forecast_scheduled_games(games: pd.DataFrame) -> pd.DataFrame:
    """Return one day's major-league `games`, each with its pre-game `win_probability` and expected runs."""
    return an.forecast_games(games, report.evidence(games)) if len(games) else games


def _predict_major_league_game(sides: Mapping[str, Side], day: str | None, neutral: bool) -> pd.DataFrame:
    """Return the daily forecast. A game on that day's schedule has its announced starters and its park."""
    fit = report.forecast(day)
    game = _resolve_game(sides, fit.groups[fit.teams.team], fit.pitchers)
    schedule = report.schedule()
    is_match = (schedule.date == fit.as_of) & (schedule.home == game["home"]) & (schedule.away == game["away"])
    if is_match.any() and not neutral:
        return forecast_scheduled_games(schedule[is_match][:1].assign(**game))
    rows = validate_games(pd.DataFrame([game]).assign(neutral=neutral, date=fit.as_of if day else None))
    return rows.join(fit.expected_runs(rows)).assign(win_probability=fit.win_probability(rows), date=fit.as_of)


def _predict_custom_league_game(sides: Mapping[str, Side], neutral: bool) -> pd.DataFrame:
    played, paired_fit = report.games(), report.paired()
    runs_fit = an.fit_runs(played, "laplace") if len(select_scored(played)) else None
    pitchers = runs_fit.pitchers if runs_fit else pd.DataFrame(columns=["pitcher", "id", "team", "starts"])
    game = _resolve_game(sides, paired_fit.ranks.set_index("team").group, pitchers)
    rows = validate_games(pd.DataFrame([game]).assign(neutral=neutral or played.neutral.all()))
    return predict_league_game(rows, paired_fit, runs_fit).assign(date=report.progress().morning)


def predict_game(away: Side, home: Side, day: str | None, neutral: bool) -> pd.DataFrame:
    """Return one row with the game's `win_probability` and expected runs. Its `date` is the as-of date."""
    sides = {"away": away, "home": home}
    if report.settings().major_league:
        return _predict_major_league_game(sides, day, neutral)
    return _predict_custom_league_game(sides, neutral)


def build_display_table(games: pd.DataFrame) -> pd.DataFrame:
    """Return the forecast `games` as the commands print them: a row per side, with the away side first."""
    tables = [
        pd.DataFrame(
            {
                "side": np.where(games.neutral, "neutral", side),
                "team": report.named(games[side].to_frame("team")).name,
                "starter": games[f"{side}_starter_name"].fillna(DEFAULT_STARTER_LABEL),
                "runs": games.get(f"{side}_runs", np.nan),
                "chance": probability,
            }
        )
        for side, probability in (("away", 1 - games.win_probability), ("home", games.win_probability))
    ]
    return pd.concat(tables).sort_index(kind="stable")
