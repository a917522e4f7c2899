"""A separate logistic regression of the outcome on each gene."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, xlogy
from scipy.stats import chi2

from prognosig.expression.checks import complete_matrix
from prognosig.kernels import compiled
from prognosig.models.classifier import two_classes

GENES_PER_BLOCK = 128  # a block's work stays in the processor's cache
PLAIN_STEPS, CHECKED_STEPS = 9, 200
CONVERGED = 1e-7  # the step after one this small is below rounding error


def gene_logistic(expression: pd.DataFrame | ArrayLike, y: ArrayLike) -> pd.DataFrame:
    """Each gene's `slope`, its standard `error`, `p`, and the `test` that gave it.

    The test is Wald's. A gene that separates the classes has an infinite slope, and Wald's P would
    near 1, so it gets the likelihood-ratio P. A constant gene has slope 0 and P 1.
    """
    expression = complete_matrix(expression)
    _, is_case = two_classes(y, expression)
    values = expression.to_numpy()
    cases, controls = values[is_case], values[~is_case]
    lowest_case, highest_case = cases.min(axis=0), cases.max(axis=0)
    up, down = lowest_case >= controls.max(axis=0), highest_case <= controls.min(axis=0)
    regular, separating = np.flatnonzero(~up & ~down), up ^ down

    slope, error, p = np.zeros(len(up)), np.full(len(up), np.nan), np.ones(len(up))
    for start in range(0, len(regular), GENES_PER_BLOCK):
        block = regular[start : start + GENES_PER_BLOCK]
        slope[block], error[block] = _newton(
            np.ascontiguousarray(values.T[block]), is_case.astype(float)
        )
    p[regular] = 2 * ndtr(-np.abs(slope / error)[regular])

    # In the limit only the patients exactly on the boundary are left uncertain.
    on_boundary = values[:, separating] == np.where(up, lowest_case, highest_case)[separating]
    left = _deviance(on_boundary[is_case].sum(axis=0), on_boundary[~is_case].sum(axis=0))
    p[separating] = chi2.sf(_deviance(len(cases), len(controls)) - left, 1)
    slope[separating] = np.where(up, np.inf, -np.inf)[separating]
    test = np.select([separating, up & down], ["likelihood ratio", "constant"], "Wald")
    return pd.DataFrame({"slope": slope, "error": error, "p": p, "test": test}, expression.columns)


def signed_strength(fits: pd.DataFrame) -> pd.Series:
    return -np.sign(fits["slope"]) * np.log10(fits["p"].clip(lower=1e-300))


def _deviance(cases: np.ndarray | int, controls: np.ndarray | int) -> np.ndarray:
    total = cases + controls
    return -2 * (xlogy(cases, cases / total) + xlogy(controls, controls / total))


def _newton(genes: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Slopes and standard errors for genes x patients, fitted on standardised values."""
    genes -= genes.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.einsum("ij,ij->i", genes, genes) / len(y))
    genes /= spread[:, None]
    # Columns: intercept, slope, the slope's variance, the size of the last step.
    fits, active = np.empty((len(genes), 4)), np.arange(len(genes))
    # Plain steps nearly always converge. A rare class or an outlier can make them overshoot, and
    # such genes start again with steps that are checked against the likelihood.
    for checked, steps in ((False, PLAIN_STEPS), (True, CHECKED_STEPS)):
        fits[active] = np.log(y.mean() / (1 - y.mean())), 0, np.nan, np.inf
        for _ in range(steps):
            if not len(active):
                break
            before = fits[active, :2]
            odds_against = _negative_logits(genes, fits, active)
            _step(genes, y, np.exp(odds_against, out=odds_against), fits, active)
            if checked:
                fits[active, :2] = _halve_until_better(genes[active], y, before, fits[active, :2])
            active = active[~(fits[active, 3] < CONVERGED)]
    return fits[:, 1] / spread, np.sqrt(fits[:, 2]) / spread


def _halve_until_better(
    genes: np.ndarray, y: np.ndarray, before: np.ndarray, after: np.ndarray
) -> np.ndarray:
    def loss(fits: np.ndarray) -> np.ndarray:
        return np.logaddexp(0, (1 - 2 * y) * (fits[:, :1] + fits[:, 1:] * genes)).sum(axis=1)

    allowed = loss(before) * (1 + 1e-12)
    while (worse := loss(after) > allowed).any():
        after[worse] = (before[worse] + after[worse]) / 2
    return after


@compiled(nogil=True, fastmath=True)
def _negative_logits(genes: np.ndarray, fits: np.ndarray, active: np.ndarray) -> np.ndarray:
    """Left for NumPy to exponentiate, which it does several at a time."""
    result = np.empty((len(active), genes.shape[1]))
    for row, gene in enumerate(active):
        intercept, slope = fits[gene, 0], fits[gene, 1]
        for patient in range(genes.shape[1]):
            result[row, patient] = min(-intercept - slope * genes[gene, patient], 600.0)
    return result


@compiled(nogil=True, fastmath=True, error_model="numpy")
def _step(
    genes: np.ndarray, y: np.ndarray, odds_against: np.ndarray, fits: np.ndarray, active: np.ndarray
) -> None:
    for row, gene in enumerate(active):
        residual = residual_x = weight = weight_x = weight_xx = 0.0
        for patient in range(len(y)):
            x, chance = genes[gene, patient], 1 / (1 + odds_against[row, patient])
            variance = chance * (1 - chance)
            residual += y[patient] - chance
            residual_x += (y[patient] - chance) * x
            weight += variance
            weight_x += variance * x
            weight_xx += variance * x * x
        determinant = weight * weight_xx - weight_x * weight_x
        intercept = (weight_xx * residual - weight_x * residual_x) / determinant
        slope = (weight * residual_x - weight_x * residual) / determinant
        fits[gene, 0] += intercept
        fits[gene, 1] += slope
        fits[gene, 2], fits[gene, 3] = weight / determinant, abs(intercept) + abs(slope)
