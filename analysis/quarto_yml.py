"""A project's configuration, as Quarto resolves it."""

import functools
import json
import os
import subprocess
from pathlib import Path
from typing import Any

import yaml

from analysis.errors import InputError


@functools.lru_cache(maxsize=4)
def _parse_yaml(content: bytes) -> dict[str, Any]:
    try:
        config = yaml.safe_load(content.decode("utf-8-sig")) or {}
    except UnicodeError as error:
        raise InputError("_quarto.yml cannot be read. Save it as UTF-8.") from error
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"_quarto.yml cannot be read: {error}") from error
    if not isinstance(config, dict):
        raise InputError(f"_quarto.yml must be a mapping of keys to values, got {config!r}.")
    return config


@functools.lru_cache(maxsize=4)
def _inspect_project(root: Path, cache_key: tuple) -> dict[str, Any]:
    """Return the configuration that `quarto inspect` resolves. `cache_key` holds the files that it merges."""
    try:
        process = subprocess.run(["quarto", "inspect"], cwd=root, capture_output=True, encoding="utf-8")
    except FileNotFoundError as error:
        raise InputError("Quarto is needed to merge this project's profiles, and was not found.") from error
    if process.returncode:
        raise InputError(f"Quarto cannot read the project's configuration:\n{process.stderr.strip()}")
    return json.loads(process.stdout)["config"]


def load_config(root: Path) -> dict[str, Any]:
    """Return the configuration of the project at `root`, with any profile and metadata files merged by Quarto.

    In a chapter's kernel it has only `analysis`, as Quarto resolved that for the chapter.
    """
    if execute_info := os.environ.get("QUARTO_EXECUTE_INFO"):
        metadata = json.loads(Path(execute_info).read_bytes())["format"]["metadata"]
        return {"analysis": metadata.get("analysis")}
    config = _parse_yaml((root / "_quarto.yml").read_bytes())
    profile = os.environ.get("QUARTO_PROFILE")
    if not (profile or config.keys() & {"profile", "metadata-files"} or (root / "_quarto.yml.local").is_file()):
        return config
    files = [*sorted(root.glob("_quarto*")), *(root / name for name in config.get("metadata-files", []))]
    return _inspect_project(root, (profile, *(file.read_bytes() for file in files if file.is_file())))
