"""A patsy formula as a design matrix of differences: the home side's values less the away side's."""

import ast
import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
lazy import patsy

from analysis.errors import InputError
from analysis.games.names import format_suggestion
from analysis.games.side_table import build_side_table

# Columns of the side table that record the outcome being modelled.
RESULT_COLUMNS = ("runs", "opponent_runs", "winner")


@dataclass(frozen=True, eq=False, repr=False)
class DifferenceDesign:
    """A formula evaluated on training games. It can be pickled if its `variables` can.

    Attributes:
        formula: The right-hand side of a patsy formula.
        matrix: A row per training game, with the index of the games, and a column per coefficient.
        sides: The columns of the training games' side table that `formula` names.
        variables: The caller's variables that `formula` names, as they were when it was first evaluated.
        design_info: patsy's record of categorical levels and stateful transforms.
    """

    formula: str
    matrix: pd.DataFrame
    sides: pd.DataFrame
    variables: dict[str, Any]
    design_info: patsy.DesignInfo

    def transform(self, games: pd.DataFrame) -> pd.DataFrame:
        """Return the columns of `matrix` for the validated `games`."""
        sides = _select_columns(build_side_table(games), list(self.sides), self.formula)
        with translate_errors("covariates", self.formula):
            (stacked,) = patsy.build_design_matrices([self.design_info], sides, NA_action="raise")
        return _subtract_sides(stacked, games.index, self.formula)[self.matrix.columns]

    def __reduce__(self) -> tuple[Any, ...]:
        """Evaluate the formula again on unpickling, since neither a DesignInfo nor a module can be pickled."""
        modules = {name: value.__name__ for name, value in self.variables.items() if isinstance(value, ModuleType)}
        values = {name: value for name, value in self.variables.items() if name not in modules}
        return _restore_design, (self.formula, self.matrix, self.sides, values, modules)


def capture_environment() -> patsy.EvalEnvironment:
    """Return the variables of the code that called the function that calls this one."""
    return patsy.EvalEnvironment.capture(2)


def build_difference_design(
    formula: str, games: pd.DataFrame, environment: patsy.EvalEnvironment | None = None
) -> DifferenceDesign:
    """Return `formula` evaluated on the side table of the validated `games`, as home less away values.

    A name that is not a column is looked up in `environment`, from `capture_environment`. `np` is always defined.
    There is no intercept, which would cancel, and no column that is zero in every game.
    """
    if not isinstance(formula, str) or not formula.strip() or "~" in formula.partition("(")[0]:
        raise InputError(f"covariates must be terms of a formula, such as 'rest_days', got {formula!r}.")
    sides = build_side_table(games)
    names = list_formula_names(formula)
    namespace = (environment or patsy.EvalEnvironment([])).with_outer_namespace({"np": np}).namespace
    variables = {name: namespace[name] for name in names if name not in sides and name in namespace}
    columns = [name for name in names if name in sides]
    if leaked := [name for name in columns if name in RESULT_COLUMNS]:
        raise InputError(f"covariates {formula!r} uses {leaked[0]!r}, which is the result that the model predicts.")

    used_sides = _select_columns(sides, columns, formula)
    stacked = _evaluate_formula(formula, used_sides, variables, suggestions=list(map(str, sides)))
    matrix = _subtract_sides(stacked, games.index, formula)
    is_informative = ~np.isclose(matrix, 0, rtol=0, atol=1e-12).all(axis=0)
    for term, term_columns in stacked.design_info.term_name_slices.items():
        if term != "Intercept" and not is_informative[term_columns].any():
            raise InputError(
                f"The covariate {term!r} is equal for both sides of every game, so it cancels from the difference "
                f"between them. To let it change the home advantage, use 'at_home:{term}'."
            )
    if not is_informative.any():
        raise InputError(f"covariates must have at least one term, got {formula!r}.")
    return DifferenceDesign(formula, matrix.loc[:, is_informative], used_sides, variables, stacked.design_info)


def _restore_design(
    formula: str, matrix: pd.DataFrame, sides: pd.DataFrame, values: dict[str, Any], modules: dict[str, str]
) -> DifferenceDesign:
    variables = values | {name: importlib.import_module(module) for name, module in modules.items()}
    design_info = _evaluate_formula(formula, sides, variables, suggestions=[]).design_info
    return DifferenceDesign(formula, matrix, sides, variables, design_info)


@contextmanager
def translate_errors(name: str, expression: str) -> Iterator[None]:
    """Raise an error in the user's `expression` as an InputError about the argument `name`."""
    try:
        yield
    except (patsy.PatsyError, SyntaxError, NameError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{name} {expression!r} cannot be evaluated: {str(error).splitlines()[0]}") from error


def list_formula_names(formula: str) -> list[str]:
    """Return the identifiers in `formula`, and the column names that it quotes with `Q`."""
    names = []
    with translate_errors("covariates", formula):
        for term in patsy.ModelDesc.from_formula(formula).rhs_termlist:
            for factor in term.factors:
                for node in ast.walk(ast.parse(factor.code)):
                    match node:
                        case ast.Name(id=name) | ast.Call(func=ast.Name(id="Q"), args=[ast.Constant(str(name))]):
                            names.append(name)
    return list(dict.fromkeys(names))


def _select_columns(sides: pd.DataFrame, columns: list[str], formula: str) -> pd.DataFrame:
    """Return `columns` of `sides` in dtypes that patsy supports, or raise InputError for a missing value."""
    selected = {}
    for name in columns:
        if name not in sides:
            raise InputError(
                f"covariates {formula!r} needs {name!r}: give games that column, or 'home_{name}' and 'away_{name}'."
            )
        column = sides[name]
        is_missing = column.isna().to_numpy().reshape(2, -1).any(axis=0)
        if is_missing.any():
            raise InputError(
                f"covariates {formula!r} needs {name!r}, which is missing in {is_missing.sum():,} of "
                f"{len(is_missing):,} games, the first of them {sides.opponent[is_missing.argmax()]} at "
                f"{sides.team[is_missing.argmax()]}. Fill in the values, or drop those games."
            )
        selected[name] = column if isinstance(column.dtype, pd.CategoricalDtype) else column.to_numpy()
    return pd.DataFrame(selected, index=sides.index)


def _evaluate_formula(
    formula: str, sides: pd.DataFrame, variables: dict[str, Any], suggestions: list[str]
) -> patsy.DesignMatrix:
    with translate_errors("covariates", formula):
        try:
            return patsy.dmatrix(formula, sides, eval_env=patsy.EvalEnvironment([variables]), NA_action="raise")
        except patsy.PatsyError as error:
            if not isinstance(error.__cause__, NameError):
                raise
            name = str(error.__cause__.name)
            raise InputError(
                f"covariates {formula!r} names {name!r}, which is neither a column of stack_sides(games) nor a "
                f"variable.{format_suggestion(name, suggestions)}"
            ) from error


def _subtract_sides(stacked: patsy.DesignMatrix, index: pd.Index, formula: str) -> pd.DataFrame:
    if len(stacked) != 2 * len(index) or not np.isfinite(stacked).all():
        raise InputError(f"covariates {formula!r} must have a finite value for each side of every game.")
    home, away = np.split(np.asarray(stacked), 2)
    return pd.DataFrame(home - away, index=index, columns=stacked.design_info.column_names)
