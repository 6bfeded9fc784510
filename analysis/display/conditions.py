"""Conditions in a chapter: passages that apply only sometimes, and sentences that are checked."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from IPython import get_ipython
from IPython.display import display

from analysis.display.markup import Markup, escape, format_div
from analysis.errors import InputError

_flags: dict[str, bool] = {}


def _skip_guarded_cell(lines: list[str]) -> list[str]:
    guard = re.match(r"\s*# (when|unless): (\w+)\s*\n", "".join(lines))
    if not guard:
        return lines
    keyword, flag = guard.groups()
    if flag not in _flags:
        raise InputError(f"No earlier cell has called an.show_if({flag}=...).")
    return lines if _flags[flag] == (keyword == "when") else []


def _defer_inline_error(result: dict[str, Any]) -> dict[str, Any]:
    """Replace an inline expression's error with a span, on which assets/when.lua fails unless its block is dropped."""
    if result["status"] == "ok":
        return result
    span = f"[{escape(result['ename'] + ': ' + result['evalue'])}]{{.inline-error}}"
    return {"status": "ok", "data": {"text/markdown": span}, "metadata": {}}


def _convert_flag(name: str, value: object) -> bool:
    if isinstance(value, np.ndarray | pd.Series | pd.DataFrame | pd.Index):
        raise InputError(f"{name} must be one value, got a {type(value).__name__}. Use .any() or .all().")
    return not (pd.api.types.is_scalar(value) and pd.isna(value)) and bool(value)


def show_if(**flags: object) -> None:
    """Keep or drop later blocks `::: {.when flag="has_ties"}` and `::: {.unless flag="has_ties"}`.

    The calling cell must not have `include: false`. A cell whose first line is `# when: has_ties` or
    `# unless: has_ties` is skipped with its block.

    Args:
        **flags: Each flag's truth value. A missing value is false.

    Example:
        >>> an.show_if(has_ties=3 > 0)
        Markup(...has_ties="True"...)
    """
    _flags.update({name: _convert_flag(name, value) for name, value in flags.items()})
    shell = get_ipython()
    if shell and _skip_guarded_cell not in shell.input_transformers_post:
        shell.input_transformers_post.append(_skip_guarded_cell)
        evaluate = shell.user_expressions
        shell.user_expressions = lambda expressions: {
            key: _defer_inline_error(result) for key, result in evaluate(expressions).items()
        }
    attributes = " ".join(f'{name}="{_flags[name]}"' for name in flags)
    display(Markup(f"\n\n::: {{.flags {attributes}}}\n:::\n\n"))


def _is_satisfied(condition: object) -> bool:
    """Return whether `condition` has at least one element, and all of them are present and true."""
    if isinstance(condition, Iterable) and not hasattr(condition, "shape") and not isinstance(condition, str | dict):
        condition = list(condition)
    values = np.asarray(condition, dtype=object).ravel()
    if any(isinstance(value, str | dict) or callable(value) for value in values):
        raise InputError(f"holds must be a boolean or an array of booleans, got {condition!r}.")
    return values.size > 0 and not pd.isna(values).any() and all(values)


def verdict(words: str, holds: object) -> None:
    """Check a sentence of the prose. If it is false, the render continues, reports it and marks it on the page.

    Args:
        words: The sentence, or its opening words, as the prose has them.
        holds: The condition that makes it true. None, NaN and NA are false. An array must be non-empty and true
            throughout, so pass it without `.all()`, which is true of an empty one. State the condition positively:
            `gap <= 0` fails when `gap` is NaN, but `not gap > 0` passes.

    Example:
        >>> an.verdict("Home teams win more", 0.53 > 0.5)
        >>> an.verdict("Home teams win more", np.nan)
        Markup(...Not true of these settings and games...)
    """
    if not isinstance(words, str) or not words.strip():
        raise InputError(f"words must be a non-empty string, got {words!r}.")
    if not _is_satisfied(holds):
        note = f"**Not true of these settings and games:** “[{escape(words)}]{{.verdict-words}}”"
        display(Markup(format_div(".verdict-failed", note)))
