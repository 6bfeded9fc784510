"""Separation: directions in which a GLM's likelihood increases without limit, so that no MLE exists."""

import numpy as np
lazy from scipy import linalg, optimize, sparse

# The runs added to a level that has none: the Haldane-Anscombe correction.
PSEUDO_COUNT = 0.5


def find_separated_rows(design: np.ndarray | sparse.sparray) -> np.ndarray:
    """Return a mask of the rows that some `b` makes positive while `design @ b` has no negative element."""
    row_count, column_count = design.shape
    # Maximize sum(t) subject to 0 <= t <= 1 and t <= design @ b.
    solution = optimize.linprog(
        c=np.append(np.zeros(column_count), -np.ones(row_count)),
        A_ub=sparse.hstack([-sparse.csr_array(design), sparse.eye_array(row_count)]),
        b_ub=np.zeros(row_count),
        bounds=[(None, None)] * column_count + [(0, 1)] * row_count,
    )
    return solution.x[column_count:] > 0.5


def compute_pseudo_counts(design: np.ndarray, counts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the addition to each of `counts` that makes the MLE of a log-linear model finite.

    It is 0 everywhere if the MLE exists. Otherwise each set of rows whose fitted means would
    fall to 0 together, such as those of a level with no counts, shares PSEUDO_COUNT in
    proportion to `weights`.
    """
    pseudo_counts = np.zeros(len(counts))
    zero_rows = np.flatnonzero(counts == 0)
    if not len(zero_rows):
        return pseudo_counts

    # Only a direction that changes no row with a positive count can be unbounded.
    matrix = sparse.csr_array(design)
    norms = np.sqrt(matrix.power(2).sum(axis=0))
    matrix = matrix @ sparse.diags_array(1 / np.where(norms > 0, norms, 1))
    positive = matrix[counts > 0]
    _, null_space = linalg.eigh((positive.T @ positive).toarray(), subset_by_value=(-1, 1e-12))
    if not null_space.size:
        return pseudo_counts

    directions, group = np.unique((matrix[zero_rows] @ null_space).round(7) + 0.0, axis=0, return_inverse=True)
    # Rounding would make a direction that is exactly 0 in theory violate its constraint.
    exact = matrix[zero_rows[np.unique(group, return_index=True)[1]]] @ null_space
    is_separated = find_separated_rows(exact * directions.any(axis=1, keepdims=True))[group]
    proportion = weights[zero_rows] / np.bincount(group, weights[zero_rows])[group]
    pseudo_counts[zero_rows] = PSEUDO_COUNT * proportion * is_separated
    return pseudo_counts
