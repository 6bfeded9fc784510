"""Prints docs/reference.md from the docstrings of the public calls. `make reference` writes the file."""

import re
from collections.abc import Iterator

import griffe

from analysis import paths

HEADER = """# Reference

Generated from the docstrings by `make reference`. The examples import `analysis as an`, `arviz as az`, `numpy as np` \
and `pandas as pd`. [Using the package](python.md) has the conventions and the game table, and \
[Commands](commands.md) has the command line.
"""
# The heading for the calls of each layer or module.
SECTIONS = {
    "mlb": "Major-league data",
    "results_file": "Results files",
    "games": "Game tables",
    "models": "Models",
    "evaluation": "Scores and backtests",
    "forecast": "Forecasts",
    "odds": "Odds",
    "display": "Figures, tables and words",
    "report": "Calls that follow the settings",
    "chapter_cache": "Caching",
    "progress": "Parallel loops",
    "errors": "Errors",
}


def format_section(section: griffe.DocstringSection) -> str:
    match section:
        case griffe.DocstringSectionText():
            return section.value
        case griffe.DocstringSectionParameters() | griffe.DocstringSectionAttributes():
            return "\n".join(f"- `{item.name}`: {' '.join(item.description.split())}" for item in section.value)
        case griffe.DocstringSectionReturns() | griffe.DocstringSectionRaises():
            text = " ".join(" ".join(item.description.split()) for item in section.value)
            return f"**{section.kind.value.capitalize()}:** {text}"
        case griffe.DocstringSectionAdmonition():
            return f"```pycon\n{section.value.description}\n```"
    raise ValueError(f"Docstring sections of kind {section.kind.value!r} are not supported.")


def format_signature(function: griffe.Function) -> str:
    prefixes = {griffe.ParameterKind.var_positional: "*", griffe.ParameterKind.var_keyword: "**"}
    parameters = []
    for parameter in function.parameters:
        if parameter.kind in prefixes:
            parameters.append(prefixes[parameter.kind] + parameter.name)
        elif parameter.name != "self":
            parameters.append(parameter.name if parameter.default is None else f"{parameter.name}={parameter.default}")
    return ", ".join(parameters)


def format_object(name: str, target: griffe.Object, heading_level: int) -> Iterator[str]:
    yield f"{'#' * heading_level} `{name}`"
    if isinstance(target, griffe.Function):
        yield f"`{name}({format_signature(target)})`"
    if target.docstring:
        options = {"warnings": False, "returns_named_value": False, "returns_multiple_items": False}
        yield from map(format_section, target.docstring.parse("google", **options))
    elif isinstance(target, griffe.Attribute):
        yield f"`{target.value}`"
    if isinstance(target, griffe.Class):
        for member in target.members.values():
            if isinstance(member, griffe.Function | griffe.Attribute) and member.docstring and member.is_public:
                yield from format_object(f"{name}.{member.name}", member, heading_level + 1)


def list_public_objects(package: griffe.Module) -> Iterator[tuple[str, griffe.Object]]:
    """Yield each exported name and its object. For an exported module, yield its own exports or functions."""
    for name in sorted(map(str, package.exports or [])):
        member = package[name]
        target = member.final_target if member.is_alias else member
        if not target.is_module:
            yield name, target
            continue
        for item in target.members.values():
            is_public = (
                item.is_exported if target.exports else not item.is_alias and item.is_function and item.is_public
            )
            if is_public and item.name not in package.members.keys() & set(target.exports or []):
                yield f"{name}.{item.name}", item.final_target if item.is_alias else item


def list_returned_classes(package: griffe.Module, target: griffe.Object) -> Iterator[griffe.Object]:
    if isinstance(target, griffe.Function) and isinstance(target.returns, griffe.Expr):
        for part in [target.returns, *target.returns.iterate()]:
            path = getattr(part, "canonical_path", "")
            if re.fullmatch(r"analysis\.[\w.]+", path):
                member = package[path.removeprefix("analysis.")]
                if member.is_class:
                    yield member.final_target if member.is_alias else member


def format_reference() -> str:
    package = griffe.load("analysis", search_paths=[paths.PACKAGE_DIRECTORY.parent], resolve_aliases=True)
    assert isinstance(package, griffe.Module)
    objects = dict(list_public_objects(package))
    for target in list(objects.values()):
        objects.update({returned.name: returned for returned in list_returned_classes(package, target)})
    paragraphs: dict[str, list[str]] = {layer: [] for layer in SECTIONS}
    for name, target in objects.items():
        paragraphs[target.path.split(".")[1]] += format_object(name, target, heading_level=3)
    sections = ["\n\n".join([f"## {heading}", *paragraphs[layer]]) for layer, heading in SECTIONS.items()]
    return "\n\n".join([HEADER.strip(), *sections])


if __name__ == "__main__":
    print(format_reference())
