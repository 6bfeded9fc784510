"""The article's cells and sentences, on a simulated history and under other choices."""

import functools
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import analysis as an
from analysis import say
from analysis.display.pictures import Picture, picture
from analysis.forecast.constants import LAST_TUNING_SEASON
from analysis.mlb.published import ARTICLE_TEST_SEASONS
from analysis.mlb.published import published as load_published
from analysis.models.paired_data import ARTICLE_BINS
from analysis.models.poisson import ARTICLE_CUTOFF, ARTICLE_HOME_ODDS
from analysis.project import scaffold
from tests.support import fake_majors
from tests.support.chapters import run_chapter
from tests.support.environment import RESULT_DIRECTORY, ROOT, create_cache_directory
from tests.support.projects import replace_text, run_quarto

CHAPTERS = {path.stem: path for path in [ROOT / "index.qmd", *sorted(ROOT.glob("chapters/[!_]*.qmd"))]}
SEASON_PAGES = [name for name, path in CHAPTERS.items() if ".web-only" in path.read_text().partition("```")[0]]
PRINTED_CHAPTERS = [name for name in CHAPTERS if name not in SEASON_PAGES]
STUDY_CHAPTERS = [name for name in PRINTED_CHAPTERS if name not in ("index", "data", "methods")]
STUDY_INCLUDE = re.compile(r"\{\{< include /(chapters/_\w+-test\.qmd) >\}\}")
SETTINGS = "analysis: {seasons: [2020, 2025], test_seasons: 2025, simulations: 200}"
RIVAL_PROBABILITY = 0.54
# In place of the first season of the article's test, so that the simulated history is short.
FIRST_SEASON = 2015


def read_source(name):
    """Return a chapter's text, with the backtests that it includes."""
    return STUDY_INCLUDE.sub(lambda match: (ROOT / match[1]).read_text(), CHAPTERS[name].read_text())


def read_stored_markdown(name):
    directory = ROOT / "_freeze" / CHAPTERS[name].relative_to(ROOT).with_suffix("")
    return json.loads((directory / "execute-results/html.json").read_text())["result"]["markdown"]


def convert_to_text(markdown):
    """Return `markdown` without tags or escapes. A table row becomes a line such as "|Coin|0.2500|"."""
    markdown = re.sub(r"<tr[^>]*>", "\n|", re.sub(r"</t[dh]>", "|", markdown))
    return re.sub(r"\\([^\w\s])", r"\1", re.sub(r"</?[a-z][^>]*>", "", markdown))


def parse_table(text, label):
    """Return the table with the cross-reference `label`, as strings."""
    block = re.search(rf"\{{#{label}\}}.*?((?:\n\|[^\n]*)+)", text, re.DOTALL)[1]
    header, *rows = (line.split("|")[1:-1] for line in block.strip().splitlines())
    return pd.DataFrame(rows, columns=header)


def compute_brier(games, probability):
    return say.brier(np.mean((probability - (games.home_score > games.away_score).to_numpy(float)) ** 2))


_pictures = {}


