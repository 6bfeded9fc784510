"""The formula of `fit_poisson`, with its offset and weights, evaluated on the side table."""

import copy
import importlib
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
lazy import patsy

from analysis.errors import InputError
from analysis.games.side_table import build_side_table
from analysis.models.formulas import list_formula_names, translate_errors

BASE_FORMULA = "runs ~ team + pitcher"
RATED_FACTORS = ("team", "pitcher")
# Names that a column of the game table cannot override.
RESERVED_COLUMNS = ("runs", "at_home", *RATED_FACTORS)


@dataclass(frozen=True)
class Formula:
    """The terms that are added to BASE_FORMULA, and the values of the names in them. It can be pickled.

    Attributes:
        covariates: Terms of a patsy formula, or "".
        offset: The offset's expression, or None if it was given as values or not at all.
        columns: The side table's columns that `covariates` names.
        offset_columns: The side table's columns that `offset` names.
        variables: Copies of the caller's variables that any expression names.
        modules: The import path of each module that any expression names.
    """

    covariates: str
    offset: str | None
    columns: list[str]
    offset_columns: list[str]
    variables: dict[str, Any]
    modules: dict[str, str]

    def __str__(self) -> str:
        return f"{BASE_FORMULA} + {self.covariates}" if self.covariates else BASE_FORMULA

    def build_namespace(self) -> dict[str, Any]:
        modules = {name: importlib.import_module(path) for name, path in self.modules.items()}
        return {"np": np, "pd": pd} | modules | self.variables

    def build_design_info(self, sides: pd.DataFrame) -> patsy.DesignInfo:
        """Return the formula's right-hand side, with its levels and stateful transforms learned from `sides`."""
        environment = patsy.EvalEnvironment([self.build_namespace()])
        with translate_errors("covariates", self.covariates):
            design_info = patsy.incr_dbuilder(str(self).partition("~")[2], lambda: [sides], environment)
        if not {"Intercept", *RATED_FACTORS} <= set(design_info.term_names):
            raise InputError(f"covariates may add terms but not remove them, got {self.covariates!r}.")
        return design_info

    def evaluate_covariates(self, design_info: patsy.DesignInfo, sides: pd.DataFrame) -> pd.DataFrame:
        """Return the covariates' columns of the design matrix for `sides`."""
        terms = [term for term in design_info.terms if term.name() not in ("Intercept", *RATED_FACTORS)]
        if not terms:
            return sides[[]]
        with translate_errors("covariates", self.covariates):
            matrix = patsy.dmatrix(design_info.subset(terms), sides, NA_action="raise", return_type="dataframe")
        if not np.isfinite(matrix).all(axis=None):
            raise InputError(f"covariates must be finite in every game, got {self.covariates!r}.")
        return matrix

    def evaluate_expression(self, name: str, expression: str, sides: pd.DataFrame) -> np.ndarray:
        """Return a number for each of `sides`, from the `expression` passed as the argument `name`."""
        with translate_errors(name, expression), np.errstate(all="ignore"):
            namespace = self.build_namespace() | {"Q": sides.__getitem__} | dict(sides.items())
            values = patsy.EvalEnvironment([namespace]).eval(expression)
            if np.ndim(values) and np.shape(values) != (len(sides),):
                raise ValueError(f"expected a value for each of {len(sides):,} sides, got the shape {np.shape(values)}")
            return np.full(len(sides), values, dtype=float)


def list_names(name: str, expression: str | None) -> list[str]:
    """Return the identifiers in `expression`, which was passed as the argument `name`."""
    if not expression:
        return []
    if name == "covariates":
        return list_formula_names(expression)
    with translate_errors(name, expression):
        compile(expression, name, "eval")
    return list_formula_names(f"I({expression})")


def build_formula(
    expressions: dict[str, str], sides: pd.DataFrame, environment: patsy.EvalEnvironment
) -> tuple[Formula, list[str]]:
    """Return the formula for `expressions`, keyed by argument name, and all the columns of `sides` that they name."""
    names = {argument: list_names(argument, expression) for argument, expression in expressions.items()}
    variables, modules = {}, {}
    for argument, identifiers in names.items():
        if "runs" in identifiers:
            raise InputError(f"{argument} cannot use 'runs', which is the response, got {expressions[argument]!r}.")
        for name in identifiers:
            if name in sides or name not in environment.namespace:
                continue
            value = environment.namespace[name]
            if isinstance(value, ModuleType):
                modules[name] = value.__name__
            # A variable such as `scale = 2` must not hide patsy's function in "scale(temperature)".
            elif callable(value) or f"{name}(" not in expressions[argument]:
                variables[name] = copy.deepcopy(value)

    columns = {argument: [name for name in identifiers if name in sides] for argument, identifiers in names.items()}
    formula = Formula(
        covariates=expressions.get("covariates", ""),
        offset=expressions.get("offset"),
        columns=columns.get("covariates", []),
        offset_columns=columns.get("offset", []),
        variables=variables,
        modules=modules,
    )
    return formula, list(dict.fromkeys(name for used in columns.values() for name in used))


def build_formula_table(games: pd.DataFrame) -> pd.DataFrame:
    """Return the side table with every column of `games`, such as `home`, repeated for both sides."""
    sides = build_side_table(games)
    repeated = pd.concat([games, games], ignore_index=True).drop(columns=list(RESERVED_COLUMNS), errors="ignore")
    return pd.concat([sides.drop(columns=sides.columns.intersection(repeated.columns)), repeated], axis=1)


def select_columns(sides: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Return `columns` of `sides` in dtypes that patsy supports: nullable numbers become floats."""
    for name in columns:
        if name not in sides:
            raise InputError(f"The fit uses {name!r}: give games that column, or 'home_{name}' and 'away_{name}'.")
    selected = sides[columns]
    selected = selected.astype(dict.fromkeys(selected.select_dtypes("number", exclude="timedelta"), float))
    for name in selected.select_dtypes("category"):
        selected[name] = selected[name].cat.remove_unused_categories()
    return selected


def align_values(name: str, values: ArrayLike, index: pd.Index) -> np.ndarray:
    """Return `values` as a number for each label of `index`: a Series by its index, anything else by position."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if isinstance(values, pd.Series) and not values.index.equals(index):
        if values.index.equals(pd.RangeIndex(2 * len(index))):
            raise InputError(
                f"{name} has {len(values):,} values for {len(index):,} games. For a value per side, name a column "
                f"of the side table. For a value per game, pass {name}.loc[games.index]."
            )
        if values.index.has_duplicates:
            raise InputError(f"{name} has duplicate labels and an index that differs from that of games.")
        values = values.reindex(index)
    with translate_errors(name, str(values)[:60]):
        numbers = np.asarray(values, dtype=float)
    if numbers.ndim and numbers.shape != (len(index),):
        raise InputError(f"{name} must have a value for each of {len(index):,} games, got the shape {numbers.shape}.")
    return np.full(len(index), numbers)


def validate_finite(name: str, values: np.ndarray, minimum: float = -np.inf) -> None:
    invalid = values[~np.isfinite(values) | (values < minimum)]
    if invalid.size:
        bound = f" and at least {minimum:g}" if minimum > -np.inf else ""
        raise InputError(f"{name} must be finite{bound} in every game, got {invalid[0]:g}.")
