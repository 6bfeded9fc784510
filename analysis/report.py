"""The project's settings as arguments to the package's calls, for chapters and commands."""

import dataclasses
from pathlib import Path
from typing import Any

import pandas as pd

import analysis as an
from analysis import paths
from analysis.errors import DataUnavailableError, InputError, validate_choice
from analysis.games import clubs
from analysis.games.dates import (
    Day,
    Seasons,
    get_current_season,
    get_season_of_date,
    get_today,
    parse_date,
    parse_season,
    parse_seasons,
)
from analysis.games.filters import mask_results_as_of, select_played, select_with_result
from analysis.games.playoffs import drop_unneeded_games
from analysis.games.rules import infer_score_name
from analysis.games.schema import STAGES, validate_games
from analysis.games.season_progress import Progress, compute_progress, select_schedule_as_of
from analysis.games.sides import SIDES
from analysis.mlb import game_days, loading, published
from analysis.models.paired import PairedFit
from analysis.models.paired_data import ARTICLE_BINS
from analysis.models.poisson import PoissonFit
from analysis.models.rankings import add_scheduled_teams, build_rankings, choose_paired_model
from analysis.models.runs.fit import RunsFit
from analysis.odds.season import FIRST_SEASON as FIRST_ODDS_SEASON
from analysis.settings import load_settings
lazy from analysis.display import say
lazy from analysis.evaluation.backtest import backtest_baselines
lazy from analysis.forecast import archive
lazy from analysis.forecast.fit import ForecastFit
lazy from analysis.forecast.forecasts import FORECAST_COLUMNS
lazy from analysis.results_file import reader

# The number of latest seasons that are ranked by default.
DEFAULT_SEASON_COUNT = 7
# The most simulations for each earlier date of `odds_history`.
MAX_HISTORY_SIMULATIONS = 10_000
# The prior sd of the home edge in log odds: Roberts's, and one that covers the home win rates of 40% to 60%.
ARTICLE_HOME_SD = 1.0
CUSTOM_LEAGUE_HOME_SD = 0.2
_SOURCE_NAMES = {"retrosheet": "Retrosheet", "statsapi": "the MLB Stats API", "simulated": "a simulation"}
_PAIRED_SETTINGS = {"ability_sd", "home_sd", "learn_spread", "margin_bins", "draws", "seed"}


def reading() -> reader.ParseResult | None:
    """Return how the project's results file was read, or None if the `games` setting names none."""
    config = load_settings()
    if config.games is None:
        return None
    path = (paths.find_project_root() or Path()) / config.games.expanduser()
    return reader.parse_results(path, **config.get_read_options())


def _load_custom_league() -> pd.DataFrame:
    """Return the schedule of the results file, or of the simulated league."""
    parsed = reading()
    league = drop_unneeded_games(parsed.schedule) if parsed else an.simulate_league().games
    # A file with only postseason games is rated on those.
    return league if (league.stage == "regular").any() else league.assign(stage="regular")


def _list_latest_major_league_seasons() -> list[int]:
    try:
        latest_season = loading.find_latest_season()
    except DataUnavailableError:
        # The call that loads the games reports the failure.
        latest_season = get_current_season()
    return list(range(latest_season - DEFAULT_SEASON_COUNT + 1, latest_season + 1))


