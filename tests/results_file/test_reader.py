import zipfile

import pandas as pd
import pytest

import analysis as an
from analysis.games.filters import select_scored
from analysis.games.results import get_home_results
from analysis.games.sides import list_teams

HEADER = "date,home,away,home_score,away_score\n"
VALID_CSV = HEADER + "2024-04-02,Ajax,São Brás,5,3\n2024-04-13,São Brás,Cubs,0,2\n"
COMPARED_COLUMNS = ["season", "date", "home", "away", "home_score", "away_score", "neutral", "stage", "forfeit"]


@pytest.fixture
def read_text(tmp_path):
    def read_text(text, encoding="utf-8", **options):
        (tmp_path / "games.csv").write_bytes(text.encode(encoding))
        return an.read_games(tmp_path / "games.csv", **options)

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        VALID_CSV.replace(",", ";").replace(";5;", ";5,0;"),
        VALID_CSV.replace(",", "\t").replace("\n", "\r"),
        "\ufeffSpring league, 2024\n\n"
        + VALID_CSV.replace("\n2024-04-13", "\n,,,,\n" + HEADER + "2024-04-13")
        + "Total,,,5,5\n",
        VALID_CSV.replace(HEADER, "Game Date, Home Team ,VISITOR,Home Runs,Visitor Runs\n"),
        VALID_CSV.replace("2024-04-02", "02/04/2024").replace("2024-04-13", "13/04/2024"),
        VALID_CSV.replace("2024-04-02", "4/2/24 7:05 PM").replace("2024-04-13", "4/13/24"),
        VALID_CSV.replace("2024-04-02", '"Tue, April 2, 2024"').replace("2024-04-13", "2024年4月13日"),
        VALID_CSV.replace("2024-04-02", "45384").replace("2024-04-13", "20240413"),
        VALID_CSV.replace("Ajax,São", " Ajax\u00a0,Sa\u0303o") + "2024-04-20,Ajax,Cubs,PPD,\n",
        "year,month,day,home,away,home score,away score\n"
        "2024,04,2,Ajax,São Brás,5,3\n2024,April,13,São Brás,Cubs,0,2\n",
        "Date,Team,Opponent,R,RA\n2024-04-02,Ajax,vs. São Brás,5,3\n2024-04-13,Cubs,@ São Brás,2,0\n",
        "Date,Team,Opponent,Location,R,RA\n2024-04-02,Ajax,São Brás,Home,5,3\n2024-04-13,Cubs,São Brás,Away,2,0\n",
        VALID_CSV.replace("away_score", "away_score,status,type,inn").replace("5,3", "5,3,no forfeit,Non-playoff,F/7")
        + "2024-04-20,Ajax,Cubs,0,0,Postponed - rain\n2024-04-21,Ajax,Cubs,2,1,Live\n",
        "Date,Visitor,R,Home,R\n2024-04-02,São Brás,3,Ajax,5\n2024-04-13,Cubs,2,São Brás,0\n",
        "Date,Tm,,Opp,R,RA\n2024-04-02,Ajax,,São Brás,5,3\n"
        "2024-04-02,São Brás,@,Ajax,3,5\n2024-04-13,Cubs,@,São Brás,2,0\n",
    ],
)
def test_equivalent_formats_give_the_same_games(read_text, text):
    pd.testing.assert_frame_equal(read_text(text)[COMPARED_COLUMNS], read_text(VALID_CSV)[COMPARED_COLUMNS])


def test_encodings_workbooks_and_zip_archives_give_the_same_games(read_text, tmp_path):
    expected = read_text(VALID_CSV)[COMPARED_COLUMNS]
    for encoding in ("utf-16", "cp1252"):
        pd.testing.assert_frame_equal(read_text(VALID_CSV, encoding)[COMPARED_COLUMNS], expected)
    assert read_text(HEADER + "2024-04-02,+ Żółć 東京,B,1,0\n" * 1).home[0] == "+ Żółć 東京"
    with pytest.raises(an.MatchupsError, match="Save it as CSV UTF-8"):
        read_text(HEADER + "2024-04-02,두산,삼성,1,0\n", "cp949")
    with pd.ExcelWriter(tmp_path / "book.XLSX", engine="openpyxl") as workbook:
        pd.DataFrame({"About": ["Our league"]}).to_excel(workbook, sheet_name="Notes")
        expected[COMPARED_COLUMNS[1:6]].to_excel(workbook, sheet_name="Games", startrow=2, index=False)
    with zipfile.ZipFile(tmp_path / "games.zip", "w") as archive:
        archive.writestr("directory/games.csv", VALID_CSV)
    for name in ("book.XLSX", "games.zip"):
        pd.testing.assert_frame_equal(an.read_games(tmp_path / name)[COMPARED_COLUMNS], expected)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2024-04-20,A,B,-1,2", "negative"),
        ("2024-04-20,A,B,1.5,2", "not a whole number"),
        ("2024-04-20,A,B,five,2", "'five' in column 'home_score' is not a whole number"),
        ("2024-04-20,A,B,1,", "only one team has a score"),
        ("2024-04-20,A,B,1000,2", "above the limit"),
        ("2024-04-20,A,A,1,2", "A plays itself"),
        ("2024-04-20,A,,1,2", "a team is missing"),
        ("2024-04-02,Ajax,São Brás,5,3", "already entered at games.csv, row 2"),
        ("2024-04-31,A,B,1,2", "not a date"),
        ("April 2024,A,B,1,2", "not a date"),
        (",A,B,1,2", "date is missing"),
        ("03/04/2024,A,B,1,2", "'03/04/2024' in column 'date' could have the day or the month first"),
        ("Apr 20,A,B,1,2", "has no year"),
        ("24-05-01,A,B,1,2", "year could be first or last"),
        ("2999-05-01,A,B,1,2", "not a date"),
        ("5/21/69,A,B,1,2", "yet to come"),
        ("2024-04-20,A,B,1,0,2", "more cells than the header"),
        ('2024-04-20,"A,B,1,2\n2024-04-21,A,B,1,2', "unclosed quote"),
    ],
)
def test_error_names_file_row_and_cause(read_text, row, cause):
    with pytest.raises(an.MatchupsError, match=f"games.csv, row 4: .*{cause}"):
        read_text(VALID_CSV + row)


