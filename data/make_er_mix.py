"""Derives the packaged constants of the ER mix from the public cohorts. Run it from anywhere."""

from prognosig import load_cohort
from prognosig.analyses import mix_constants
from prognosig.io.atomic import write_file
from prognosig.io.locations import PACKAGE
from prognosig.signatures import SIGNATURES

COHORTS = ["GSE25055", "GSE25065", "GSE20194", "METABRIC_200", "NKI", "GSE96058", "GSE173839"]

if __name__ == "__main__":
    table = mix_constants(map(load_cohort, COHORTS), [SIGNATURES["e2f4"]])
    head = (
        "# Written by data/make_er_mix.py: each gene in standard deviations of a mix that is 60%\n"
        f"# ER-positive, averaged over {', '.join(COHORTS)}.\n"
    )
    write_file(PACKAGE / "tables/er_mix.csv", (head + table.round(3).to_csv()).encode())
