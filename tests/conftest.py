"""No test reaches the network: downloads are pointed at a loopback port that refuses them."""

import os
import socket
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from prognosig.expression.annotation import hgnc_genes, u133_plus_2_probes, u133a_probes
from prognosig.io.cache import code_fingerprint
from prognosig.io.locations import cache_folder
from prognosig.io.registry import sources

REFERENCE = Path(__file__).with_name("reference")


@pytest.fixture(scope="session", autouse=True)
def no_network():
    with socket.socket() as closed, pytest.MonkeyPatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        patch.setenv("PROGNOSIG_BASE_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        patch.setenv("NO_PROXY", "127.0.0.1")
        yield


@pytest.fixture(scope="session")
def real_files():
    folders = [
        cache_folder() / "downloads",
        *map(Path, filter(None, [os.environ.get("PROGNOSIG_MIRROR")])),
    ]
    if not all(
        any((folder / one.path).exists() for folder in folders) for one in sources().values()
    ):
        pytest.skip("needs the real files: run `prognosig fetch`, or set PROGNOSIG_MIRROR")


@pytest.fixture(scope="session")
def mirror():
    """The whole mirror, which also has format samples, and R's outputs on real data beside it."""
    folder = Path(os.environ.get("PROGNOSIG_MIRROR", "absent"))
    if not (folder / "formats").is_dir() or not (folder.parent / "oracles").is_dir():
        pytest.skip("needs a mirror with formats/, and oracles/ beside it")
    return folder


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PROGNOSIG_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("PROGNOSIG_MIRROR", raising=False)
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def from_r():
    return lambda name: pd.read_csv(REFERENCE / "r" / f"{name}.csv")


@pytest.fixture(scope="session")
def genefu_input():
    """Simulated samples x genes, and each gene's Entrez ID."""
    table = pd.read_csv(REFERENCE / "genefu" / "expression.tsv", sep="\t", index_col="symbol")
    return table.drop(columns="entrez").T, table["entrez"]


@pytest.fixture
def expression(genefu_input):
    return genefu_input[0].copy()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def seeded_cache(real_files):
    """Makes a cache folder that starts with the pinned files and their slowly parsed annotation."""
    for source in sources().values():
        source.fetch()
    hgnc_genes(), u133a_probes(), u133_plus_2_probes()
    real = cache_folder()

    def make(folder):
        for part in [
            f"steps/{code_fingerprint('expression')}",
            *(f"downloads/{one.path}" for one in sources().values()),
        ]:
            (folder / part).parent.mkdir(parents=True, exist_ok=True)
            (folder / part).symlink_to(real / part)
        return folder

    return make


@pytest.fixture
def no_pauses(monkeypatch):
    """urllib3 and pooch sleep between tries; the pauses that they asked for are listed."""
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    return pauses


@pytest.fixture
def counts(expression, rng):
    """Genes x samples, with depths that vary fivefold."""
    rates = 2 ** (expression - expression.mean() + rng.normal(0, 2, expression.shape[1]))
    depth = np.geomspace(8, 40, len(rates))[:, None]
    table = pd.DataFrame(rng.poisson(rates * depth), rates.index, rates.columns).T
    return table.rename_axis("gene")


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv", **options):
        text = content.to_csv(**options) if isinstance(content, pd.DataFrame) else content
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return save
