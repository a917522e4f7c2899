"""Timing a job and its peers on one thread, and checking that their answers agree."""

import shutil
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

AGREEMENT = defaultdict(list)  # by job, whether each peer gave our answer


class PeerAbsent(Exception):
    pass


def timed(job):
    """The best of a few runs, and the answer. The first run warms caches; a slow job runs once."""
    times = []
    while len(times) < 5 and sum(times[1:]) < 2 and (len(times) != 1 or times[0] < 8):
        start = time.perf_counter()
        answer = job()
        times.append(time.perf_counter() - start)
    return min(times), answer


def in_r(job, table=None, matrix=None, trees=0, folder=None):
    """The seconds that R reports for the job itself, and its answer."""
    if not shutil.which("Rscript"):
        raise PeerAbsent("no Rscript")
    with TemporaryDirectory() as scratch:
        folder = Path(folder or scratch)
        if table is not None:
            table.to_csv(folder / "input.csv", index=False)
        if matrix is not None:
            np.asarray(matrix).T.tofile(folder / "input.bin")
        script = Path(__file__).with_name("peers.R")
        result = subprocess.run(
            ["Rscript", script, job, folder, str(trees)],
            capture_output=True,
            text=True,
            check=False,
        )
        if "there is no package" in result.stderr:
            raise PeerAbsent("its R package is not installed")
        result.check_returncode()
        seconds, *_ = answer = np.fromfile(folder / "answer.bin")
    return seconds, answer[1:]


def compare(job, ours, peers, agree):
    """`peers` maps a name to a function that gives (seconds, answer), and the ratio we aim for."""
    seconds, answer = timed(ours)
    for name, (run, goal) in peers.items():
        try:
            their_seconds, theirs = run()
        except (PeerAbsent, ImportError) as error:
            print(f"| {job} | {seconds:.3g} | {name} | not run: {error} | | |")
            continue
        ratio, same = their_seconds / seconds, bool(agree(answer, theirs))
        AGREEMENT[job].append(same)
        aim = f"{goal}x" + " (missed)" * bool(ratio < goal)
        result = f"{ratio:.1f}x | {aim}" if same else "none: another answer | "
        print(f"| {job} | {seconds:.3g} | {name} | {their_seconds:.3g} | {result} |", flush=True)


def close(tolerance):
    return lambda ours, theirs: np.allclose(
        np.ravel(ours), np.ravel(theirs), rtol=0, atol=tolerance
    )
