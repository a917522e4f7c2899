"""`make bench`: each heavy step beside its peers, on the same input and one thread.

Give names, such as `forests base`, to run only those. It fails unless most peers agree with us.
"""

import os
import sys
from pathlib import Path

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT")


def main():
    os.environ.update(dict.fromkeys(THREAD_LIMITS, "1"))
    if hasattr(os, "sched_setaffinity"):  # holds every library, and R, to one core
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    import forests
    import methods
    import timing

    jobs = {"forests": forests.run} | {job.__name__: job for job in methods.JOBS}
    print("| Job | Ours (s) | Peer | Peer (s) | Ratio | Goal |\n" + "|---" * 6 + "|")
    for name in sys.argv[1:] or jobs:
        jobs[name]()
    return int(any(sum(same) <= len(same) / 2 for same in timing.AGREEMENT.values()))


if __name__ == "__main__":
    sys.exit(main())