def draw_first_picture(plot, *args, **kwargs):
    """Stand in for `an.picture`: each plot function is drawn once, and not once per club or season."""
    if plot not in _pictures:
        _pictures[plot] = picture(plot, *args, **kwargs)
    return Picture(_pictures[plot].svg, lambda width: _pictures[plot].svg)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A project whose games are the simulated history."""
    directory = tmp_path_factory.mktemp("majors")
    fake_majors.write(directory / "mirror")
    (directory / "_quarto.yml").write_text(SETTINGS)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MATCHUPS_MIRROR", str(directory / "mirror"))
        patch.setenv("MATCHUPS_CACHE", str(create_cache_directory(directory / "store")))
        patch.chdir(directory)
        published = load_published() | {"first_test_season": FIRST_SEASON}
        patch.setattr(an, "published", lambda: published)
        patch.setattr(an, "picture", draw_first_picture)
        patch.setattr("analysis.mlb.loading.FIRST_HISTORY_SEASON", FIRST_SEASON)
        # A stub, so that the cells about FiveThirtyEight run too.
        patch.setattr(
            an,
            "fivethirtyeight_chances",
            lambda games: pd.Series(RIVAL_PROBABILITY, games.index).where(games.season > 2015),
        )
        yield directory


def run_checked_chapter(path):
    text = convert_to_text(run_chapter(path))
    assert re.findall(r"\{python\}|inline-error|\bnan\b", text) == []
    return text


@pytest.fixture(scope="module")
def get_page(project):
    return functools.cache(lambda name: run_checked_chapter(CHAPTERS[name]))


@pytest.fixture
def run_edited(project, tmp_path):
    """A function that runs a copy of a chapter, after setting `choices` in its own text or in `include`."""
    shutil.copytree(ROOT / "chapters", tmp_path / "chapters", ignore=shutil.ignore_patterns("*_files"))
    shutil.copy(ROOT / "index.qmd", tmp_path)

    def run_with_choices(name, include=None, **choices):
        chapter = tmp_path / CHAPTERS[name].relative_to(ROOT)
        edited = tmp_path / "chapters" / include if include else chapter
        source = edited.read_text()
        for variable, value in choices.items():
            source, count = re.subn(rf"(?m)^{variable} = .*", f"{variable} = {value!r}", source, count=1)
            assert count == 1, variable
        edited.write_text(source)
        return run_checked_chapter(chapter)

    return run_with_choices


@pytest.mark.parametrize("name", SEASON_PAGES)
def test_season_page_names_champion_of_simulated_history(get_page, name):
    text = get_page(name)
    champion = an.load_games(2025, stage="postseason").home.iloc[-1]
    assert an.report.name(champion).removeprefix("the ") in text


def test_front_page_lists_each_team_once_with_its_record(get_page):
    text, games = get_page("index"), an.load_games(2025)
    teams = parse_table(text, "tbl-latest").set_index("Team")
    assert len(teams) == teams.index.nunique() == 30
    assert "on the games of 2025" in text and f"The {teams.index[0]} rank first" in text

    wins = (games.home.where(games.home_score > games.away_score, games.away) == "COL").sum()
    assert teams.Record["Rockies"] == f"{wins}–{fake_majors.DAYS - wins}"
    ratings = teams.Now.str.replace("−", "-").astype(float)
    assert ratings[re.search(r"The team to beat now is the (.*)\.", text)[1]] == ratings.max()


def test_front_page_scores_the_shared_backtests(get_page):
    findings = parse_table(get_page("index"), "tbl-findings").set_index("Contest")
    games = an.load_games("2016-2025", stage="all")
    rival = findings.loc["Forecast v. FiveThirtyEight, 2016–2025"]
    assert (rival.Games, rival.Theirs) == (f"{len(games):,}", compute_brier(games, RIVAL_PROBABILITY))
    assert rival["95%, by game"] != rival["95%, by season"]
    # Each simulated postseason of the article's has 11 games.
    assert findings.Games["The same, on his games, 2015–2016"] == "22"
    scores = parse_table(get_page("postseason"), "tbl-postseason").set_index("Model")
    assert findings.Theirs.iloc[0] == scores.Brier["Poisson + home"]


def test_poisson_chapter_matches_statsmodels(get_page):
    text, games = get_page("poisson"), an.load_games(2025)
    sides = an.stack_sides(games)
    # A 20-game season scales the cutoff to its minimum.
    assert "everyone with 2 starts or fewer" in text
    is_rated = sides.groupby("opponent_starter").runs.transform("size") > 2
    sides = sides.assign(pitcher=sides.opponent_starter.where(is_rated, "other"), runs=sides.runs.astype(float))
    result = smf.poisson("runs ~ 0 + team + pitcher", sides).fit(disp=False)
    best_team = result.params.filter(like="team[").idxmax()[5:-1]
    assert f"the best offence of 2025 belongs to {an.report.name(best_team)}" in text
    assert "Our fit gives every score that he printed]{.verdict-words}" in text


def test_postseason_chapter_scores_hosts_who_always_win(get_page):
    text = get_page("postseason")
    games = an.load_games([2015, 2016, 2025], stage="postseason")
    scores = parse_table(text, "tbl-postseason").set_index("Model")
    assert "on the same 22 games" in text and f"the {len(games)} postseason games" in text
    assert scores.Brier["Coin"] == "0.2500"
    assert scores.Brier["Always the home team"] == compute_brier(games, np.where(games.neutral, 0.5, 1.17 / 2.17))


def test_repair_chapter_tests_last_fifth_of_each_season(get_page):
    text = get_page("repair")
    # 3 seasons, each with 4 late days of 15 games.
    assert "on the 180 late-season" in text
    shutout_proportion = (an.stack_sides(an.load_games(2016)).runs == 0).mean()
    assert f"{shutout_proportion:.1%} of the time" in text
    repairs = parse_table(text, "tbl-repairs").set_index("Model")
    scores = parse_table(get_page("postseason"), "tbl-postseason").set_index("Model")
    shared_models = ["Poisson + home", "Pythagorean + home", "Record + home"]
    assert repairs.October[shared_models].tolist() == scores.Brier[shared_models].tolist()


def test_rankings_chapter_plots_every_season(get_page):
    text = get_page("rankings")
    expected = [*(f"fig-roberts-{year}" for year in range(2019, 2025)), "fig-ranks-2025"]
    assert re.findall(r"\{#(fig-\w+-\d+)\}", text) == re.findall(r"@(fig-\w+-\d+)", text) == expected
    assert "Those are Roberts's own choices" in text
    assert re.search(r"The (.*) come first in 2025", text)[1] == parse_table(get_page("index"), "tbl-latest").Team[0]
    assert parse_table(text, "tbl-home").Season.tolist() == ["2020", "2025"]


def test_players_chapter_forecasts_games_after_first_refit(get_page):
    text = get_page("players")
    # The simulated regular season is shorter than refit_days.
    assert f"The {len(an.load_games(2025, stage='postseason'))} games of 2025 that follow" in text
    sds = parse_table(text, "tbl-player-spreads")
    assert (sds.iloc[:, 1:] != "–").sum(axis=1).tolist() == [1, 2, 3, 4]
    assert f"Of the {an.load_lineups(2025).player.nunique()} who started a game" in text


def test_forecast_chapter_divides_seasons_and_scores_rival(get_page):
    text = get_page("forecast")
    periods = parse_table(text, "tbl-periods").set_index("Period")
    assert periods.index.tolist() == ["Tuning, 2015", "Seen once, 2016–2023", "Clean test, 2024–2025"]
    assert periods.Games.iloc[2] == str(len(an.load_games("2024-2025", stage="all")))
    rival_briers = parse_table(text, "tbl-rival-seasons").set_index("Season").Theirs
    assert rival_briers["2019"] == compute_brier(an.load_games(2019, stage="all"), RIVAL_PROBABILITY)


def test_history_chapter_counts_one_title_a_season(get_page):
    text = get_page("history")
    assert parse_table(text, "tbl-history-franchises").Titles.astype(int).sum() == 11
    sides = an.stack_sides(an.load_games("2015-2025"))
    margins = (sides.runs - sides.opponent_runs).groupby([sides.season, sides.team]).sum()
    leaders = [f"{year} {an.report.name(team, year)[4:]}" for year, team in margins.nlargest(3).index]
    assert re.search(r"The best season of 2015–2025 belongs to the (.*), who", text)[1] in leaders


def test_data_appendix_counts_games_and_runs(get_page):
    seasons, games = parse_table(get_page("data"), "tbl-seasons").set_index("Season"), an.load_games(2020)
    assert seasons.Games.to_dict() == {"2020": "300", "2025": "300"}
    assert seasons["All runs"]["2020"] == f"{(games.home_score + games.away_score).sum():,}"


def test_methods_appendix_shows_diagnostics_within_limits(get_page):
    diagnostics = parse_table(get_page("methods"), "tbl-diagnostics")
    assert len(diagnostics) == 5 and set(diagnostics.Divergences) == {"0"}
    assert diagnostics["R-hat"].astype(float).between(0.99, 1.01, inclusive="left").all()


def test_poisson_chapter_follows_season_and_cutoff(run_edited, get_page):
    text = run_edited("poisson", season=2023, cutoff=4, home_odds=1.5)
    assert "2025" not in text and "everyone with 4 starts or fewer" in text
    assert "in 2023, at a cut-off of 4" in text and "turns an even game into 60%" in text
    assert parse_table(text, "tbl-poisson-starters").Starts.astype(int).min() == 5
    assert "The ten best pitchers of 2016" in text
    assert parse_table(text, "tbl-article-teams").equals(parse_table(get_page("poisson"), "tbl-article-teams"))


@pytest.mark.slow
@pytest.mark.parametrize(("season", "is_identified"), [(2004, True), (2020, False)])
def test_poisson_chapter_controls_for_parks_where_they_are_identified(run_edited, real, season, is_identified):
    # The only games of March 2004 were the only ones in Tokyo. The regions of 2020 never met.
    text = run_edited("poisson", season=season)
    assert f"the best offence of {season}" in text
    assert (f"What each term does to a side's runs in {season}" in text) == is_identified


@pytest.mark.slow
def test_postseason_choices_reach_front_page_but_not_article_table(run_edited, get_page):
    text = run_edited("postseason", "_postseason-test.qmd", test_seasons=[2018, 2019], home_odds=1.5)
    assert "the 22 postseason games of 2018–2019, with home odds of 1.5" in text
    assert parse_table(text, "tbl-article-test").equals(parse_table(get_page("postseason"), "tbl-article-test"))

    front_page = run_edited("index")
    assert "beats it on 22 postseason games" in front_page
    expected = parse_table(text, "tbl-postseason").Brier[0]
    assert parse_table(front_page, "tbl-findings").Theirs[0] == expected


@pytest.mark.slow
def test_repair_chapter_follows_seasons(run_edited):
    run_edited("postseason", "_postseason-test.qmd", test_seasons=[2018, 2019])
    text = run_edited("repair", season=2022, example_season=2021)
    assert "on the 120 late-season and 22 postseason games of 2018–2019" in text
    assert "Runs in 2021" in text and "The starters of 2022" in text and "The 2016 Rockies" in text
    assert "2025" not in text


@pytest.mark.slow
def test_rankings_chapter_follows_priors(run_edited):
    priors = {"ability_sd": 0.05, "home_sd": 0.5}
    text = run_edited("rankings", season=2023, seasons=[2023], priors=priors, learn_spread=False)
    assert "Those differ from Roberts's choices" in text and "0.05 for abilities and 0.5 for the home edge" in text
    assert "with a fixed spread" in text and parse_table(text, "tbl-priors").iloc[0, 0] == "Normal(0, 0.05)"
    assert "{#fig-ranks-2023}" in text and "{#fig-roberts-2023}" in text
    leader = an.fit_paired(an.load_games(2023), "margin", **priors).ranks.iloc[0]
    assert f"{an.report.name(leader.team)} have a {say.chance(leader.best)} chance of being the best" in text
    # So narrow a prior leaves every game nearly even.
    assert int(re.search(r"the most one-sided game is (\d+)%", text)[1]) <= 52


@pytest.mark.slow
def test_players_chapter_follows_model_and_intervals(run_edited):
    text = run_edited("players", test_seasons=[2018, 2019], model="home", drift_days=7, refit_days=10)
    # Each season has 10 days of 15 games after the first fit, and 11 postseason games.
    assert "The 322 games of 2018–2019" in text and "we refit every 10 days" in text
    assert "on the home model" in text and "a random step every 7 days" in text and "winners of 2019" in text


@pytest.mark.slow
@pytest.mark.parametrize("name", ["index", "forecast"])
def test_clean_test_follows_last_season(run_edited, name):
    assert re.search(r"test is 2024\.|leaves 2024 as the", run_edited(name, "_forecast-test.qmd", last_season=2024))
    text = run_edited(name, "_forecast-test.qmd", last_season=2019)
    assert "Clean test" not in text and "cleanest test" not in text and "2016–2019" in text


@pytest.mark.slow
def test_history_chapter_follows_seasons(run_edited):
    text = run_edited("history", first_season=2010, last_season=2018)
    assert "The best season of 2010–2018" in text and "2020" not in text
    assert parse_table(text, "tbl-history-franchises").Titles.astype(int).sum() == 9


@pytest.mark.slow
def test_history_chapter_does_not_rank_disconnected_season(run_edited, real):
    text = run_edited("history", first_season=2019, last_season=2021)
    assert "In 2020 the clubs played in groups that never met" in text
    for label in ["tbl-history-best", "tbl-history-worst", "tbl-history-feared"]:
        assert set(parse_table(text, label).Team.str[:4]) == {"2019", "2021"}


def test_published_settings_match_package_constants():
    published = load_published()
    assert range(published["first_test_season"], published["season"] + 1) == ARTICLE_TEST_SEASONS
    assert (published["cutoff"], published["home_odds"]) == (ARTICLE_CUTOFF, ARTICLE_HOME_ODDS)
    assert tuple(published["roberts"]["margin_bins"]) == tuple(ARTICLE_BINS)
    assert published["forecast"]["last_tuning_season"] == LAST_TUNING_SEASON


@pytest.mark.parametrize("name", STUDY_CHAPTERS)
def test_study_chapter_opens_with_visible_choices(name):
    source = re.sub(r"::: \{\.content-hidden\}.*?:::", "", read_source(name), count=1, flags=re.DOTALL)
    assert re.match(r"#\| label: (\w+-)?choices\n#\| code-fold: false\n", source.split("```{python}\n")[1])


@pytest.mark.parametrize("path", [ROOT / "index.qmd", *sorted(ROOT.glob("chapters/*.qmd"))], ids=lambda path: path.stem)
def test_chapter_types_no_year(path):
    assert re.findall(r"\b(?:19|20)\d\d\b", path.read_text()) == []


@pytest.mark.parametrize("name", PRINTED_CHAPTERS)
def test_printed_chapter_cites_own_floats_and_only_printed_targets(name):
    source = read_source(name)
    references = set(re.findall(r"@((?:sec|fig|tbl)-[\w-]*\w)", source))
    assert set(re.findall(r"\{#((?:fig|tbl)-[\w-]+)\}", source)) <= references
    assert references <= set(re.findall(r"\{#([\w-]+)", "".join(map(read_source, PRINTED_CHAPTERS))))


@pytest.mark.parametrize("name", CHAPTERS)
def test_verdicts_quote_their_chapter(name):
    source = read_source(name)
    prose = " ".join(re.sub(r"^```.*?^```", "", source, flags=re.DOTALL | re.MULTILINE).split())
    assert [words for words in re.findall(r'an\.verdict\(\s*"(.*?)",', source) if words not in prose] == []


@pytest.mark.parametrize("name", CHAPTERS)
def test_stored_verdicts_are_true(name):
    assert re.findall(r"\[([^[]*)\]\{\.verdict-words", read_stored_markdown(name)) == []


@pytest.mark.parametrize("name", CHAPTERS)
def test_inline_expressions_are_short_and_unconditional(name):
    expressions = re.findall(r"`\{python\} ([^`]+)`", read_source(name))
    assert [code for code in expressions if " if " in code or len(code) > 90] == []


def test_readme_figures_match_front_page():
    readme, page = (ROOT / "README.md").read_text(), read_stored_markdown("index")
    figures = re.findall(r"\b0\.\d{4}\b", readme)
    assert len(figures) > 4 and [figure for figure in figures if figure not in page] == []
    assert (ROOT / re.search(r'<img src="(.*?)"', readme)[1]).is_file()


@pytest.mark.site
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("featured: ", "featured: 2004", "on the games of 2004"),
        ("as_of: ", "as_of: 2025-07-10", f"through {say.day(pd.Timestamp('2025-07-09'))}"),
    ],
)
def test_article_renders_under_other_settings(real, tmp_path, monkeypatch, old, new, expected):
    # These outlast the other site tests, so they may use every core.
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT")
    # The cached fits of the report that has just been built are reused.
    monkeypatch.setenv("MATCHUPS_CACHE", str(create_cache_directory(tmp_path / "store")))
    (tmp_path / "store/.cache").symlink_to(RESULT_DIRECTORY.parent)
    (tmp_path / "store/downloads").symlink_to(ROOT / "data/downloads")
    scaffold.write_project(tmp_path / "book", {})
    replace_text(tmp_path / "book/_quarto.yml", old, new)
    process = run_quarto(tmp_path / "book", "--to", "html")
    assert process.returncode == 0, process.stderr[-3_000:]
    assert expected in " ".join((tmp_path / "book/_site/index.html").read_text().split())
