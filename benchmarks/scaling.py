"""Every public step that takes patients, and the commands, at a usual size and at ten times that.

Give words to run only the jobs that hold them. `pairs` runs the two that compare all patients, at
their largest. Memory is the peak of what Python and NumPy allocate, beyond the input.
"""

import contextlib
import io
import sys
import time
import tracemalloc
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import pandas as pd

import prognosig as p
from prognosig import analyses, cohorts, expression, models, signatures, stats
from prognosig.catalogue import simulated
from prognosig.cli.commands import main

USUAL, COVARIATES = 300, ["age", "er", "grade"]
GENES = ["MKI67", "AURKA", "BIRC5", "CCNB1", "MYBL2"]


def inputs(n, folder):
    a, b = (
        analyses.scored_within(simulated.breast(name, n).with_outcome("response"), "ggi")
        for name in "AB"
    )
    d = SimpleNamespace(a=a, b=b, X=a.expression, y=a.outcome.event, s=a.clinical["score"])
    d.timed, d.table = a.with_outcome("event", "time"), a.clinical[["score", *COVARIATES]]
    d.lung = cohorts.eligible(simulated.lung("L", n), 4)
    d.file, d.sheet, d.model, d.out = (
        str(folder / name) for name in ("x.csv", "c.csv", "m", "out")
    )
    d.X.T.to_csv(d.file, float_format="%.4f")
    a.clinical.to_csv(d.sheet)
    d.rps, d.frozen = (
        p.ResponseSignature().fit(d.X, d.y),
        p.FrozenScores(["oncotype_dx", "pam50"]).fit(d.X),
    )
    p.save_model(d.frozen, d.model)
    d.calls = (
        p.ResponseApplicability(random_state=0).fit(d.table, d.y).assess(b.clinical, b.outcome)
    )
    d.pairs = (
        p.SurvivalApplicability().fit(d.table, d.timed.outcome).assess(d.table, d.timed.outcome)
    )
    d.panel = [
        signatures.as_signature(list(d.X.columns[i : i + 20]), title=str(i)) for i in range(50)
    ]
    d.sets = {str(i): list(d.X.columns[i : i + 40]) for i in range(5)}
    d.many, d.knn = d.X.iloc[:, :100], p.CorrelationKNN().fit(d.lung.expression, d.lung.outcome)
    return d


def command(*arguments):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        assert not main(list(arguments))


