"""Published scores, fixed on a reference cohort so that they can be given to one new patient."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import pandas as pd

from prognosig.errors import require_known
from prognosig.expression.genes import GeneResolver
from prognosig.signatures.matching import packaged_table
from prognosig.signatures.scoring import COLUMNS, PAM50, SIGNATURES, require_er_mix, score


class FrozenScores:
    """`score`, with its reference kept. A sample gets the same result alone as in any batch.

    It holds the reference's values of the signatures' genes, without sample IDs. The arguments are
    those of `score`.
    """

    def __init__(
        self,
        signatures: Sequence[str],
        *,
        allow_partial: bool = False,
        options: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        self.signatures = [signatures] if isinstance(signatures, str) else list(signatures)
        self.allow_partial = allow_partial
        self.options = {name: dict(settings) for name, settings in (options or {}).items()}

    def fit(self, reference: pd.DataFrame, clinical: pd.DataFrame | None = None) -> Self:
        tables = [packaged_table(PAM50.table)]
        self.e2f4_ = None
        for name in self.signatures:
            require_known(name, COLUMNS, "signature")
            settings = dict(self.options.get(name, {}))
            if name in ("pam50", "ror_s"):
                require_er_mix(clinical, reference.index, settings.get("scaling"), name)
            if name == "e2f4":
                from prognosig.signatures.e2f4 import E2F4Reference, target_table

                tables.append(target_table(settings.pop("targets", None)))
                self.e2f4_, _ = E2F4Reference.fit(reference, tables[-1], **settings)
            elif name in SIGNATURES:
                tables.append(packaged_table(SIGNATURES[name].table))
        matches = zip(
            *(GeneResolver(table).resolve(reference.columns) for table in tables), strict=True
        )
        probes = reference.columns.isin(
            [probe for table in tables for probe in table.get("probe", ())]
        )
        self.reference_ = reference.loc[:, probes | [any(genes) for genes in matches]]
        if "grade" not in self.options.get("ggi", {}):
            self.reference_ = self.reference_.reset_index(drop=True)
        return self

    def transform(
        self,
        expression: pd.DataFrame,
        clinical: pd.DataFrame | None = None,
        *,
        skip_unscorable: bool = False,
    ) -> pd.DataFrame:
        options = dict(self.options)
        if self.e2f4_:
            options["e2f4"] = {**options.get("e2f4", {}), "fitted": self.e2f4_}
        return score(
            expression,
            self.signatures,
            clinical,
            self.reference_,
            allow_partial=self.allow_partial,
            options=options,
            skip_unscorable=skip_unscorable,
        )
