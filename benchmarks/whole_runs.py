"""Time and peak memory of whole commands, from an empty cache. Linux only.

    python benchmarks/whole_runs.py compact quick original large own

`original` is the papers' protocol on a full-size replica of GEO, served on loopback. `own` is
notebooks 41 to 45 on a usual cohort, and on one ten times its size.
"""

import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import replica
from loopback import Server

from prognosig.catalogue import simulated
from prognosig.expression.annotation import hgnc_genes
from prognosig.expression.identifiers import packaged_resolver
from prognosig.io.locations import cache_folder
from prognosig.io.registry import sources


def measure(name, folder, arguments, **environment):
    """Memory is the sum over the command and all its kernels."""
    for source in sources().values():
        source.fetch()
    places = {
        "PROGNOSIG_CACHE": str(folder / "cache"),
        "PROGNOSIG_MIRROR": str(cache_folder() / "downloads"),
    }
    command = [Path(sys.executable).with_name("prognosig"), *arguments]
    start, peak = time.perf_counter(), 0
    with psutil.Popen(
        command, env=os.environ | places | environment, stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(
                    peak,
                    sum(
                        one.memory_info().rss
                        for one in [process, *process.children(recursive=True)]
                    ),
                )
            time.sleep(0.2)
    print(
        f"| {name} | {time.perf_counter() - start:.0f} s | {peak / 1e9:.1f} GB | exit status "
        f"{process.returncode} |",
        flush=True,
    )


def compact(folder):
    measure(
        "reproduce, compact", folder, ["reproduce", "--data", "compact", "--output", folder / "run"]
    )


def quick(folder):
    measure(
        "reproduce, compact, quick",
        folder,
        ["reproduce", "--data", "compact", "--quick", "--output", folder / "run"],
    )


def original(folder):
    replica.build(folder / "site", replica.FULL)
    with Server(folder / "site") as server:
        arguments = ["reproduce", "--data", "original", "--output", folder / "run"]
        measure("reproduce, original (replica)", folder, arguments, PROGNOSIG_BASE_URL=server.url)


def large(folder):
    genes = hgnc_genes().query("entrez != ''")
    genes = genes.iloc[np.argsort(genes["entrez"].astype(int).to_numpy())]["symbol"]
    wanted = packaged_resolver().genes["symbol"]
    genes = pd.concat([wanted, genes]).drop_duplicates()[:20000]
    rng = np.random.default_rng(0)
    with (folder / "large.tsv").open("wb") as file:
        for start in range(0, 20000, 2000):
            block = pd.DataFrame(
                rng.normal(8, 1, (2000, 10000)).round(4), genes[start : start + 2000]
            ).add_prefix("S")
            file.write(replica.tab_separated(block).split(b"\n", bool(start))[-1])
    names = "oncotype_dx,mammaprint,e2f4,endopredict,ggi,ror_s,pam50,stromal,immune"
    # Noise has no ER status to infer, and the default would ask for it.
    arguments = ["score", folder / "large.tsv", "--signatures", names, "--er", "positive"]
    for when in ("first", "again, with its annotation cached"):
        measure(f"score, 10,000 x 20,000 (a 1.6 GB matrix), {when}", folder, arguments)


def own(folder):
    for n in (300, 3000):
        cohort, x, table = simulated.breast("A", n), folder / "x.csv", folder / "patients.csv"
        cohort.expression.T.to_csv(x, float_format="%.4f")
        cohort.clinical.assign(marker=cohort.expression["MKI67"]).to_csv(table)
        (folder / "a.yml").write_text("expression: x.csv\nclinical: patients.csv\n")
        files, timed = {"expression": x, "clinical": table}, {"outcome": "event", "time": "time"}
        timed |= {"time_unit": "years"}
        for notebook, given in {
            "41": files | {"outcome": "response"},
            "42": {"table": table, "biomarker": "marker"} | timed,
            "43": files,
            "44": files | timed,
            "45": {"signature": "ggi", "cohorts": f"[{folder / 'a.yml'}]"} | timed,
        }.items():
            settings = given | {"covariates": "[age, er]"}
            arguments = [word for pair in settings.items() for word in ("-p", *pair)]
            arguments = ["run", notebook, *arguments, "--output", folder / f"run{n}"]
            measure(f"run {notebook}, {n:,} patients", folder, arguments)


if __name__ == "__main__":
    for job in sys.argv[1:]:
        with TemporaryDirectory() as scratch:
            {one.__name__: one for one in (compact, quick, original, large, own)}[job](
                Path(scratch)
            )
