"""The model file's vocabulary: which kinds it holds, and which fields each has.

Files that users saved must open in every later release. The names on the left of each `=` are the
format. Those on the right are today's attributes, and can change freely.
"""

from math import log
from typing import Any, NamedTuple

from prognosig.models.applicability import ResponseApplicability, SurvivalApplicability
from prognosig.models.forest import BalancedForest, Grove
from prognosig.models.frozen import FrozenScores
from prognosig.models.imputation import CovariateFiller
from prognosig.models.neighbours import CorrelationKNN
from prognosig.models.portable import Filled, Linear, MeanOfTrees
from prognosig.models.response_signature import ResponseSignature
from prognosig.models.trees import Nodes
from prognosig.signatures.base import BaseReference
from prognosig.stats.estimate import Z_95, Estimate

FORMAT = 2


class Kind(NamedTuple):
    """An estimator also keeps its constructor's arguments, whose names are public."""

    type: type
    listed: str  # field=attribute; a "?" after the field marks one that may be absent

    @property
    def fields(self) -> list[tuple[str, str, bool]]:
        pairs = (pair.split("=") for pair in self.listed.split())
        return [(field.rstrip("?"), name, field.endswith("?")) for field, name in pairs]


_CLASSIFIER = "classes=labels_ n_inputs=n_features_in_ inputs?=feature_names_in_ "
_APPLICABILITY = """covariates=covariates_ filler=filler_ predictability_model=predictability_model_
    classifies=classifies_ calibration?=calibration_ """
KINDS = {
    "balanced_forest": Kind(
        BalancedForest,
        f"""{_CLASSIFIER} levels=levels_ groves=groves_ mean_decrease_gini=mean_decrease_gini_
        feature_importances=feature_importances_ mean_decrease_accuracy?=mean_decrease_accuracy_
        mean_decrease_accuracy_se?=mean_decrease_accuracy_se_""",
    ),
    "correlation_knn": Kind(
        CorrelationKNN,
        f"""{_CLASSIFIER} genes=genes_ patients=patients_ training=training_ recurred=recurred_
        n_neighbors=n_neighbors_ profile=profile_ specimen?=specimen_""",
    ),
    "response_signature": Kind(
        ResponseSignature,
        f"""{_CLASSIFIER} weights=weights_ profile=profile_ centre=centre_ reference=reference_
        specimen?=specimen_ peers?=peers_""",
    ),
    "response_applicability": Kind(
        ResponseApplicability,
        f"""{_APPLICABILITY} classes=classes_ outcome_features=outcome_features_
        outcome_model=outcome_model_ event?=event_""",
    ),
    "survival_applicability": Kind(
        SurvivalApplicability,
        f"""{_APPLICABILITY} coefficient=coefficient_ centre=centre_ hazard_ratio=hazard_ratio_
        wald_p=wald_p_ concordance=concordance_""",
    ),
    "frozen_scores": Kind(FrozenScores, "states=states_"),
    "covariate_filler": Kind(CovariateFiller, "levels=levels_ fills=fills_"),
    "base_reference": Kind(
        BaseReference,
        "genes=genes quantiles=quantiles medians=medians weights=weights null_means=null_means",
    ),
    "estimate": Kind(
        Estimate, "value=value low=low high=high p=p remark=remark error?=error scale?=scale"
    ),
    "filled": Kind(Filled, "filler=filler model=model"),
    "grove": Kind(Grove, "nodes=nodes roots=roots seeds=seeds"),
    "linear": Kind(Linear, "weights=weights intercept=intercept"),
    "mean_of_trees": Kind(MeanOfTrees, "nodes=nodes roots=roots"),
    "nodes": Kind(Nodes, "feature=feature child=child cut=cut gain=gain"),
}


def from_format_1(node: Any) -> Any:
    """Format 1 held each object's attributes as they then were, the fitted ones ending in "_"."""
    if isinstance(node, list):
        return [from_format_1(item) for item in node]
    if not isinstance(node, dict):
        return node
    ((kind, content),) = node.items()
    if not isinstance(content, dict):
        return {kind: from_format_1(content)}
    parts = {name: from_format_1(part) for name, part in content.items()}
    if not any(name.endswith("_") for name in parts):
        return {kind: parts}
    renamed = {"n_features_in_": "n_inputs", "feature_names_in_": "inputs"}
    fields = {renamed.get(name, name[:-1]): parts[name] for name in parts if name.endswith("_")}
    arguments = {name: part for name, part in parts.items() if not name.endswith("_")}
    if ratio := fields.get("hazard_ratio", {}).get("estimate"):
        ratio.update(scale="log", error=log(ratio["high"] / ratio["low"]) / (2 * Z_95))
    if kind == "frozen_scores":
        # One table served every signature, and E2F4 had its own part beside it.
        arguments["centring"] = "cohort"
        names, shared = arguments["signatures"]["list"], [["reference", fields["reference"]]]
        states = {name: {"dict": shared} for name in names}
        if old := fields["e2f4"] and fields["e2f4"]["e2f4_reference"]:
            own = [["targets", old["table"]], ["centre", old["centre"]], ["base", old["base"]]]
            states["e2f4"] = {"dict": shared + own}
        fields = {"states": {"dict": [list(pair) for pair in states.items()]}}
    return {kind: {**fields, "arguments": arguments}}
