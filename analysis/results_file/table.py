"""A sheet's header and body, with the fields assigned to its columns so far."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from analysis.errors import InputError
from analysis.results_file.header import Header, parse_header


def parse_headers(texts: list[str]) -> list[Header]:
    """Return the header of each of `texts`, ignoring the ".1" that pandas appends to a duplicate."""
    stems = [text.removesuffix(".1") for text in texts]
    return [
        replace(parse_header(stem if stem in texts else text), text=text)
        for stem, text in zip(stems, texts, strict=True)
    ]


@dataclass
class Table:
    """`body` has a column for each position, and one for any cell beyond the last header.

    `positions` maps each assigned field to its column. `configured` are the fields in the `columns` option.
    """

    sheet_name: str
    headers: list[Header]
    body: pd.DataFrame
    positions: dict[str, int]
    configured: set[str]

    def copy(self) -> Self:
        return replace(self, positions=dict(self.positions))

    def has_fields(self, *fields: str) -> bool:
        return all(field in self.positions for field in fields)

    def get_cells(self, field: str) -> pd.Series:
        return self.body[self.positions[field]]

    def get_header(self, field: str) -> Header:
        return self.headers[self.positions[field]]

    def list_unassigned(self) -> list[tuple[int, Header]]:
        assigned = set(self.positions.values())
        return [(position, header) for position, header in enumerate(self.headers) if position not in assigned]

    def stack_columns(self, positions: Iterable[int]) -> pd.Series:
        return pd.concat([self.body[position] for position in positions], ignore_index=True)

    def build_conflict_error(self, field: str, first: int, second: int) -> InputError:
        first_text, second_text = self.headers[first].text, self.headers[second].text
        return InputError(
            f"{self.sheet_name}: '{first_text}' and '{second_text}' could both be {field}, and they disagree. "
            f'Name the right one under columns in the settings (--column "{field}={first_text}" '
            f'or --column "{field}={second_text}").'
        )
