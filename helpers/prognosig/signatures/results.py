"""What a person needs beside a score: its place among its peers, its margin, its risk group."""

import numpy as np
import pandas as pd

from prognosig.errors import InputError
from prognosig.expression.checks import SMALLEST_REFERENCE
from prognosig.signatures.signature import Score, Signature


def percentiles(values: np.ndarray, peers: np.ndarray) -> np.ndarray:
    """The share of peers below, with ties counted as half. Too few peers give none."""
    peers = np.sort(peers[~np.isnan(peers)])
    if len(peers) < SMALLEST_REFERENCE:
        return np.full(len(values), np.nan)
    # One score, computed alone and in a batch, can differ in its last digits.
    below, upto = (peers.searchsorted(values + slack) for slack in (-1e-9, 1e-9))
    return np.where(np.isnan(values), np.nan, 50 * (below + upto) / len(peers)).round()


def peers_by_arm(score: Score) -> dict[str, list[float]]:
    peers = score.as_peers() if score.peers is None else score.peers
    numeric = peers[pd.to_numeric(peers["value"], errors="coerce").notna()]
    return {str(arm): one["value"].to_list() for arm, one in numeric.groupby("arm")}


def groups_of(values: pd.Series, signature: Signature) -> pd.Series:
    cuts = signature.risk_cuts
    if not cuts:
        raise InputError(f"{signature.title} has no published cut-off.")
    labels = ["low", "high"] if len(cuts) == 1 else ["low", "intermediate", "high"]
    return pd.cut(values, [-np.inf, *cuts, np.inf], right=False, labels=labels)


def beside(score: Score, signature: Signature) -> dict[str, np.ndarray]:
    """The further columns that suit this score, by the ending of their names."""
    if score.values.dtype == object:  # a subtype, and its correlations
        ranked = np.sort(score.details.iloc[:, 1:].to_numpy(float))
        return {"margin": ranked[:, -1] - ranked[:, -2]}
    own, places = score.as_peers(), np.full(len(score.values), np.nan)
    for arm, peers in peers_by_arm(score).items():
        rows = (own["arm"] == arm).to_numpy()
        places[rows] = percentiles(own["value"].to_numpy(float)[rows], np.array(peers))
    columns = {"percentile": places}
    if signature.limits:
        columns["clipped"] = (
            score.values.isin(signature.limits).map({True: "yes", False: "no"}).to_numpy()
        )
    if score.arms is not None:
        columns["arm"] = score.arms.to_numpy()
    if signature.has_meaningful_cut(score.coverage):
        columns["risk"] = groups_of(score.values, signature).to_numpy()
    return columns
