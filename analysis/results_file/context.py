"""The state of one parse: its options, and the notes and changes recorded so far."""

from dataclasses import dataclass, field

import pandas as pd

from analysis.errors import InputError
from analysis.results_file.options import ReadOptions

# A row's index label is sheet_index * SHEET_STRIDE + its row number as a spreadsheet shows it.
SHEET_STRIDE = 10_000_000
CHANGE_COLUMNS = ["sheet", "row", "date", "home", "away", "change", "reason", "text"]
LEFT_OUT = "left out"


class NoGameTableError(InputError):
    """A sheet that holds no table of games, which is an error only if no other sheet does."""


@dataclass
class ParseContext:
    """Every `mask` is a boolean Series indexed by row label. `headers` is keyed by (sheet_index, field)."""

    options: ReadOptions
    today: pd.Timestamp
    sheet_names: list[str] = field(default_factory=list)
    headers: dict[tuple[int, str], str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    changes: list[pd.DataFrame] = field(default_factory=list)
    used_aliases: set[str] = field(default_factory=set)

    def locate_row(self, label: int) -> str:
        sheet_index, row_number = divmod(label, SHEET_STRIDE)
        return f"{self.sheet_names[sheet_index]}, row {row_number}"

    def get_header(self, label: int, field_name: str) -> str:
        return self.headers.get((label // SHEET_STRIDE, field_name), field_name)

    def add_note(self, mask: pd.Series, subject: str, hint: str = "") -> None:
        if mask.any():
            location = self.locate_row(mask.idxmax())
            self.notes.append(f"{subject}: {mask.sum():,}, the first at {location}. {hint}".strip())

    def reject_cells(self, mask: pd.Series, column: pd.Series, problem: str) -> None:
        """Raise InputError at the first row of `mask`, with the header and the value of `column`.

        `column.name` is its field. `problem` continues the sentence, and may use {value} and {header}.
        """
        if mask.any():
            label = mask.idxmax()
            value, header = column[label], self.get_header(label, str(column.name))
            subject = f"'{value}'" if value else "the empty cell"
            predicate = problem.format(value=value, header=header)
            raise InputError(f"{self.locate_row(label)}: {subject} in column '{header}' {predicate}")

    def reject_rows(self, mask: pd.Series, problem: str) -> None:
        """Raise InputError at the first row of `mask`, for a `problem` that lies in no one cell."""
        if mask.any():
            raise InputError(f"{self.locate_row(mask.idxmax())}: {problem}")

    def record_changes(
        self, rows: pd.DataFrame, mask: pd.Series, reason: str, text: pd.Series | None = None, change: str = LEFT_OUT
    ) -> None:
        """Record `change` for `rows[mask]`. `text` has the words in each row that caused it."""
        if not mask.any():
            return
        changed = rows[mask].reindex(columns=["date", "home", "away"]).astype("str").fillna("")
        self.changes.append(
            changed.assign(
                sheet=[self.sheet_names[label // SHEET_STRIDE] for label in changed.index],
                row=changed.index % SHEET_STRIDE,
                change=change,
                reason=reason,
                text="" if text is None else text[mask].fillna(""),
            )
        )

    def get_changes(self) -> pd.DataFrame:
        """Return the recorded changes in the order of the file."""
        if not self.changes:
            return pd.DataFrame(columns=CHANGE_COLUMNS)
        return pd.concat(self.changes).sort_index(kind="stable")[CHANGE_COLUMNS].reset_index(drop=True)