def settings() -> Any:
    """Return the project's settings, with the defaults that depend on its games filled in.

    Those are `seasons`, `test_seasons`, `featured`, `margin_bins`, `home_sd` and `score_name`.

    Example:
        >>> an.report.settings().home_odds
        1.17
    """
    config = load_settings()
    margin_bins: tuple[int, ...]
    if config.major_league:
        ranked_seasons, margin_bins = config.seasons or _list_latest_major_league_seasons(), ARTICLE_BINS
        test_seasons = list(range(published.ARTICLE_TEST_SEASONS.stop, ranked_seasons[-1] + 1)) or ranked_seasons[-1:]
        as_of_season = config.as_of and get_season_of_date(config.as_of)
    else:
        league = _load_custom_league()
        test_seasons = sorted(set(select_with_result(league).query("stage == 'regular'").season))
        test_seasons = test_seasons or [int(league.season.min())]
        ranked_seasons = test_seasons[-DEFAULT_SEASON_COUNT:]
        as_of_season = config.as_of and league.season[league.date < parse_date(config.as_of)].max()
        if config.as_of and pd.isna(as_of_season):
            raise InputError(f"as_of is {config.as_of}, but no game is dated before then.")
        margin_bins = an.margin_bins(mask_results_as_of(league, config.as_of))
    if as_of_season and config.featured not in (None, as_of_season):
        raise InputError(f"as_of is {config.as_of}, which is not in the featured season, {config.featured}.")
    ranked_seasons = config.seasons or ranked_seasons
    parsed = reading()
    resolved = {
        "home_sd": config.home_sd or (ARTICLE_HOME_SD if config.major_league else CUSTOM_LEAGUE_HOME_SD),
        "score_name": config.score_name or infer_score_name(parsed.columns if parsed else []),
        "seasons": ranked_seasons,
        "test_seasons": config.test_seasons or test_seasons,
        "featured": int(as_of_season or config.featured or ranked_seasons[-1]),
        "margin_bins": config.margin_bins or tuple(margin_bins),
    }
    return config.model_copy(update=resolved)


def featured() -> int:
    """Return the season that the report leads with.

    Example:
        >>> an.report.featured() == an.report.settings().seasons[-1]
        True
    """
    return settings().featured


def schedule(seasons: Seasons | None = None, whole: bool = False) -> pd.DataFrame:
    """Return every game of `seasons`, by default the featured one. Results stop at `as_of`, unless `whole`.

    Example:
        >>> len(an.report.schedule(2016))
        2463
    """
    config = settings()
    requested = parse_seasons(config.featured if seasons is None else seasons)
    if config.major_league:
        rows = loading.load_schedule(requested)
    else:
        league = _load_custom_league()
        if missing := set(requested) - set(league.season):
            raise InputError(f"There are no games of {say.seasons(missing)}, only of {say.seasons(league.season)}.")
        rows = league[league.season.isin(requested)].reset_index(drop=True)
    if whole or config.as_of is None or config.featured not in requested:
        return rows
    return select_schedule_as_of(rows, config.as_of)


def games(season: Seasons | None = None, stage: str = "regular") -> pd.DataFrame:
    """Return the games played before `as_of` in `season`, by default the rated one.

    Args:
        season: One season or several.
        stage: "regular", "postseason" or "all".

    Example:
        >>> len(an.report.games(2016, "postseason"))
        35
    """
    validate_choice("stage", stage, [*STAGES, "all"])
    played = select_played(schedule(progress().rated if season is None else season))
    return (played if stage == "all" else played[played.stage == stage]).reset_index(drop=True)


def progress() -> Progress:
    """Return the state of the featured season.

    Returns:
        Its `season`, the `rated` one, `morning`, `through`, `under_way`, `games` and `source`, the date on which the
        MLB Stats API was last `fetched`, and whether that is `stale`.

    Example:
        >>> an.report.progress().season == an.report.featured()
        True
    """
    config, rows = settings(), schedule()
    fetch_date = loading.get_fetch_date(config.featured) if config.major_league else None
    state = compute_progress(
        rows,
        config.featured,
        config.games.name if config.games else _SOURCE_NAMES[rows.source.iloc[0]],
        major_league=config.major_league,
        as_of_date=config.as_of,
        fetch_date=fetch_date,
        is_live=fetch_date is not None and not config.as_of and loading.is_live(config.featured),
    )
    if fetch_date and state.morning and not config.as_of and not state.games:
        # A season that starts late still lists its first date.
        state = dataclasses.replace(state, morning=max(state.morning, parse_date(fetch_date)))
    if state.rated != state.season and not config.major_league and state.rated not in set(_load_custom_league().season):
        return dataclasses.replace(state, rated=state.season)
    return state


