"""The terms of the forecast's GLM: their descriptions, and the priors on their weights."""

from typing import NamedTuple


class Term(NamedTuple):
    """One column of the design matrix.

    Attributes:
        evidence: The first level of EVIDENCE that includes it.
        component: The component of a team's rating that it belongs to.
        description: What a higher value means for the batting side. Readers of the article see it.
        prior_mean: The mean of the normal prior on its weight.
        prior_sd: The sd of that prior.
    """

    evidence: str
    component: str
    description: str
    prior_mean: float = 0
    prior_sd: float = 0.3


COMPONENTS = ("offence", "rotation", "bullpen", "defence", "other")
# Each level includes the terms of those before it.
EVIDENCE = ("scores", "starters", "pitchers", "batters", "lineups")
TERMS = {
    "intercept": Term("scores", "other", "Constant"),
    "home": Term("scores", "other", "Batting at home", 0.06, 0.05),
    "park": Term("scores", "other", "A higher-scoring park", 1),
    "scoring": Term("scores", "offence", "The team has been scoring more", 0.7),
    "allowing": Term("scores", "defence", "The opponent has been allowing more", 0.5),
    "elo": Term("scores", "other", "A higher Elo rating than the opponent’s", 0.1, 0.1),
    "comfort": Term("scores", "other", "The two teams’ home and road splits favour it"),
    "fatigue": Term("scores", "other", "Less rest than the opponent"),
    "league": Term("scores", "other", "Its league has been beating the other"),
    "game_runs": Term("starters", "rotation", "Opposing starter: more runs allowed in his games", 0.5),
    "starts": Term("starters", "rotation", "Opposing starter: more recent starts", 0, 0.1),
    "strikeouts": Term("pitchers", "rotation", "Opposing starter: more strikeouts", -0.5),
    "walks": Term("pitchers", "rotation", "Opposing starter: more walks", 0.5),
    "homers": Term("pitchers", "rotation", "Opposing starter: more home runs allowed", 0.5),
    "hits": Term("pitchers", "rotation", "Opposing starter: more other hits allowed", 0.5),
    "form": Term("pitchers", "rotation", "Opposing starter: lately more strikeouts and fewer walks"),
    "experience": Term("pitchers", "rotation", "Opposing starter: more batters faced"),
    "age": Term("pitchers", "rotation", "Opposing starter: older"),
    "relief": Term("pitchers", "rotation", "Opposing starter: more of his work in relief"),
    "length": Term("pitchers", "rotation", "Opposing starter: lasts longer"),
    "bullpen": Term("pitchers", "bullpen", "Opposing bullpen: more walks and hits, fewer strikeouts", 0.5),
    "bullpen_experience": Term("pitchers", "bullpen", "Opposing bullpen: more batters faced"),
    "fielding": Term("pitchers", "defence", "Opposing fielders: fewer hits in play and fewer errors", -0.5),
    "hitting": Term("batters", "offence", "Batters: more walks, hits and home runs", 1),
    "contact": Term("batters", "offence", "Batters: fewer strikeouts"),
    "running": Term("batters", "offence", "Batters: more stolen bases"),
    "batter_experience": Term("batters", "offence", "Batters: more playing time"),
    "batter_age": Term("batters", "offence", "Batters: older"),
    "platoon": Term("batters", "offence", "Batters: more with the platoon advantage"),
    "fielders_running": Term("batters", "defence", "Opposing fielders: faster, by their stolen bases"),
    "fielders_experience": Term("batters", "defence", "Opposing fielders: more playing time"),
    "fielders_age": Term("batters", "defence", "Opposing fielders: older"),
    "pitcher_bats": Term("batters", "other", "No designated hitter"),
    # At this level the batters' terms come from the posted batting order, and this one from the expected lineup.
    "usual_hitting": Term("lineups", "offence", "Better hitting in the team’s recent orders"),
}
# A custom league's effects are already shrunk, so their weights are near 1 and the intercept is near 0.
POOLED_PRIORS: dict[str, tuple[float, float]] = {
    "intercept": (0, 0.005),
    "fatigue": (0, 0.03),
    "elo": (0.5, 0.2),
    **dict.fromkeys(["home", "park", "scoring", "allowing", "game_runs"], (1, 0.03)),
}


def get_priors(evidence: str) -> dict[str, tuple[float, float]]:
    """Return the prior mean and sd of the weight of each major-league term that `evidence` includes."""
    levels = EVIDENCE[: EVIDENCE.index(evidence) + 1]
    return {name: (term.prior_mean, term.prior_sd) for name, term in TERMS.items() if term.evidence in levels}


def list_component_terms(component: str) -> list[str]:
    """Return the names of the terms of one of COMPONENTS."""
    return [name for name, term in TERMS.items() if term.component == component]