JOBS = {
    "prognosig inspect": lambda d: command("inspect", d.file, "--clinical", d.sheet),
    "prognosig score": lambda d: command("score", d.file, "--signatures", "oncotype_dx,pam50,ggi"),
    "prognosig apply": lambda d: command("apply", d.model, d.file),
    "prognosig audit": lambda d: command(
        "audit",
        "ggi",
        "--on",
        d.file,
        "--clinical",
        d.sheet,
        "--outcome",
        "response",
        "--output",
        d.out,
    ),
    "read_cohort": lambda d: p.read_cohort(d.file, d.sheet),
    "score": lambda d: p.score(d.X, ["oncotype_dx", "mammaprint", "ggi", "endopredict", "ror_s"]),
    "pam50": lambda d: p.pam50(d.X),
    "module_score": lambda d: p.module_score(d.X, GENES),
    "base_scores": lambda d: p.base_scores(d.X, d.rps.weights_[["up", "down"]]),
    "FrozenScores": lambda d: p.FrozenScores(["oncotype_dx", "pam50"]).fit(d.X).transform(d.X),
    "save_model, load_model": lambda d: (p.save_model(d.frozen, d.model), p.load_model(d.model)),
    "audit": lambda d: p.audit(GENES, d.timed, None, COVARIATES),
    "audit_column": lambda d: analyses.audit_column("score", d.timed, None, COVARIATES),
    "BalancedForest": lambda d: p.BalancedForest().fit(d.table, d.y).predict(d.table),
    "repeated_cv_auc": lambda d: p.repeated_cv_auc(p.BalancedForest(), d.table, d.y),
    "ResponseApplicability": lambda d: p.ResponseApplicability().fit(d.table, d.y).predict(d.table),
    "SurvivalApplicability": lambda d: p.SurvivalApplicability().fit(d.table, d.timed.outcome),
    "ResponseSignature": lambda d: p.ResponseSignature().fit(d.X, d.y).decision_function(d.X),
    "CorrelationKNN": lambda d: p.CorrelationKNN().fit(d.X, d.y).decision_function(d.X),
    "leave_k_out": lambda d: models.leave_k_out(p.CorrelationKNN(), d.X, d.y, n_splits=len(d.X)),
    "out_of_fold_scores": lambda d: models.out_of_fold_scores(
        p.ResponseSignature(), d.X, d.y, 5, 1
    ),
    "impute_using_label": lambda d: models.impute_using_label(
        d.table.mask(d.many.iloc[:, 0] > d.many.iloc[:, 0].quantile(0.9)), d.y
    ),
    "find_duplicates": lambda d: p.find_duplicates(d.X, d.b.expression),
    "shared_patients": lambda d: cohorts.shared_patients(d.a, d.b),
    "pool": lambda d: cohorts.pool([d.a, d.b]),
    "combat": lambda d: expression.combat(d.X, np.arange(len(d.X)) % 3),
    "sample_quality": lambda d: expression.sample_quality(d.X),
    "proliferation_score": lambda d: signatures.proliferation_score(d.X),
    "er_from_expression": lambda d: signatures.er_from_expression(d.X),
    "patient_concordance": lambda d: p.patient_concordance(d.timed.outcome, d.s),
    "associate": lambda d: stats.associate(d.y, d.s),
    "bootstrap_auc": lambda d: stats.bootstrap_auc(d.y, d.s),
    "compare_groups": lambda d: stats.compare_groups(d.timed.outcome, d.s > d.s.median()),
    "compare_with_panel": lambda d: stats.compare_with_panel(d.y, d.s, d.many),
    "resampled_aucs": lambda d: stats.resampled_aucs(d.y, d.many),
    "random_gene_null": lambda d: stats.random_gene_null(GENES, d.timed),
    "ConfidenceRanking, two classes": lambda d: stats.ConfidenceRanking(d.calls).curve(),
    "ConfidenceRanking, survival": lambda d: stats.ConfidenceRanking(d.pairs).gain_within(),
    "beyond_prevalence": lambda d: analyses.beyond_prevalence(d.calls),
    "effect_score, modification": lambda d: analyses.modification(
        d.b, analyses.effect_score(d.a, d.b, COVARIATES)
    ),
    "with_simulated_outcome": lambda d: analyses.with_simulated_outcome(
        d.timed, COVARIATES, np.random.default_rng(0)
    ),
    "score_panel": lambda d: analyses.score_panel(d.panel, d.a),
    "plain_scores": lambda d: analyses.plain_scores([d.a], d.b),
    "enrichment_estimates": lambda d: analyses.enrichment_estimates(d.a, d.sets, 10),
    "apply_model": lambda d: analyses.apply_model(d.rps, d.b),
    "refused_alone": lambda d: analyses.refused_alone(d.knn, d.lung.expression.iloc[::10]),
    "training_and_validation": lambda d: analyses.training_and_validation(d.a, d.b),
    "mix_constants": lambda d: analyses.mix_constants([d.a, d.b]),
    "over_splits": lambda d: analyses.over_splits(p.CorrelationKNN(), d.lung, 0.3, [0]),
}


def cost(job, *arguments):
    """The first run warms caches. Tracing slows Python, so memory has a run of its own."""
    job(*arguments)
    tracemalloc.start()
    job(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    start = time.perf_counter()
    job(*arguments)
    return f"{time.perf_counter() - start:.2g} | {peak / 1e6:.0f}"


def pairs():
    X = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (50000, 2000))).add_prefix("G")
    known, y = X.iloc[:10000], X["G0"].iloc[:10000] > 8
    print(
        "| CorrelationKNN, 10,000 x 2,000 | "
        f"{cost(lambda: p.CorrelationKNN().fit(known, y).predict(known))} |"
    )
    print(f"| find_duplicates, 50,000 x 2,000 | {cost(p.find_duplicates, X)} |")


def two_sizes(words):
    print(
        f"| Job | {USUAL} patients: s | MB | {10 * USUAL:,} patients: s | MB |\n" + "|---" * 5 + "|"
    )
    with TemporaryDirectory() as small, TemporaryDirectory() as large:
        sizes = inputs(USUAL, Path(small)), inputs(10 * USUAL, Path(large))
        for name, job in JOBS.items():
            if not words or any(word in name for word in words):
                print(f"| {name} | {' | '.join(cost(job, one) for one in sizes)} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", p.ElsewhereWarning)
    pairs() if sys.argv[1:] == ["pairs"] else two_sizes(sys.argv[1:])