def evidence(games: pd.DataFrame) -> str:
    """Return what to forecast one day's `games` from: "lineups" if they are today's and any is posted, or "batters".

    Example:
        >>> an.report.evidence(an.load_games(2016)[:3])
        'batters'
    """
    games = validate_games(games)
    is_today = (games.date[:1] == parse_date(get_today())).any() and not settings().as_of
    return "lineups" if is_today and loading.has_batting_orders(featured(), games.game_id) else "batters"


def seasons() -> list[int]:
    """Return the seasons to rank: the `seasons` setting and the rated season, but none after `as_of`."""
    config = settings()
    listed = {year for year in config.seasons if year < config.featured or not config.as_of} - {config.featured}
    return sorted(year for year in listed | {progress().rated} if len(select_with_result(games(year))))


def name(team: str, season: int | None = None) -> str:
    """Return `team` as a sentence names it in `season`, by default the featured one.

    Example:
        >>> an.report.name("CLE", 2016)
        'the Indians'
    """
    if load_settings().major_league and clubs.get_nickname(team) != team:
        return f"the {clubs.get_nickname(team, season or featured())}"
    return team


def named(rows: pd.DataFrame, season: int | None = None) -> pd.DataFrame:
    """Return `rows` with each `team`'s short `name` and full `club` name.

    Args:
        rows: A table with `team` as a column or as its index.
        season: The season whose names to use. The default is each row's `season`, or else the featured one.

    Example:
        >>> an.report.named(pd.DataFrame({"team": ["CLE"]}), 2016).club[0]
        'Cleveland Indians'
    """
    rows = rows if "team" in rows else rows.reset_index()
    if "team" not in rows:
        raise InputError(f"rows needs the column 'team', got the columns {list(rows)}.")
    if not load_settings().major_league:
        return rows.assign(name=rows.team, club=rows.team)
    years = rows.season if season is None and "season" in rows else [season or featured()] * len(rows)
    team_seasons = list(zip(rows.team.fillna(""), years, strict=True))
    return rows.assign(
        name=[clubs.get_nickname(team, year) for team, year in team_seasons],
        club=[clubs.get_full_name(team, year) for team, year in team_seasons],
    )


def poisson(season: int | None = None) -> PoissonFit:
    """Return `fit_poisson` of `games(season)`, with the `cutoff` setting."""
    return an.fit_poisson(games(season), settings().cutoff)


def paired(season: int | None = None, model: str | None = None, games: pd.DataFrame | None = None) -> PairedFit:
    """Return `fit_paired` of a regular season, or of `games`, with the settings' priors, margin bins, draws and seed.

    In a league of your own, teams that fixtures connect are ranked together, those without a result included.

    Args:
        season: By default, the rated one.
        model: By default "margin" or, for games without scores, "davidson" if any was tied and otherwise "home".
        games: A game table to fit in place of `season`.
    """
    if games is not None:
        games = validate_games(games)
    else:
        rows = schedule(season or progress().rated)
        games = rows[rows.stage == "regular"]
    config = settings()
    options = config.model_dump(include=_PAIRED_SETTINGS)
    played = select_played(games).reset_index(drop=True)
    fit = an.fit_paired(played, model or choose_paired_model(games), method="auto", **options)
    return fit if config.major_league else add_scheduled_teams(fit, games, config.ability_sd, config.seed)


def runs(season: int | None = None) -> RunsFit:
    """Return `fit_runs` of `games(season)`, with the `draws` and `seed` settings."""
    config = settings()
    return an.fit_runs(games(season), draws=config.draws, seed=config.seed)


def messages() -> list[str]:
    """Return a sentence for each problem with the season's data: that it is out of date, or lacks box scores."""
    if not load_settings().major_league:
        return []
    seasons = filter(None, [featured(), next_season()])
    return [message for season in seasons for message in loading.get_data_status(season).messages]


def next_season() -> int | None:
    """Return the season after the featured one, if the featured one has just ended and the new schedule is out."""
    config = settings()
    is_current = config.major_league and not config.as_of and config.featured == get_current_season()
    return loading.find_next_season() if is_current else None


