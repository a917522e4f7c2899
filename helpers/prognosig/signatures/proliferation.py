"""Proliferation, which most signatures in cancer echo (Venet et al. 2011)."""

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from prognosig.expression.genes import GeneResolver
from prognosig.expression.normalise import standardised
from prognosig.io.formats import packaged_table

# PAM50's proliferation genes (Nielsen et al. 2010), and usual markers, beside GGI's grade 3 genes.
MARKERS = """BIRC5 CCNB1 CDC20 NUF2 CEP55 NDC80 MKI67 PTTG1 RRM2 TYMS UBE2C AURKA AURKB MYBL2 TOP2A
PCNA MCM2 CDK1 PLK1 FOXM1 BUB1 CCNA2 CCNB2 CDC6 CENPF TPX2 MELK""".split()  # noqa: SIM905
FEWEST_GENES, FOLLOWS = 3, 0.5


def proliferation_score(expression: pd.DataFrame) -> tuple[pd.Series, int] | None:
    """The first component of the markers and of all genes that follow them; and their number.

    A noisy measure would let any other measure of proliferation seem to add to it, so this takes
    in all the genes that it can. It sees no outcome.

    Parameters
    ----------
    expression : DataFrame
        Samples x genes.

    Returns
    -------
    (Series, int), or None
        None with under three markers.

    Examples
    --------
    >>> from prognosig import load_cohort
    >>> from prognosig.signatures import proliferation_score
    >>> x = load_cohort("hess", "simulated").expression
    >>> print(proliferation_score(x)[0].corr(x["MKI67"]) > 0.5)
    True
    """
    table = packaged_table("ggi").query("weight > 0")[["symbol", "entrez", "aliases"]]
    resolver = GeneResolver(pd.concat([table, pd.DataFrame({"symbol": MARKERS})]).fillna(""))
    z = standardised(expression, expression).dropna(axis=1, how="all").fillna(0)
    values, markers = z.to_numpy(), pd.notna(resolver.resolve(z.columns))
    if markers.sum() < FEWEST_GENES:
        return None
    first = _component(values[:, markers])
    limit = max(FOLLOWS, 5 / np.sqrt(len(z)))
    genes = markers | (first @ values / len(z) > limit)
    return pd.Series(_component(values[:, genes]), z.index), int(genes.sum())


def _component(values: np.ndarray) -> np.ndarray:
    scores, _, loadings = randomized_svd(values, 1, random_state=0)
    return scores[:, 0] * np.sqrt(len(values)) * np.sign(loadings.sum())