def test_options_resolve_ambiguous_input(read_text):
    assert read_text(HEADER + "03/04/2024,A,B,1,2", day_first=True).date[0] == pd.Timestamp("2024-04-03")
    assert read_text(HEADER + "Tuesday Apr 2,A,B,1,2", year=2024).date[0] == pd.Timestamp("2024-04-02")
    assert len(read_text(HEADER + "2024-04-02,A,B,1,2\n" * 2, keep_repeats=True)) == 2
    assert (
        read_text(
            "Us,Them,F,A\nX,Y,4,2", columns={"home": "us", "away": "Them", "home_score": "F", "away_score": "A"}
        ).home_score[0]
        == 4
    )
    with pytest.raises(an.MatchupsError, match="'Tuesday Apr 2' in column 'date' was not a date in 2023"):
        read_text(HEADER + "Tuesday Apr 2,A,B,1,2", year=2023)
    with pytest.raises(an.MatchupsError, match="no column 'Ballpark'"):
        read_text(VALID_CSV, columns={"park": "Ballpark"})


def test_conflicting_listings_are_rejected(read_text):
    with pytest.raises(an.MatchupsError, match="different scores"):
        read_text("Date,Team,Home_Away,Opp,R,RA\n2024-04-02,A,Home,B,5,3\n2024-04-02,B,@,A,4,5\n")


def test_seasons_follow_the_dates_across_new_year(read_text):
    days = ["2022-11-05", "2022-12-28", "2023-01-15", "2023-11-04", "2024-01-03"]
    assert read_text(HEADER + "".join(f"{day},A,B,1,2\n" for day in days)).season.tolist() == [
        2022,
        2022,
        2022,
        2023,
        2023,
    ]


def test_notes_are_logged(read_text, caplog):
    text = (
        "team1,team2,score1,score2,forfeit,round\nSt. Mary's,B,9,0,yes,\nSt Marys,B,1,2,,Final\nB,C,,,,\nB,C,3,1,no,\n"
    )
    games = read_text(text)
    assert (games.neutral.all(), games.stage.tolist()) == (True, ["regular", "postseason", "regular"])
    assert (an.standings(games).wins["St. Mary's"], len(select_scored(games))) == (1, 2)
    for note in ("having no score: 1", "nobody gets a home advantage", "St Marys / St. Mary's", "Forfeits"):
        assert note in caplog.text
    assert list(list_teams(read_text(text, aliases={"St Marys": "St. Mary's"}))) == ["B", "C", "St. Mary's"]


@pytest.mark.parametrize(
    ("spelling", "row_count", "is_noted"), [("Heron", 1, True), ("Hreons", 1, True), ("Herons B", 4, False)]
)
def test_rare_typo_in_short_name_is_noted(read_text, caplog, spelling, row_count, is_noted):
    read_text("home,away,home score,away score\n" + "Herons,Foxes,2,1\n" * 4 + f"{spelling},Foxes,2,1\n" * row_count)
    assert ("look alike" in caplog.text) == is_noted


def test_winner_first_order_does_not_leak_the_result(read_text):
    games = read_text("winner,loser,winner score,loser score\nA,B,3,1\nB,A,2,0\n")
    assert games[["home", "home_score", "away_score"]].values.tolist() == [["A", 3, 1], ["A", 0, 2]]


def test_size_limits_are_enforced(read_text):
    with pytest.raises(an.MatchupsError, match="1,002 teams; the limit is 1,000"):
        read_text("home,away,home score,away score\n" + "".join(f"A{n},B{n},1,0\n" for n in range(501)))
    with pytest.raises(an.MatchupsError, match="rows; the limit is"):
        read_text(HEADER + "x\n" * 2_100_000)


@pytest.mark.parametrize(
    ("file", "year", "game_count", "tie_count", "season_count"),
    [
        ("results/kbo_games.csv", None, 1_651, 32, 3),
        ("results/tokyo_big6_results_2000_2026.csv", None, 1_903, 97, 27),
        ("results/pybaseball_schedule_and_record_2021.csv", 2021, 2_075, 0, 1),
        ("results/bref_nym2022sched.csv", 2022, 162, 0, 1),
        ("gamelogs/gl1871.zip", None, 127, 2, 1),
        ("gamelogs/gl1914.zip", None, 1_880, 43, 1),
        ("gamelogs/gl1927.zip", None, 1_236, 8, 1),
        ("gamelogs/gl1981.zip", None, 1_394, 5, 1),
        ("gamelogs/gl2016.zip", None, 2_428, 1, 1),
        ("gamelogs/glws.zip", None, 695, 3, 119),
    ],
)
def test_public_samples_have_expected_counts(samples, file, year, game_count, tie_count, season_count):
    games = an.read_games(samples / file, year=year)
    assert (len(games), games.season.nunique()) == (game_count, season_count)
    assert (get_home_results(games) == 0).sum() == tie_count


def test_game_log_matches_the_retrosheet_bundle(real, samples):
    log, bundle = an.read_games(samples / "gamelogs/gl2016.zip"), an.load_games(2016)
    pd.testing.assert_frame_equal(an.fit_poisson(log).teams, an.fit_poisson(bundle).teams)
