from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from prognosig import InputError, base_scores
from prognosig.signatures.base import BaseReference
from prognosig.signatures.enrichment import over_representation, walking_sum


def read(path):
    return pd.read_csv(path, sep="\t", index_col=0)


GENEFU = Path(__file__).parent / "reference/genefu"
WEIGHTS = read(GENEFU / "base_weights.tsv")


def test_raw_deviations_match_the_authors_r(expression):
    assert_allclose(
        base_scores(expression, WEIGHTS, normalize=False),
        read(GENEFU / "base_raw_scores.tsv"),
        atol=1e-10,
    )


def test_raw_deviations_match_the_authors_r_on_real_data_with_ties(mirror):
    oracles = mirror.parent / "oracles"
    expression, weights = (
        read(oracles / "genefu/vdxs_expr.tsv.gz").T,
        read(oracles / "base/vdxs_weights.tsv.gz"),
    )
    theirs = read(oracles / "base/vdxs_scores.tsv").filter(like="raw.")
    assert_allclose(base_scores(expression, weights, normalize=False), theirs, atol=1e-10)
    fitted, _ = BaseReference.fit(expression, weights, 0)
    centred = read(oracles / "base/vdxs_centred_first5.tsv.gz").T
    assert_allclose(
        fitted.relative(expression.head(5).to_numpy()), centred[fitted.weights.index], atol=1e-10
    )


def test_the_null_matches_a_plain_loop(expression, rng):
    fitted, _ = BaseReference.fit(expression, WEIGHTS[["up"]], 20000)
    relative, gaps = fitted.relative(expression.to_numpy()), []
    for _ in range(4000):
        size = np.abs(np.sort(rng.choice(relative))[::-1])
        weight = rng.permutation(fitted.weights["up"].to_numpy())
        gap = np.cumsum(size * weight) / (size @ weight) - np.cumsum(size * (1 - weight)) / (
            size @ (1 - weight)
        )
        gaps.append((gap.max(), -gap.min()))
    assert_allclose(fitted.null_means[0], np.mean(gaps, axis=0), rtol=0.05)


def test_the_null_does_not_depend_on_gene_order(expression):
    by_weight = expression[WEIGHTS.sort_values("up").index]
    first, second = (
        BaseReference.fit(x, WEIGHTS, 20000)[0].null_means for x in (expression, by_weight)
    )
    assert_allclose(first, second, rtol=0.04)


def test_raising_the_targets_raises_the_score(expression):
    expression.loc["S07", WEIGHTS.index[WEIGHTS["targets"] == 1]] += 3
    assert base_scores(expression, WEIGHTS)["targets"].idxmax() == "S07"


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (WEIGHTS * 2, "outside 0 to 1"),
        (WEIGHTS.query("targets == 1"), "no background"),
        (WEIGHTS.T, "genes x profiles"),
    ],
)
def test_unusable_weights_are_explained(expression, weights, message):
    with pytest.raises(InputError, match=message):
        base_scores(expression, weights)


def test_walking_sum_equals_the_papers_formula(rng):
    strength = pd.Series(rng.normal(size=300)).rename(str)
    genes = rng.choice(strength.index, 25, replace=False).tolist()
    ranks = np.sort(strength.rank(ascending=False)[genes].to_numpy())
    walked = sum((hit + 1) * gap for hit, gap in enumerate(np.diff([*ranks, 300])))
    result = walking_sum(strength, {"set": genes, "small": genes[:5]})
    assert result["enrichment"].to_dict() == {"set": pytest.approx((walked / (25 * 300) - 0.5) * 2)}


def test_over_representation_equals_fishers_test():
    from scipy.stats import fisher_exact

    genes = [str(number) for number in range(200)]
    table = over_representation(genes[:30], genes, {"near": genes[20:45], "far": genes[100:130]})
    assert table.loc["near", "p"] == pytest.approx(
        fisher_exact([[10, 20], [15, 155]], "greater").pvalue
    )
    assert table["fdr"].to_list() == pytest.approx([2 * table.loc["near", "p"], 1])
