"""The age and completeness of a season's data."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class DataStatus:
    """The state of one season's data.

    Attributes:
        season: The year.
        source: "retrosheet" or "statsapi".
        is_live: Whether the season can still change.
        as_of_date: The date as of which the Stats API's schedule holds. None for Retrosheet.
        is_stale: Whether the season is live and `as_of_date` is before today.
        missing_box_score_count: The number of played Stats API games without complete player lines.
    """

    season: int
    source: str
    is_live: bool = False
    as_of_date: date | None = None
    is_stale: bool = False
    missing_box_score_count: int = 0

    @property
    def messages(self) -> list[str]:
        """A sentence for readers about each problem. It is empty if the data is current and complete."""
        messages = []
        if self.is_stale and self.as_of_date:
            day = f"{self.as_of_date:%B} {self.as_of_date.day}, {self.as_of_date.year}"
            messages.append(f"The {self.season} data is out of date: it shows what was known on {day}.")
        if count := self.missing_box_score_count:
            games = "game" if count == 1 else "games"
            messages.append(
                f"Box scores are missing or incomplete for {count:,} {games} of {self.season}, "
                "so players are rated without them."
            )
        return messages
