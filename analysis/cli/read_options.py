"""A command-line option for each field of `ReadOptions`."""

import functools
from pathlib import Path
from typing import Any

import click
lazy from pydantic import ValidationError

lazy from analysis.results_file.options import ReadOptions

# The flags that differ from the field's name.
_FLAGS = {
    "columns": "--column",
    "aliases": "--alias",
    "stages": "--stage",
    "day_first": "--day-first/--month-first",
    "keep_repeats": "--keep-repeats/--refuse-repeats",
}


def _parse_pairs(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str | None] | None:
    if malformed := [value for value in values if "=" not in value]:
        raise click.BadParameter(f"expected KEY=VALUE, got '{malformed[0]}'")
    return {key: value or None for key, _, value in (pair.partition("=") for pair in values)} or None


@functools.cache
def _build_options() -> list[click.Option]:
    options = []
    for name, field in ReadOptions.model_fields.items():
        flag = _FLAGS.get(name, "--" + name.replace("_", "-"))
        description = field.description or name
        attributes: dict[str, Any] = {"help": f"{description[0].upper()}{description[1:]}."}
        if isinstance(field.default, dict):
            attributes |= {"multiple": True, "callback": _parse_pairs, "metavar": "KEY=VALUE"}
        else:
            attributes |= {"default": None, "metavar": name.upper()}
        options.append(click.Option([flag, name], **attributes))
    return options


class ReaderCommand(click.Command):
    """A command that also takes each field of ReadOptions, as None if it is not passed.

    The options are built on demand, so that other commands do not import pydantic.
    """

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        *parameters, help_option = super().get_params(ctx)
        return [*parameters, *_build_options(), help_option]


def validate_read_options(options: dict[str, Any], file: Path | None) -> dict[str, Any]:
    """Return the `options` that were passed, converted to their fields' types, or raise a usage error."""
    passed = {name: value for name, value in options.items() if value is not None}
    if passed and file is None:
        raise click.UsageError(f"The option for {min(passed)} describes a results file, and none is given.")
    try:
        return ReadOptions.model_validate(passed).model_dump(exclude_unset=True)
    except ValidationError as error:
        detail = error.errors()[0]
        name = ".".join(map(str, detail["loc"]))
        raise click.UsageError(f"Invalid {name}: {detail['msg']}, got '{detail['input'] or ''}'.") from error
