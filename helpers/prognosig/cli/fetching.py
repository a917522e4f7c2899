"""`prognosig fetch`."""

from prognosig.catalogue.datasets import data_set
from prognosig.errors import INCOMPLETE, in_brief
from prognosig.io.locations import cache_folder


def fetch(data: str, cohorts: str) -> int:
    missing = data_set(data, cohorts).prepare()
    for reason in in_brief(missing.values()):
        print(f"To supply by hand: {reason}\n")
    print(f"The {data} data{' that could be had' * bool(missing)} are in {cache_folder()}.")
    return INCOMPLETE if missing else 0
