"""The result of parsing a results file, and its description for the user."""

import itertools
from dataclasses import dataclass

import pandas as pd

from analysis.games.filters import select_played
from analysis.games.sides import list_teams
from analysis.results_file.context import LEFT_OUT

_CHANGE_SUBJECTS = {
    "forfeit": "Forfeits, which count in the standings but not in the fits",
    "postseason": "Games taken as postseason",
}


def _format_rows(row_numbers: pd.Series) -> str:
    """Return ascending `row_numbers` as "row 4" or "rows 4-6, 9"."""
    ranges = []
    for _, pairs in itertools.groupby(enumerate(row_numbers), key=lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in pairs)
        ranges.append(f"{first}-{rest[-1]}" if rest else str(first))
    return f"{'rows' if len(row_numbers) > 1 else 'row'} {', '.join(ranges)}"


def summarize_changes(changes: pd.DataFrame) -> list[str]:
    """Return a note for each reason in `changes`, which lists every row that the file's words changed."""
    notes = []
    for (change, reason), group in changes.groupby(["change", "reason"], sort=False):
        subject = _CHANGE_SUBJECTS.get(change, f"Rows left out for {reason}")
        listings = [
            f"{sheet}, {_format_rows(rows.row)}" + (f" ('{text}')" if text else "")
            for (sheet, text), rows in group.groupby(["sheet", "text"], sort=False)
        ]
        if (group.text == "").all() and len(group) > 10:
            first = group.iloc[0]
            notes.append(f"{subject}: {len(group):,}, the first at {first.sheet}, row {first.row}.")
        else:
            notes.append(f"{subject}: {len(group):,}, at {'; '.join(listings)}.")
    return notes


@dataclass(frozen=True, repr=False)
class ParseResult:
    """A results file as it was understood.

    Attributes:
        name: The file's name.
        schedule: The game table, with its fixtures.
        columns: Pairs of a field and the header of the column that holds it.
        unused: The headers of the other columns.
        notes: What was assumed, changed and left out, as sentences.
        changes: A row for each row of the file that was left out, forfeited or moved to the postseason: `sheet`,
            `row`, `date`, `home`, `away`, `change` ("left out", "forfeit" or "postseason"), `reason`, and `text`,
            the words in the file that caused it.
        left_out: The number of rows left out, by reason.
    """

    name: str
    schedule: pd.DataFrame
    columns: list[tuple[str, str]]
    unused: list[str]
    notes: list[str]
    changes: pd.DataFrame

    @property
    def left_out(self) -> dict[str, int]:
        return self.changes.reason[self.changes.change == LEFT_OUT].value_counts(sort=False).to_dict()

    def seasons(self) -> pd.DataFrame:
        """Return a row for each season, with its first and last dates and its counts of games, fixtures and teams."""
        rows = [
            {
                "season": season,
                "first": games.date.min(),
                "last": games.date.max(),
                "games": len(select_played(games)),
                "fixtures": len(games) - len(select_played(games)),
                "teams": len(list_teams(games)),
            }
            for season, games in self.schedule.groupby("season")
        ]
        return pd.DataFrame(rows)

    def describe(self) -> str:
        """Return the columns, seasons, counts, changes and notes as text."""
        seasons = self.seasons()
        columns = [*self.columns, ("not used", ", ".join(self.unused) or "(none)")]
        counts = {
            "games": seasons.games.sum(),
            "postseason games": (select_played(self.schedule).stage == "postseason").sum(),
            "teams": len(list_teams(self.schedule)),
            "fixtures": seasons.fixtures.sum(),
            "rows left out": sum(self.left_out.values()),
        }
        sections = {
            "Columns": [f"{field:<18} {header}" for field, header in columns],
            "Seasons": [
                f"{row.season}: "
                + ("no dates" if pd.isna(row.first) else f"{row.first:%Y-%m-%d} to {row.last:%Y-%m-%d}")
                + f"; games {row.games:,}, fixtures {row.fixtures:,}, teams {row.teams:,}"
                for row in seasons.itertuples()
            ],
            "Counts": [f"{subject:<18} {count:,}" for subject, count in counts.items()],
            "Changed by the file's words": [
                f"{row.sheet}, row {row.row}: {row.home} v {row.away}: {row.change} ('{row.text}')"
                for row in self.changes[self.changes.text != ""].itertuples()
            ],
            "Notes": self.notes,
        }
        blocks = ["\n  ".join([title, *lines]) for title, lines in sections.items() if lines]
        return "\n\n".join([self.name, *blocks])

    __repr__ = describe
