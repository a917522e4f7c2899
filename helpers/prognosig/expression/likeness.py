"""Were new samples measured as a model's own were? The limits come from its held-out samples."""

import warnings

import numpy as np
import pandas as pd

from prognosig.errors import ElsewhereWarning, InputError, examples, option
from prognosig.expression.checks import SMALLEST_REFERENCE

MOST_SAMPLES, MOST_GENES = 200, 200
FEWEST_SAMPLES, FEWEST_GENES = 20, 6
FOLDS, COMPONENTS = 5, 10
# The limit is the held-out samples' 98th percentile, and at least this many robust SDs out.
OWN_REFUSED, FEWEST_SDS = 0.02, 4
BIOLOGICAL_SHIFT = 0.7  # SDs; proliferation alone can move most genes of a signature this far
ODD_IN_A_BATCH, FAR = 1.3, 2  # limits; any large batch has a sample or two just past one


def specimen(cohort: pd.DataFrame, genes: pd.Index | None = None) -> pd.DataFrame:
    """Enough of a cohort to know it by, with no IDs: these genes, and evenly spaced others."""
    rows, columns = (
        np.linspace(0, n - 1, min(n, most)).astype(int)
        for n, most in zip(cohort.shape, (MOST_SAMPLES, MOST_GENES), strict=True)
    )
    own = np.flatnonzero(cohort.columns.isin([] if genes is None else genes))[: 2 * MOST_GENES]
    part = cohort.iloc[rows, np.union1d(columns, own)].select_dtypes("number")
    return part.loc[:, ~part.columns.duplicated()].reset_index(drop=True).astype(float)


def strangeness(known: pd.DataFrame, new: pd.DataFrame) -> tuple[pd.Series, bool]:
    """Each sample's distance, where 1 is the limit; and whether the batch as a whole differs."""
    new = new.loc[:, ~new.columns.duplicated()]
    genes = known.columns[(known.std() > 0).to_numpy() & known.columns.isin(new.columns)]
    if len(known) < FEWEST_SAMPLES or len(genes) < FEWEST_GENES:
        return pd.Series(0.0, new.index), False
    centre, spread = known[genes].median(), known[genes].std()
    own, theirs = (((x[genes] - centre) / spread).fillna(0).to_numpy(float) for x in (known, new))
    fold = np.arange(len(own)) % FOLDS
    splits = [(own[fold != one], own[fold == one]) for one in range(FOLDS)]
    found = [_distances(rest, np.vstack([held, theirs])) for rest, held in splits]
    held_out = np.vstack([one[: -len(theirs)] for one in found])
    distances = np.mean([one[-len(theirs) :] for one in found], axis=0)
    far = np.median(held_out, axis=0) + FEWEST_SDS * _spread(held_out)
    limits = np.maximum(np.quantile(held_out, 1 - OWN_REFUSED, axis=0), far).clip(
        [1e-9, BIOLOGICAL_SHIFT]
    )
    # A tenth of the model's own samples lie beyond this. So many more cannot be chance.
    beyond = (distances[:, 0] > np.quantile(held_out[:, 0], 0.9)).mean()
    differs = beyond > max(0.6, 0.1 + 1.5 * np.sqrt(1 / len(theirs) + 1 / len(own)))
    ratios = pd.Series((distances / limits).max(axis=1), new.index)
    return ratios, bool(ratios.median() > 1 or (differs and len(theirs) >= SMALLEST_REFERENCE))


def _distances(known: np.ndarray, new: np.ndarray) -> np.ndarray:
    """What the cohort's main patterns leave unexplained; and a shift of all genes together.

    Those patterns are the kinds of tumour, so an unusual subtype is not taken for another platform.
    """
    mean, k = known.mean(axis=0), min(COMPONENTS, len(known) // 8, known.shape[1] // 4)
    patterns = np.linalg.svd(known - mean, full_matrices=False)[2][:k]
    residual = (new - mean) - (new - mean) @ patterns.T @ patterns
    return np.column_stack([np.median(np.abs(residual), axis=1), np.abs(np.median(new, axis=1))])


def apart(known: pd.DataFrame, new: pd.DataFrame) -> np.ndarray:
    """Which samples are from elsewhere, in a file whose others are the model's own kind."""
    ratios, differs = strangeness(known, new)
    far, nobody = ratios.to_numpy() > 1, np.zeros(len(new), bool)
    if far.all() or not far.any():
        return nobody
    if len(new) < SMALLEST_REFERENCE:
        return far  # each is taken as it would be alone
    if not differs:
        by_chance = OWN_REFUSED * len(new) + 2 * np.sqrt(OWN_REFUSED * len(new))
        return far if far.sum() > max(by_chance, 2) else ratios.to_numpy() > FAR
    if (~far).sum() >= SMALLEST_REFERENCE and not strangeness(known, new[~far])[1]:
        return far
    # A batch from elsewhere has its own spread, and may reach below the limit by that alone.
    logs = np.log(ratios.to_numpy() + 1e-9)
    own = ~far & (logs < np.median(logs[far]) - FEWEST_SDS * _spread(logs[far]).clip(0.07))
    return ~own if own.sum() >= (~far).sum() / 2 else nobody


def _spread(values: np.ndarray) -> np.ndarray:
    return 1.4826 * np.median(np.abs(values - np.median(values, axis=0)), axis=0)


def from_elsewhere(known: pd.DataFrame, new: pd.DataFrame) -> bool:
    """True for a batch that must be its own reference. Too few samples for that are refused."""
    ratios, differs = strangeness(known, new)
    if ratios.max() > 1:
        others = apart(known, new)
        if others.any() and (differs or others.sum() >= SMALLEST_REFERENCE):
            raise InputError(
                f"Sample {examples(new.index[others])} looks unlike the reference cohort, and the "
                "rest do not. Score the two kinds apart."
            )
    if differs and len(new) < SMALLEST_REFERENCE:
        raise InputError(
            f"Sample {examples(ratios.index[ratios > 1])} looks unlike the reference cohort "
            "(another batch or platform, or a kind of tumour that it lacks?). Pass "
            f"{option('reference')}, a cohort of at least {SMALLEST_REFERENCE} measured like it; "
            "or if you did, check that both were read on the right scale."
        )
    odd = ODD_IN_A_BATCH if len(new) >= SMALLEST_REFERENCE else 1
    if differs:
        message = (
            f"These {len(new)} samples are unlike the reference cohort, so they were "
            "adapted to as a batch: each one's result depends on the others."
        )
        warnings.warn(message, ElsewhereWarning, stacklevel=3)
    elif strangers := [str(name) for name in ratios.index[ratios > odd]]:
        message = f"Sample {examples(strangers)} is unlike the reference cohort."
        warnings.warn(
            ElsewhereWarning(f"{message} Do not rely on its result.", strangers), stacklevel=3
        )
    return differs
