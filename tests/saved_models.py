"""One small fitted model of every kind. Running this file writes those of the current format.

The files of earlier formats stay as they are: every later release must open them.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline

import prognosig
from prognosig.models.file_format import FORMAT

FOLDER = Path(__file__).parent / "reference" / "models"
EXPRESSION = (
    pd.read_csv(FOLDER.parent / "genefu/expression.tsv", sep="\t", index_col="symbol")
    .drop(columns="entrez")
    .T
)
PATIENTS = pd.DataFrame(
    {
        "score": EXPRESSION["MKI67"],
        "age": EXPRESSION["ACTB"] * 6,
        "er": np.where(EXPRESSION["ESR1"] > EXPRESSION["ESR1"].median(), "positive", "negative"),
    }
)
Y, TIME = (
    EXPRESSION["CCNB1"].rank() % 3 + EXPRESSION["MKI67"].rank() / 10 > 3,
    14 - EXPRESSION["AURKA"],
)


def fitted():
    small = {"n_estimators": 20, "random_state": 0}
    names = ["oncotype_dx", "mammaprint", "e2f4", "ggi", "endopredict", "ror_s", "pam50"]
    return {
        "scores": prognosig.FrozenScores(
            names, options={"e2f4": {"targets": EXPRESSION.columns[:30].to_list()}}
        ).fit(EXPRESSION),
        "pipeline": make_pipeline(
            prognosig.FrozenScores({"odx": "oncotype_dx", "own": {"MKI67": 2, "ESR1": -1}}),
            prognosig.BalancedForest(**small),
        ).fit(EXPRESSION, np.where(Y, "Deceased", "Living")),
        "signature": prognosig.ResponseSignature().fit(EXPRESSION, Y),
        "neighbours": prognosig.CorrelationKNN(20).fit(EXPRESSION, np.where(Y, "yes", "no")),
        "forest": prognosig.BalancedForest(**small).fit(PATIENTS, Y),
        "response": prognosig.ResponseApplicability(
            calibrate=True, predictability_model=LogisticRegression(), **small
        ).fit(PATIENTS, Y),
        "survival": prognosig.SurvivalApplicability(use_p_score=True, **small).fit(
            PATIENTS, TIME, Y
        ),
        "regression": prognosig.SurvivalApplicability(target="concordance", **small).fit(
            PATIENTS, TIME, Y
        ),
    }


def predictions(model, rows=slice(None)):
    if isinstance(model, Pipeline):
        return model.predict_proba(EXPRESSION[rows])
    if hasattr(model, "transform"):
        return model.transform(EXPRESSION[rows]).drop(columns="pam50").to_numpy()
    if hasattr(model, "decision_function"):
        return model.decision_function(EXPRESSION[rows])
    if hasattr(model, "predict_proba"):
        return model.predict_proba(PATIENTS[rows])
    return model.predict(PATIENTS[rows])[["p_score", "c_score"]].to_numpy()


if __name__ == "__main__":
    folder, models = FOLDER / f"format{FORMAT}", fitted()
    for name, model in models.items():
        prognosig.save_model(model, folder / f"{name}.prognosig")
    expected = {name: predictions(model, slice(5)).tolist() for name, model in models.items()}
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
