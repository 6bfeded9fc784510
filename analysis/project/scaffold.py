"""`matchups init`: a copy of the article, or of the league book, for a user to render and edit."""

import re
from pathlib import Path
from typing import Any

import yaml

from analysis import paths
from analysis.display.markup import escape
from analysis.errors import InputError
from analysis.settings import Settings

_TEMPLATE_DIRECTORY = Path(__file__).parent / "templates"
_LEAGUE_BOOK_DIRECTORY = Path(__file__).parent / "league"
# What follows this line of environment.yml is for the repository alone.
_DEVELOPMENT_MARKER = b"      # For work on the package"
_LAST_SEASON_SETTING = re.compile(rb"^( +(?:test_)?seasons: \d+-)\d+", re.MULTILINE)


def _read_files(root: Path, *patterns: str) -> dict[str, bytes]:
    files = (file for pattern in patterns for file in root.glob(pattern) if file.is_file())
    return {file.relative_to(root).as_posix(): file.read_bytes() for file in files}


def _format_yaml(content: dict[str, Any]) -> str:
    return yaml.safe_dump(content, allow_unicode=True, sort_keys=False, width=999)


def _escape_title(title: str) -> str:
    # Quarto parses a title again after removing the backslashes, so word joiners break up a shortcode's delimiters.
    return escape(re.sub(r"(?<=[{>}])(?=[{<}])", "\N{WORD JOINER}", title))


def _build_league_config(settings: Settings, title: str) -> bytes:
    """Return the league book's `_quarto.yml`: the user's settings, the template, and the title under its `book` key."""
    values = settings.model_dump(mode="json", exclude_defaults=True) | {"top": settings.top}
    if settings.games:
        values["games"] = f"data/{settings.games.name}"
    template = (_LEAGUE_BOOK_DIRECTORY / "_quarto.yml").read_text(encoding="utf-8")
    return f"{_format_yaml({'analysis': values})}\n{template}  {_format_yaml({'title': _escape_title(title)})}".encode()


def _build_files(settings: Settings, title: str | None) -> dict[str, bytes]:
    files = _read_files(
        paths.BOOK_DIRECTORY, "assets/**/*", "chapters/_setup.qmd", "requirements.txt", ".python-version"
    )
    if settings.major_league:
        files |= _read_files(paths.BOOK_DIRECTORY, "_quarto.yml", "index.qmd", "chapters/*.qmd")
        # A user's project follows the calendar, and the repository's stored report does not.
        files["_quarto.yml"] = _LAST_SEASON_SETTING.sub(rb"\1current", files["_quarto.yml"])
    else:
        default_title = settings.games.stem.replace("_", " ") if settings.games else "A simulated league"
        files |= _read_files(_LEAGUE_BOOK_DIRECTORY, "**/*.qmd")
        files["_quarto.yml"] = _build_league_config(settings, title or default_title)
    if settings.games:
        files[f"data/{settings.games.name}"] = settings.games.read_bytes()
    # Copies to edit, and to pass to a fit as its `program`.
    files |= _read_files(paths.PACKAGE_DIRECTORY / "models", "stan/*.stan")
    environment = (paths.BOOK_DIRECTORY / "environment.yml").read_bytes()
    files["environment.yml"] = environment.partition(_DEVELOPMENT_MARKER)[0]
    files[".github/workflows/publish.yml"] = (_TEMPLATE_DIRECTORY / "publish.yml").read_bytes()
    files[".gitignore"] = (_TEMPLATE_DIRECTORY / "gitignore").read_bytes()
    return files


def write_project(directory: Path, options: dict[str, Any], title: str | None = None) -> None:
    """Write the project to `directory`, or nothing at all if that would replace a file with other content."""
    files = {directory / name: content for name, content in _build_files(Settings(**options), title).items()}
    for file, content in files.items():
        if file.exists(follow_symlinks=False) and not (file.is_file() and file.read_bytes() == content):
            raise InputError(f"{file} already exists, and init overwrites nothing. Choose another directory.")
    try:
        for file, content in files.items():
            if not file.exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from error
