"""The options that settle what a results file leaves open. `Settings` and the command line derive from them."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field


class ReadOptions(BaseModel):
    """How to read a results file.

    Attributes:
        columns: The header of the column that holds each field. None ignores a field.
        aliases: Replacements for the spellings of teams, starters, parks, divisions, statuses, venues and remarks.
        year: The year of dates that have none.
        day_first: Whether 03/04/2024 is the 3rd of April. None infers it where the dates allow only one order.
        keep_repeats: Whether identical rows are separate games.
        stages: The stage that each of the file's codes stands for: "regular", "postseason" or "exhibition".
    """

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    columns: dict[str, str | None] = Field({}, description="the column that holds a field, such as home=Hosts")
    aliases: dict[str, str] = Field({}, description="a spelling to replace, such as 'St Marys=St. Mary's'")
    year: Annotated[int, Field(ge=1, le=2200)] | None = Field(None, description="the year of dates that have none")
    day_first: bool | None = Field(None, description="whether 03/04/2024 is the 3rd of April")
    keep_repeats: bool = Field(False, description="count identical rows as separate games")
    stages: dict[str, str] = Field({}, description="what a stage code means, such as 4=exhibition")