def _get_forecast_date() -> pd.Timestamp | None:
    season = next_season()
    return schedule(season).date.min() if season else progress().morning


def forecast(as_of: Day | None = None) -> ForecastFit:
    """Return `fit_forecast` of the project's league as of a date.

    The default date is `progress().morning`, or the opening day of `next_season()` if there is one.
    """
    league = None if settings().major_league else _load_custom_league()
    return an.fit_forecast(as_of or _get_forecast_date(), league)


def games_on(day: Day) -> pd.DataFrame:
    """Return the featured season's games that start or resume on `day`, without those that are postponed."""
    return game_days.select_games_on_date(schedule(), day).reset_index(drop=True)


def game_dates() -> list[pd.Timestamp]:
    """Return the dates of the featured season's next two days of play. If there is none, return that of its last."""
    rows = schedule()
    dates = sorted(set(rows.completed[~rows.postponed] if "postponed" in rows else rows.completed))
    as_of_date = progress().morning
    return [day for day in dates if day >= as_of_date][:2] or dates[-1:]


def forecasts(games: pd.DataFrame, archived: bool = True) -> pd.DataFrame:
    """Return major-league `games` with the forecasts that the report gives for them.

    Args:
        games: Rows of `schedule()`. Today's use the posted lineups, and the rest what is known in the morning.
        archived: Whether the entries in the project's `data/forecasts.csv` replace the computed forecasts.

    Returns:
        The columns of `forecast_games`, with a default index. `published` is true where the forecast and the starters'
        names are the archive's. For any other past game the forecast is a reconstruction, with the actual starters.
    """
    games = validate_games(games).reset_index(drop=True)
    if games.empty:
        return games.assign(**dict.fromkeys(FORECAST_COLUMNS, float("nan")), published=False)
    rows = an.forecast_games(games, "batters").assign(published=False)
    is_today = games.date == parse_date(get_today())
    if is_today.any() and evidence(games[is_today]) == "lineups":
        rows.update(an.forecast_games(games[is_today], "lineups")[FORECAST_COLUMNS])
    root = paths.find_project_root()
    if archived and root:
        rows = archive.apply_archive(rows, root / archive.ARCHIVE_FILE)

    as_of = settings().as_of
    if as_of and (is_later := games.date > parse_date(as_of)).any():
        # The records have results and starters that were unknown on that date.
        starter_columns = list(games.filter(regex="_starter(_name)?$"))
        rows.loc[is_later, [*starter_columns, "elo_probability"]] = None
        fit, later_games = forecast(), rows[is_later]
        rows.update(fit.expected_runs(later_games).assign(win_probability=fit.win_probability(later_games)))
        rows["published"] &= ~is_later
    return rows


def starters() -> pd.DataFrame:
    """Return the pitchers of `forecast()` who started in its last year, and those announced for `game_dates()`.

    Returns:
        `team`, `id`, `pitcher`, and a `label`: his name, with his year of birth if a teammate has the same name.
    """
    fit, rows = forecast(), schedule()
    recent = fit.pitchers[fit.pitchers.last_start > fit.pitchers.last_start.max() - pd.DateOffset(years=1)]
    games = rows[rows.completed.isin(game_dates()) & (rows.completed >= fit.as_of)]
    if settings().as_of:
        games = games[games.date <= fit.as_of]
    fields = {"team": "{}", "id": "{}_starter", "pitcher": "{}_starter_name"}
    announced = [pd.DataFrame({name: games[column.format(side)] for name, column in fields.items()}) for side in SIDES]
    pitchers = pd.concat([recent[list(fields)], *announced]).dropna().drop_duplicates(["team", "id"])
    pitchers = pitchers.sort_values(["pitcher", "id"], ignore_index=True)

    birth_years = fit.state.people.reindex(pitchers.id, columns=["born"]).born.astype("M8[us]").dt.strftime("born %Y")
    labels = pitchers.pitcher
    for suffixes in (birth_years.fillna("rookie").array, pitchers.id):
        is_duplicate = pd.concat([pitchers.team, labels], axis=1).duplicated(keep=False)
        labels = labels.mask(is_duplicate, pitchers.pitcher + " (" + suffixes + ")")
    return pitchers.assign(label=labels)


