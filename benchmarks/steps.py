"""A call of every public function, and of each command that reads a user's file, on `n` patients.

A job is named after what it calls. One that takes genes or estimates gets more of those.
"""

import contextlib
import io
from dataclasses import replace
from types import SimpleNamespace

import numpy as np

import prognosig as p
from prognosig import analyses, cohorts, compendium, expression, models, plots, signatures, stats
from prognosig.catalogue import simulated
from prognosig.cli.commands import main
from prognosig.expression.identifiers import packaged_resolver
from prognosig.io import cached

COVARIATES = ["age", "er", "grade"]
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
    d.nb, d.gmt = p.Notebook("90_bench", {"seed": 0, "output": d.out}), folder / "sets.gmt"
    d.rows = {str(i): stats.auc(d.y, d.X.iloc[:, i]) for i in range(n // 100)}
    d.genes = d.X.iloc[:, : n // 5].mean()
    d.gmt.write_text("".join(f"{i}\t\t" + "\t".join(GENES) + "\n" for i in range(n)))
    d.each = p.patient_concordance(d.timed.outcome, d.s)
    d.related, d.groups = (
        stats.associate(d.y, d.s),
        stats.compare_groups(d.timed.outcome, d.s > d.s.median()),
    )
    d.audit, d.rivals = (
        p.audit(GENES, d.timed, None, COVARIATES, n_nulls=19),
        analyses.score_panel(d.panel, d.a),
    )
    d.compared = analyses.against_panel(d.a, d.rivals, d.rivals, d.a)
    d.trained = models.leave_k_out(p.CorrelationKNN(), d.X, d.y, n_splits=n // 5)
    d.twice = cohorts.pool(
        [replace(d.a.where(np.arange(n) < 10, "first"), name="C"), d.b], d.a, "keep"
    )
    return d


def drawn(plot, *arguments):
    figure, ax = plots.figure("a", height=3)
    plot(ax["a"], *arguments)
    figure.savefig(io.BytesIO())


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
    "Cohort, Outcome": lambda d: p.Cohort("C", d.X, d.a.clinical).with_outcome("event", "time"),
    "cached": lambda d: cached(cohorts.pool)([d.a, d.b]),
    "eligible": lambda d: cohorts.eligible(d.lung, 4),
    "genes_of": lambda d: cohorts.genes_of(d.genes.index),
    "level_counts, overview": lambda d: (
        cohorts.level_counts([d.a], {"er": "ER"}),
        cohorts.overview([d.a]),
    ),
    "on_shared_features": lambda d: cohorts.on_shared_features([d.a, d.b]),
    "overlap_caveat": lambda d: cohorts.overlap_caveat(d.twice),
    "read_clinical": lambda d: cohorts.read_clinical(d.sheet),
    "stack": lambda d: cohorts.stack([d.a, d.b], "both"),
    "as_signature": lambda d: signatures.as_signature(list(d.genes.index)),
    "read_signatures": lambda d: signatures.read_signatures(d.gmt, packaged_resolver()),
    "risk_group, risk_band": lambda d: (
        signatures.risk_group(d.s, "oncotype_dx"),
        models.risk_band(d.s),
    ),
    "over_representation": lambda d: signatures.over_representation(GENES, d.genes.index, d.sets),
    "walking_sum": lambda d: signatures.walking_sum(d.genes, d.sets),
    "AtHorizon": lambda d: stats.AtHorizon.of(d.timed.outcome, 5).auc(d.s),
    "accuracy_by": lambda d: stats.accuracy_by(d.calls, d.b.clinical["er"]),
    "band_table": lambda d: stats.band_table({"a": stats.ConfidenceRanking(d.calls)}),
    "association_table, hazard_ratio_table": lambda d: (
        stats.association_table({"a": d.related}),
        stats.hazard_ratio_table({"a": d.groups}),
    ),
    "auc, auc_difference": lambda d: (
        stats.auc(d.y, d.s),
        stats.auc_difference(d.y, d.s, d.X["ESR1"]),
    ),
    "roc_points, specificity_at": lambda d: (
        stats.roc_points(d.y, d.s),
        stats.specificity_at(d.y, d.s),
    ),
    "discrimination, discrimination_difference": lambda d: (
        stats.discrimination(d.timed.outcome, d.s),
        stats.discrimination_difference(d.timed.outcome, d.s, d.X["ESR1"]),
    ),
    "bootstrap, mean_difference": lambda d: stats.bootstrap(stats.mean_difference, d.s, d.y, ~d.y),
    "proportion, spearman": lambda d: (stats.proportion(d.y), stats.spearman(d.s, d.X["ESR1"])),
    "fit_cox, hazard_ratios": lambda d: stats.hazard_ratios(
        stats.fit_cox(d.X[GENES], d.timed.outcome)
    ),
    "survival_at": lambda d: stats.survival_at(d.timed.outcome, 5),
    "paired_t": lambda d: stats.paired_t(d.many.iloc[0, :6], d.many.iloc[1:, :6]),
    "pool_estimates": lambda d: stats.pool_estimates(d.rows.values(), 0.5, shares=True),
    "estimate_table, clear_of": lambda d: (stats.estimate_table(d.rows), stats.clear_of(d.rows)),
    "random_gene_scores": lambda d: stats.random_gene_scores(GENES, d.b, d.a),
    "CovariateFiller": lambda d: models.CovariateFiller().fit_transform(d.table),
    "Task": lambda d: models.Task(p.BalancedForest(), d.table, d.y).cross_validate(10, 1),
    "logistic_task, auc_table": lambda d: models.auc_table(
        {"a": models.logistic_task(d.table, d.y).cross_validate(10, 1)}
    ),
    "account, with_named_outcome": lambda d: analyses.account(
        d.a, analyses.with_named_outcome(d.a, {"outcome": "response"}).outcome
    ),
    "against_panel": lambda d: analyses.against_panel(d.a, d.rivals, d.rivals, d.a),
    "calls": lambda d: analyses.calls(d.a, "mammaprint"),
    "clinical_risk": lambda d: analyses.clinical_risk(d.timed, d.timed, COVARIATES),
    "fit_variant": lambda d: analyses.fit_variant(
        p.ResponseApplicability(covariates=COVARIATES), d.a
    ),
    "freeze": lambda d: analyses.freeze(d.a, ["ggi", "pam50"]),
    "rescore_without_self": lambda d: analyses.rescore_without_self(
        p.ResponseSignature(), d.a, d.twice
    ),
    "score_cohort, scored_within": lambda d: (
        analyses.score_cohort(d.a, "ggi"),
        analyses.scored_within(d.a, "ggi"),
    ),
    "score_table": lambda d: analyses.score_table(d.a, ["oncotype_dx", "pam50"]),
    "with_subtypes": lambda d: analyses.with_subtypes(replace(d.a, clinical=d.table)),
    "selection_leak": lambda d: analyses.selection_leak(
        p.CorrelationKNN(), d.X, d.y, n_splits=len(d.X) // 5
    ),
    "shuffled_outcome_null": lambda d: analyses.shuffled_outcome_null(d.trained, d.a, 2),
    "transfer_scores": lambda d: analyses.transfer_scores(
        p.CorrelationKNN(), d.a, d.b, n_splits=len(d.X) // 5
    ),
    "readable_audit": lambda d: compendium.readable_audit(d.audit),
    "Notebook, seal": lambda d: compendium.seal(d.nb, d.a.patients, score=d.s),
    "audit_figures, forest": lambda d: [
        one.savefig(io.BytesIO()) for one, _ in plots.audit_figures(d.audit).values()
    ],
    "best_rivals": lambda d: drawn(plots.best_rivals, d.compared.panel, {"own": d.compared.auc}),
    "cohort_strips": lambda d: drawn(plots.cohort_strips, [d.compared], "own", "ER"),
    "concordance_histogram": lambda d: drawn(
        plots.concordance_histogram, d.each["concordance"], 0.6
    ),
    "concordance_scatter": lambda d: drawn(
        plots.concordance_scatter, d.each, d.timed.outcome.event, 20
    ),
    "confidence_curves": lambda d: drawn(
        plots.confidence_curves, {"a": stats.ConfidenceRanking(d.calls)}
    ),
    "correlation_scatter": lambda d: drawn(plots.correlation_scatter, d.s, d.X["ESR1"], "x", "y"),
    "estimates": lambda d: drawn(plots.estimates, d.rows, "x"),
    "estimate_curves": lambda d: drawn(
        plots.estimate_curves, {"a": dict(enumerate(d.rows.values(), 1))}, "x", "y"
    ),
    "importance": lambda d: drawn(plots.importance, d.genes[: len(d.rows)]),
    "kaplan_meier": lambda d: drawn(plots.kaplan_meier, d.groups),
    "null_histogram, NullRange": lambda d: drawn(
        plots.null_histogram, stats.NullRange.of(d.s.rank(pct=True)), 0.7, "x"
    ),
    "pca_scatter": lambda d: drawn(plots.pca_scatter, d.X, d.a.clinical["er"]),
    "quality_scatter": lambda d: drawn(plots.quality_scatter, expression.sample_quality(d.X)),
    "rate_bars": lambda d: drawn(plots.rate_bars, d.rows, "y"),
    "roc_curves": lambda d: drawn(plots.roc_curves, {"a": (d.y, d.s)}),
    "score_boxes": lambda d: drawn(plots.score_boxes, {"a": d.related}, "y"),
    "sorted_bars": lambda d: drawn(plots.sorted_bars, d.genes, "x"),
    "tertile_bars": lambda d: drawn(plots.tertile_bars, {"a": d.related}, "y"),
}

# These take a few numbers or a name, so they have no larger size.
ONE_SIZE = """
    Audit Basis Coverage ElsewhereWarning Estimate InputError Score Signature UnscoredWarning
    data_set difference example_audit fewest_splits figure format_p gbsg2_example keep_numbers
    latest_findings latest_ledger load_cohort note notebook_map operating_points ratio_of scheme
    scoreboard
""".split()  # noqa: SIM905
