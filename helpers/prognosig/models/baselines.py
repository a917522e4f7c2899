"""What a result must beat: shuffled labels, random genes, and plain penalised models."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import ElasticNetCV, LogisticRegression, RidgeCV
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler, scale

from prognosig.errors import require_known
from prognosig.evaluation.concordance import overall_concordance, patient_concordance
from prognosig.evaluation.estimate import Estimate
from prognosig.evaluation.roc import auc, auc_value
from prognosig.evaluation.survival import fit_cox
from prognosig.models.imputation import CovariateFiller
from prognosig.models.leave_out import leave_k_out
from prognosig.models.neighbours import CorrelationKNN, nearest_by_correlation
from prognosig.models.response_signature import ResponseSignature
from prognosig.models.tasks import Task
from prognosig.parallel import in_jobs
from prognosig.signatures.base import base_scores

COX_PENALTIES = (0.1, 1.0, 10.0)


def logistic_model() -> Pipeline:
    """A lightly penalised logistic regression, for a few clinical predictors."""
    return make_pipeline(StandardScaler(), LogisticRegression())


def direction(y: pd.Series, scores: pd.Series) -> int:
    """-1 if low scores go with the outcome in these (training) patients, otherwise 1."""
    known = scores.notna()
    return -1 if auc_value(y[known], scores[known]) < 0.5 else 1


def p_against(observed: float, null: np.ndarray) -> float:
    """One-sided, counting the observed value as one of the draws."""
    return float((1 + (null >= observed).sum()) / (1 + len(null)))


def _null_auc(
    kind: str,
    model: CorrelationKNN,
    X: pd.DataFrame,
    y: np.ndarray,
    settings: dict[str, int],
    seed: int,
) -> float:
    rng = np.random.default_rng(seed)
    if kind == "labels":
        y = rng.permutation(y)
    else:
        X = X.iloc[:, rng.choice(X.shape[1], min(model.n_genes, X.shape[1]), replace=False)]
    return auc_value(y, leave_k_out(model, X, y, **settings).scores)


def neighbour_null(
    kind: str,
    model: CorrelationKNN,
    X: pd.DataFrame,
    y: pd.Series,
    n_nulls: int,
    random_state: int,
    **settings: int,
) -> np.ndarray:
    """Leave-k-out AUCs with shuffled "labels", or with random "genes" in place of chosen ones.

    `settings` go to `leave_k_out`.
    """
    require_known(kind, ("labels", "genes"), "null")
    seeds = np.random.default_rng(random_state).integers(2**31, size=n_nulls)
    task = partial(
        _null_auc, kind, model, X, y.to_numpy(), {**settings, "random_state": random_state}
    )
    return np.array(in_jobs(task, seeds))


def chosen_beforehand(model: CorrelationKNN, X: pd.DataFrame, y: pd.Series) -> CorrelationKNN:
    """The mistake to measure: genes fixed on all patients, before cross-validation."""
    return clone(model).set_params(genes=clone(model).fit(X, y).genes_.to_list())


def random_signature_scores(
    signature: ResponseSignature,
    training: pd.DataFrame,
    y: pd.Series,
    validation: pd.DataFrame,
    n_nulls: int,
    random_state: int,
) -> pd.DataFrame:
    """Validation samples x signatures that have the real one's weights, but on random genes.

    Each takes its direction from the training patients, as a published list with no signs does.
    """
    rng, weights = np.random.default_rng(random_state), signature.weights_
    genes = training.columns.intersection(validation.columns)
    shared = weights.loc[weights.index.intersection(genes)]
    up, down = np.zeros((2, len(genes), n_nulls))
    for null in range(n_nulls):
        chosen = rng.choice(len(genes), len(shared), replace=False)
        up[chosen, null], down[chosen, null] = shared["up"], shared["down"]
    profiles = pd.DataFrame(np.hstack([up, down]), genes)

    def scores_of(expression: pd.DataFrame) -> pd.DataFrame:
        both = base_scores(
            expression[genes], profiles, n_permutations=100, random_state=random_state
        )
        return both.iloc[:, :n_nulls] - both.iloc[:, n_nulls:].to_numpy()

    return scores_of(validation) * scores_of(training).apply(partial(direction, y))


def penalised_scores(
    training: pd.DataFrame, y: pd.Series, validation: pd.DataFrame, random_state: int
) -> dict[str, pd.Series]:
    """Ridge and elastic-net least squares, tuned by cross-validation in the training patients.

    Genes are standardised within each cohort, which needs no outcomes.
    """
    genes = training.columns.intersection(validation.columns)
    known, new = (
        StandardScaler().fit_transform(one[genes].to_numpy()) for one in (training, validation)
    )
    folds = list(StratifiedKFold(5, shuffle=True, random_state=random_state).split(known, y))
    models = {
        "ridge": RidgeCV(np.logspace(0, 6, 25)),
        "elastic net": ElasticNetCV(
            l1_ratio=[0.1, 0.5], eps=0.03, cv=folds, tol=1e-3, max_iter=5000
        ),
    }
    return {
        name: pd.Series(model.fit(known, y).predict(new), validation.index)
        for name, model in models.items()
    }


def ridge_cox_weights(
    X: pd.DataFrame, outcomes: pd.DataFrame, n_genes: int, random_state: int
) -> pd.Series:
    """Log hazard ratios by gene. The genes and the penalty are chosen inside the training folds.

    `outcomes` has `relapse`, which chooses the genes as for the classifier, `time` and `event`.
    """

    def fit(rows: np.ndarray, penalty: float) -> pd.Series:
        genes, known = X.iloc[rows], outcomes.iloc[rows]
        chosen = CorrelationKNN(n_genes).fit(genes, known["relapse"]).genes_
        return fit_cox(genes[chosen], known["time"], known["event"], penalty).params_

    def held_out_concordance(penalty: float) -> float:
        pairs = []
        for rows, held_out in KFold(3, shuffle=True, random_state=random_state).split(X):
            weights, known = fit(rows, penalty), outcomes.iloc[held_out]
            pairs.append(
                patient_concordance(
                    known["time"], known["event"], X.iloc[held_out][weights.index] @ weights
                )
            )
        return overall_concordance(pd.concat(pairs)).value

    return fit(np.arange(len(X)), max(COX_PENALTIES, key=held_out_concordance))


def random_module_aucs(
    expression: pd.DataFrame, y: pd.Series, n_genes: int, n_nulls: int, random_state: int
) -> np.ndarray:
    """AUCs of the mean of `n_genes` random standardised genes, each turned to exceed 0.5."""
    rng, values = np.random.default_rng(random_state), expression.to_numpy()
    areas = []
    for _ in range(n_nulls):
        genes = values[:, rng.choice(values.shape[1], min(n_genes, values.shape[1]), replace=False)]
        areas.append(auc_value(y, np.nan_to_num(scale(genes)).mean(axis=1)))
    return 0.5 + np.abs(np.array(areas) - 0.5)


def random_neighbour_aucs(
    model: CorrelationKNN,
    X: pd.DataFrame,
    y: pd.Series,
    new_X: pd.DataFrame,
    new_y: pd.Series,
    n_nulls: int,
    random_state: int,
) -> np.ndarray:
    """Validation AUCs of the classifier with random genes in place of its own."""
    rng, values, new = (
        np.random.default_rng(random_state),
        X.to_numpy(),
        new_X[X.columns].to_numpy(),
    )
    varying, k = np.flatnonzero(np.ptp(values, axis=0)), model.neighbours_for(len(X))
    lists = (
        rng.choice(varying, min(model.n_genes, len(varying)), replace=False) for _ in range(n_nulls)
    )
    nearest = (nearest_by_correlation(values[:, genes], new[:, genes], k)[0] for genes in lists)
    return np.array([auc_value(new_y, model.vote(y.to_numpy(bool), one)) for one in nearest])


def biomarker_baselines(
    known: pd.DataFrame,
    new: pd.DataFrame,
    biomarker: str,
    covariates: Sequence[str],
    n_nulls: int,
    random_state: int,
) -> dict[str, Estimate]:
    """Fitted on `known` and judged on `new`: by concordance if there is a `time`, else AUC."""

    def risk(columns: list[str]) -> np.ndarray:
        if "time" not in known:
            return (
                Task(logistic_model(), known[columns], known["outcome"])
                .fit()
                .predict_proba(new)[:, 1]
            )
        filler = CovariateFiller(one_hot=True).fit(known[columns])
        table = filler.transform(known)
        weights = fit_cox(
            table.loc[:, table.nunique() > 1], known["time"], known["outcome"], 0.01
        ).params_
        return (filler.transform(new)[weights.index] @ weights).to_numpy()

    def judge(scores: np.ndarray) -> Estimate:
        if "time" not in known:
            return auc(new["outcome"], scores)
        return overall_concordance(patient_concordance(new["time"], new["outcome"], scores))

    alone, rng = risk([biomarker]), np.random.default_rng(random_state)
    shuffled = [judge(rng.permutation(alone)).value for _ in range(n_nulls)]
    return {
        "biomarker alone": judge(alone),
        "clinical only": judge(risk(list(covariates))),
        "both": judge(risk([biomarker, *covariates])),
        "shuffled biomarker": Estimate.from_draws(float(np.mean(shuffled)), shuffled),
    }
