"""The arithmetic of the published breast-cancer scores, as genefu 2.39 defines it.

Each function takes the signature's genes for the samples (`x`) and for the cohort that they are
placed against (`reference`), and the matching rows of its table (`genes`).
"""

import numpy as np
import pandas as pd

from prognosig.errors import InputError
from prognosig.expression.normalise import rescale, scale_genes
from prognosig.signatures.matching import packaged_table
from prognosig.signatures.modules import signed_mean

SUBTYPES = ("Basal", "Her2", "LumA", "LumB", "Normal")
FEWEST_FOR_CORRELATION = 4

# Paik 2004: each group's coefficient, and the floor under its score.
ONCOTYPE_GROUPS = {
    "her2": (0.47, 8.0),
    "estrogen": (-0.34, -np.inf),
    "proliferation": (1.04, 6.5),
    "invasion": (0.10, -np.inf),
    "CD68": (0.05, -np.inf),
    "GSTM1": (-0.08, -np.inf),
    "BAG1": (-0.07, -np.inf),
}
ONCOTYPE_RANGE = 15
GENE76_OFFSETS = {"positive": 313.5, "negative": 280.0}
ROR_S_WEIGHTS = pd.Series({"Basal": 0.05, "Her2": 0.12, "LumA": -0.34, "LumB": 0.23})


def oncotype_dx(
    x: pd.DataFrame, reference: pd.DataFrame, genes: pd.DataFrame, clip: bool = True
) -> pd.Series:
    """A group is averaged over the genes present; one with none is set to mid-range for all."""
    scaled = ONCOTYPE_RANGE * rescale(x, reference)
    unscaled = pd.Series(0.0, x.index)
    for group, (coefficient, floor) in ONCOTYPE_GROUPS.items():
        weights = genes.loc[genes["group"] == group, "weight"]
        level = scaled[weights.index] @ weights / weights.sum() if len(weights) else None
        unscaled += coefficient * np.maximum(ONCOTYPE_RANGE / 2 if level is None else level, floor)
    scores = 20 * (unscaled - 6.7)
    return scores.clip(0, 100) if clip else scores


def mammaprint(
    x: pd.DataFrame, reference: pd.DataFrame, genes: pd.DataFrame, scaling: str = "median"
) -> pd.Series:
    """The template is in log ratios, so genes are centred first. genefu uses scaling="none"."""
    return -spearman(scale_genes(x, reference, scaling), genes[["template"]])["template"]


def endopredict(x: pd.DataFrame, reference: pd.DataFrame, genes: pd.DataFrame) -> pd.Series:
    """Genes that are absent count as average for the sample, so the score stays in its range."""
    published = packaged_table("endopredict").set_index("symbol")
    scaled = (6 + 8 * rescale(x, reference, tail=0.05)).clip(1, 15)
    centred = scaled.sub(scaled.mean(axis=1, skipna=False), axis=0)
    levels = centred.reindex(columns=published.index, fill_value=0.0) + np.log2(500)
    unscaled = ((levels - published["offset"]) / published["slope"]) @ published["weight"] - 2.63
    return (1.5 * unscaled + 18.95).clip(0, 15)


def ggi(
    x: pd.DataFrame, reference: pd.DataFrame, genes: pd.DataFrame, grade: pd.Series | None = None
) -> pd.Series:
    """With the reference patients' `grade`, grade 1 averages -1 and grade 3 averages +1."""
    scores = signed_mean(x, genes["weight"])
    if grade is None:
        return scores
    means = signed_mean(reference, genes["weight"]).groupby(grade).mean()
    if not {1, 3} <= set(means.index):
        raise InputError("Scaling GGI by grade needs patients of grade 1 and of grade 3.")
    return 2 * (scores - (means[1] + means[3]) / 2) / (means[3] - means[1])


def gene76(
    x: pd.DataFrame, reference: pd.DataFrame, genes: pd.DataFrame, er: pd.Series
) -> pd.Series:
    """Each ER arm has its own probes and offset; the two arms are not on one scale."""
    scores = pd.Series(np.nan, x.index)
    for arm, offset in GENE76_OFFSETS.items():
        weights = genes.loc[genes["er"] == arm, "weight"]
        if len(weights):
            scores = scores.mask(er == arm, offset + x[weights.index] @ weights)
    return scores


def centroid_correlations(
    x: pd.DataFrame, reference: pd.DataFrame, genes: pd.DataFrame, scaling: str = "median"
) -> pd.DataFrame:
    return spearman(scale_genes(x, reference, scaling), genes[list(SUBTYPES)])


def ror_s(
    x: pd.DataFrame, reference: pd.DataFrame, genes: pd.DataFrame, scaling: str = "median"
) -> pd.Series:
    """The centroids are centred, so genes are centred first. genefu uses scaling="none"."""
    risk, reference_risk = (
        centroid_correlations(samples, reference, genes, scaling)[ROR_S_WEIGHTS.index]
        @ ROR_S_WEIGHTS
        for samples in (x, reference)
    )
    return (100 * rescale(risk, reference_risk, tail=0.05)).clip(0, 100)


def spearman(x: pd.DataFrame, templates: pd.DataFrame) -> pd.DataFrame:
    """Each sample's rank correlation with each template, over the genes that the sample has."""
    measured = x.notna().to_numpy()
    sample_ranks = _centred_ranks(x.to_numpy())
    correlations = {}
    for name, template in templates.items():
        template_ranks = _centred_ranks(np.where(measured, template.to_numpy(), np.nan))
        norm = np.sqrt((sample_ranks**2).sum(axis=1) * (template_ranks**2).sum(axis=1))
        usable = (measured.sum(axis=1) >= FEWEST_FOR_CORRELATION) & (norm > 0)
        products = (sample_ranks * template_ranks).sum(axis=1)
        correlations[name] = products / np.where(usable, norm, np.nan)
    return pd.DataFrame(correlations, x.index)


def _centred_ranks(values: np.ndarray) -> np.ndarray:
    ranks = pd.DataFrame(values).rank(axis=1)
    return ranks.sub(ranks.mean(axis=1), axis=0).fillna(0).to_numpy()
