"""The forecast's decay and shrinkage constants. `matchups tune` estimates them."""

import json
from dataclasses import dataclass
from pathlib import Path

TUNED_CONSTANTS_PATH = Path(__file__).parent / "constants.json"
LAST_TUNING_SEASON = 2015


@dataclass(frozen=True)
class Constants:
    """The hyperparameters of the major-league forecast. The defaults are the initial values for tuning.

    A `_half_life` is in game days. An `_offseason_decay` is the factor that an offseason applies to a weight.
    A `_prior` is the exposure at which a mean is shrunk halfway: games for teams and parks, and plate
    appearances for players.
    """

    park_half_life: float = 600
    park_prior: float = 200
    offence_half_life: float = 150
    defence_half_life: float = 60
    team_offseason_decay: float = 0.6
    team_prior: float = 60
    elo_step: float = 0.008
    elo_offseason_decay: float = 0.7
    league_half_life: float = 600
    starts_half_life: float = 300
    starts_prior: float = 50

    pitcher_half_life: float = 250
    pitcher_offseason_decay: float = 0.85
    pitcher_strikeouts_prior: float = 90
    pitcher_walks_prior: float = 200
    pitcher_homers_prior: float = 900
    pitcher_hits_prior: float = 2_000
    pitcher_gaps_prior: float = 1_000
    pitcher_experience_prior: float = 300
    form_half_life: float = 30
    length_half_life: float = 60
    bullpen_half_life: float = 25
    closer_weight: float = 2
    fielding_half_life: float = 120
    fielding_prior: float = 80

    batter_half_life: float = 300
    batter_offseason_decay: float = 0.85
    batter_strikeouts_prior: float = 80
    batter_walks_prior: float = 150
    batter_homers_prior: float = 200
    batter_hits_prior: float = 600
    batter_experience_prior: float = 300

    # Used only by the Elo baseline.
    baseline_elo_step: float = 0.008
    baseline_elo_offseason_decay: float = 0.7
    baseline_elo_scale: float = 1


def load_tuned_constants() -> Constants:
    return Constants(**json.loads(TUNED_CONSTANTS_PATH.read_text(encoding="utf-8")))
