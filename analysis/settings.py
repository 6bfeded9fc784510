"""The settings under `analysis:` in `_quarto.yml`. docs/settings.md explains each."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import BeforeValidator, Field, ValidationError, field_validator, model_validator

from analysis import paths, quarto_yml
from analysis.errors import MAX_SEED, InputError
from analysis.games import rules
from analysis.games.dates import get_today, parse_date, parse_season, parse_seasons
from analysis.games.names import format_suggestion
from analysis.mlb import loading
from analysis.models import paired_data, poisson, sampler
from analysis.odds import season
from analysis.results_file.options import ReadOptions

Seasons = Annotated[list[int], BeforeValidator(parse_seasons), Field(min_length=1)]
Count = Annotated[int, Field(strict=True, ge=0)]
Positive = Annotated[float, Field(strict=True, gt=0, le=100)]


class Settings(ReadOptions):
    """A project's settings, which include the options for reading its results file."""

    games: Path | None = None
    simulated: bool = False

    seasons: Seasons | None = None
    featured: Annotated[int, BeforeValidator(parse_season)] | None = None
    as_of: Annotated[date, BeforeValidator(lambda day: parse_date(day, "it").date())] | None = None
    test_seasons: Seasons | None = None

    cutoff: Count | None = None
    home_odds: Positive = poisson.ARTICLE_HOME_ODDS
    ability_sd: Positive = 1.0
    home_sd: Positive | None = None
    learn_spread: bool = True
    margin_bins: tuple[Count, ...] | None = None
    draws: Count = sampler.DRAWS
    seed: Annotated[Count, Field(le=MAX_SEED)] = sampler.SEED
    simulations: Annotated[Count, Field(ge=1, le=season.MAX_SIMULATIONS)] = season.SIMULATIONS
    top: Annotated[Count, Field(ge=1)] = 4

    points: tuple[int | float, ...] | None = None
    tiebreaks: Annotated[tuple[str, ...], BeforeValidator(rules.parse_tiebreaks)] = rules.DEFAULT_TIEBREAKS
    score_name: str | None = None

    @field_validator("points", mode="before")
    @classmethod
    def _parse_points(cls, value: Any) -> tuple[float, ...] | None:
        if value is None:
            return None
        points = rules.parse_points(value)
        return tuple(points) if points.overtime_loss != points.loss else points[:3]

    @field_validator("score_name")
    @classmethod
    def _normalize_score_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[^\W\d_]{2,20}|[^\W\d_a-zA-Z]", name):
            raise ValueError(f"score_name must be one word, such as goal, got {name!r}")
        return name and name.lower().removesuffix("s")

    @field_validator("margin_bins")
    @classmethod
    def _validate_margin_bins(cls, bins: tuple[int, ...]) -> tuple[int, ...]:
        paired_data.validate_margin_bins(bins)
        return bins

    @field_validator("draws")
    @classmethod
    def _validate_draws(cls, draws: int) -> int:
        sampler.validate_draws(draws)
        return draws

    @model_validator(mode="after")
    def _validate_combination(self) -> Self:
        if self.games and self.simulated:
            raise ValueError("games and simulated cannot both be set")
        for name, field in ReadOptions.model_fields.items():
            if not self.games and getattr(self, name) != field.default:
                raise ValueError(f"{name} describes a results file, but games is not set")
        if self.major_league and (self.points or self.score_name or self.tiebreaks != rules.DEFAULT_TIEBREAKS):
            raise ValueError("points, tiebreaks and score_name describe a league of your own, but games is not set")
        if self.as_of and self.as_of > get_today():
            raise ValueError(f"as_of is {self.as_of}, which is after today, {get_today()}")
        return self

    @property
    def major_league(self) -> bool:
        return not (self.games or self.simulated)

    def get_read_options(self) -> dict[str, Any]:
        """Return the settings that are keyword arguments of the results reader."""
        return self.model_dump(include=set(ReadOptions.model_fields))


_override: ContextVar[Settings | None] = ContextVar("settings", default=None)


def _format_error(error: Mapping[str, Any]) -> str:
    """Return one of pydantic's errors as a sentence that names the setting and its value."""
    name = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        return f"'{name}' is not a setting.{format_suggestion(name, Settings.model_fields)}"
    message = error["msg"].removeprefix("Value error, ").rstrip(".")
    if not name or message.startswith(name):
        return f"{message}."
    return f"{name} is {error['input']}: {message}."


def validate_settings(values: Mapping[str, Any], error_prefix: str = "") -> Settings:
    """Return `values` as Settings. A value of None takes the default."""
    try:
        return Settings.model_validate({name: value for name, value in values.items() if value is not None})
    except ValidationError as error:
        raise InputError(error_prefix + " ".join(map(_format_error, error.errors()))) from error


def build_settings(config: Mapping[str, Any]) -> Settings:
    """Return the settings under `analysis` in `config`, a project's Quarto configuration."""
    for key in map(str, config):
        suggestion = format_suggestion(key, ["analysis"])
        if key != "analysis" and key.lower().startswith("an") and suggestion:
            raise InputError(f"_quarto.yml has the key '{key}'.{suggestion}")
        if key in Settings.model_fields:
            raise InputError(f"In _quarto.yml, indent '{key}' so that it is under 'analysis:'.")
    values = config.get("analysis") or {}
    if not isinstance(values, dict):
        raise InputError("In _quarto.yml, put each setting on a line of its own under 'analysis:', as 'seed: 1'.")
    return validate_settings(values, "In _quarto.yml, ")


def parse_settings(text: str, today: date) -> Settings:
    """Return the settings in `text`, the source of a `_quarto.yml`."""
    return build_settings(yaml.safe_load(text) or {})


def _clip_seasons(settings: Settings, latest_season: int) -> Settings:
    """Return `settings` with every season after `latest_season` replaced by it."""
    changes: dict[str, Any] = {"featured": settings.featured and min(settings.featured, latest_season)}
    for name in ("seasons", "test_seasons"):
        changes[name] = sorted({min(year, latest_season) for year in getattr(settings, name) or []}) or None
    return settings.model_copy(update=changes)


def load_settings() -> Settings:
    """Return the settings of the project that contains the working directory, or else the defaults."""
    if override := _override.get():
        return override
    root = paths.find_project_root()
    if root is None:
        return build_settings({})
    config = quarto_yml.load_config(root)
    settings = build_settings(config)
    # "current" means the latest season that is available, which may be before the calendar's.
    if settings.major_league and "current" in str(config.get("analysis")).lower():
        return _clip_seasons(settings, loading.find_latest_season())
    return settings


@contextlib.contextmanager
def override_settings(base: Settings, **changes: Any) -> Iterator[None]:
    """Make `load_settings` return `base` with `changes` while the block runs."""
    token = _override.set(validate_settings(base.model_dump(exclude_defaults=True) | changes))
    try:
        yield
    finally:
        _override.reset(token)
