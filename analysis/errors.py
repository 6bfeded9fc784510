"""Errors that the command prints without a traceback, and the validation of scalar arguments."""

import math
from collections.abc import Collection
from numbers import Integral, Real

# Stan's limit, which every call that takes a seed shares.
MAX_SEED = 2**31 - 1


class MatchupsError(Exception):
    """An error that the user can correct. The message says how."""


class InputError(MatchupsError, ValueError):
    """An invalid file, setting or argument."""


class DataUnavailableError(MatchupsError):
    """Records that are not stored locally and cannot be downloaded."""


class SourceNotFoundError(DataUnavailableError):
    """The source responded that it has no such file."""


class FitError(MatchupsError):
    """A model that did not compile or did not converge."""


def validate_integer(name: str, value: object, minimum: int, maximum: float = math.inf) -> None:
    """Raise InputError unless `value` is an integer from `minimum` to `maximum`."""
    if not isinstance(value, Integral) or isinstance(value, bool) or not minimum <= int(value) <= maximum:
        bounds = f"of at least {minimum:,}" if maximum == math.inf else f"from {minimum:,} to {maximum:,}"
        raise InputError(f"{name} must be an integer {bounds}, got {value!r}.")


def validate_positive(name: str, value: object) -> None:
    """Raise InputError unless `value` is a finite number greater than 0."""
    if not isinstance(value, Real) or isinstance(value, bool) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be finite and greater than 0, got {value!r}.")


def validate_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Raise InputError unless `value` is one of `choices`."""
    if not isinstance(value, str | Real | None) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}.")


def validate_seed(seed: object) -> None:
    validate_integer("seed", seed, 0, MAX_SEED)
