"""SplitMix64 (Steele, Lea and Flood 2014) for Numba kernels.

Its whole state is one integer, so every tree and node can have its own stream. That keeps results
the same on any number of threads.
"""

import numpy as np

from prognosig.kernels import compiled

STEP = np.uint64(0x9E3779B97F4A7C15)


@compiled(inline="always")
def scramble(state: np.uint64) -> np.uint64:
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@compiled(inline="always")
def below(state: np.uint64, limit: int) -> tuple[np.uint64, np.uint64]:
    """The next state, and a uniform integer under `limit`, which must fit in 32 bits."""
    state = state + STEP
    return state, ((scramble(state) >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32)


@compiled(inline="always")
def shuffle(items: np.ndarray, state: np.uint64) -> np.uint64:
    """Fisher and Yates's shuffle, in place. Returns the next state."""
    for last in range(len(items) - 1, 0, -1):
        state, other = below(state, last + 1)
        items[np.uint64(last)], items[other] = items[other], items[np.uint64(last)]
    return state