def has_odds(season: int) -> bool:
    """Return whether the major leagues' `season` has the twelve-team postseason that the odds assume.

    Example:
        >>> an.report.has_odds(2021), an.report.has_odds(2022)
        (False, True)
    """
    return parse_season(season) >= FIRST_ODDS_SEASON


def odds() -> pd.DataFrame:
    """Return `season_odds` as of `progress().morning`, or on the opening day of `next_season()` if there is one.

    Any other finished season has the odds as of its first postseason game. A featured season from before the
    twelve-team format is replaced by the last of `seasons` that has it, or else by the first season of that format.
    """
    config, state = settings(), progress()
    if not config.major_league:
        raise InputError("Playoff odds are for the major leagues, and this project is of another league.")
    if season := next_season():
        return an.season_odds(season, None, config.simulations, config.seed)
    season = state.season if has_odds(state.season) else max(*config.seasons, FIRST_ODDS_SEASON)
    postseason_start = schedule(season).query("stage == 'postseason'").date.min()
    if season == state.season and (state.under_way or pd.isna(postseason_start)):
        as_of_date = state.morning
    else:
        as_of_date = None if pd.isna(postseason_start) else postseason_start
    return an.season_odds(season, as_of_date, config.simulations, config.seed)


def odds_history() -> pd.DataFrame:
    """Return `odds()`, after the odds on opening day and on every seventh day before its date.

    The earlier dates are reconstructions, from at most 10,000 simulations each.
    """
    config, latest = settings(), odds()
    as_of_date = latest.date.iloc[0]
    opening_day = schedule(as_of_date.year).date.min()
    if as_of_date <= opening_day:
        return latest
    dates = [opening_day, *pd.date_range(as_of_date, opening_day, freq="-7D")[1:]]
    simulations = min(config.simulations, MAX_HISTORY_SIMULATIONS)
    return pd.concat([an.season_odds(as_of_date.year, dates, simulations, config.seed), latest], ignore_index=True)


def offseason() -> pd.DataFrame | None:
    """Return `offseason_changes` of the coming season, or None if it has begun or today's rosters are unavailable.

    The table also has each team's `last_won` and `last_lost`, its record in the previous regular season.
    """
    config = settings()
    if not config.major_league or config.as_of:
        return None
    season = next_season() or config.featured
    if len(games(season)) or loading.load_rosters(season).empty:
        return None
    changes = an.offseason_changes(season)
    records = an.standings(games(season - 1))
    records = records.set_axis(an.franchises(records.index.to_series())).loc[an.franchises(changes.team)]
    return changes.assign(last_won=records.wins.array, last_lost=records.losses.array)


def standings(season: Seasons | None = None, model: str | None = None) -> pd.DataFrame:
    """Return the power rankings of `paired(season, model)` beside each team's record and names.

    A team with only forfeits has no rank. While the season is under way, `move` is the rise in `place` in a week.
    """
    played, state = games(season), progress()
    is_under_way = state.under_way and set(played.season) == {state.season}
    regular_games = schedule(state.rated if season is None else season).query("stage == 'regular'")
    teams = build_rankings(
        regular_games, lambda rows: paired(model=model, games=rows), state.morning if is_under_way else None
    )
    return named(teams, played.season.max())


def test_games() -> pd.DataFrame:
    """Return `run_backtest` of `backtest.build_baseline_models` on the postseasons of the `test_seasons` setting.

    The major leagues add Werner's seasons, 1998-2016. A league with no postseason is tested under "late_season".
    """
    config = settings()
    article_seasons = published.ARTICLE_TEST_SEASONS if config.major_league else []
    rows = schedule([*config.test_seasons, *article_seasons], whole=True)
    scheme = "postseason" if (rows.stage == "postseason").any() else "late_season"
    return backtest_baselines(rows, scheme, config.cutoff, config.home_odds).reset_index(drop=True)
