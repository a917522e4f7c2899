"""The one tree-growing kernel, for two classes, with the rules of R's randomForest 4.7.

Each predictor is ranked once. To search a node, its cases are counted into a histogram over those
ranks; a bitmap finds the occupied bins where they are few. So nothing is sorted while a tree
grows, and factors and few-valued predictors take the same path.

Every node draws from its own random stream. A tree grown only along the branches that some
held-out patient reaches therefore gives exactly the votes of the whole tree.

The kernels allocate nothing and run without reference counting (`_nrt=False`). Indices are
unsigned, which spares a wrap-around check at every access.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy import uint64 as u64

from prognosig.kernels import compiled
from prognosig.random_bits import below, scramble, shuffle

MAX_LEVELS = 53  # R's limit; a split's left-hand levels are the bits of one integer
UNSEEN_LEVEL = 63  # never in that set, so it goes right, as any level absent from the node does
MAX_SAMPLES = 2**20
LEAF = -1
ROWS_AT_ONCE = 1024
REDRAWS = 100  # R redraws a tree that has no split; the bound is for data that allow none

ONE, SIX, HALF = u64(1), u64(6), u64(32)
LOW_HALF, BIT, POSITION = u64(2**32 - 1), u64(63), u64(MAX_SAMPLES - 1)
ROW, TALLY = u64(44), u64(2**44 - 1)  # a case in the bag is its row above its tally
DENSE, DENSE_ALWAYS = u64(4), u64(32)
SCANNED, SCANNED_ALWAYS = u64(4), u64(8)  # words of the bitmap: for each case, and in any node
kernel = compiled(nogil=True, error_model="numpy", _nrt=False)


class Data(NamedTuple):
    values: np.ndarray  # predictors x samples; a factor holds its level's number
    ranks: np.ndarray  # the same, as positions in `distinct`
    distinct: np.ndarray  # each predictor's sorted values
    n_ranks: np.ndarray
    is_factor: np.ndarray
    # 1, plus 2**32 for the second class: one addition counts all cases and that class's cases.
    tally: np.ndarray


class Rules(NamedTuple):
    tries: int  # R's mtry
    node_size: int
    balanced: bool


class Nodes(NamedTuple):
    feature: np.ndarray  # LEAF for a leaf
    child: np.ndarray  # the left child, with the right one next to it; a leaf's vote
    cut: np.ndarray  # a threshold, or a factor's left-hand levels as an integer below 2**53
    gain: np.ndarray

    @classmethod
    def empty(cls, size: int) -> "Nodes":
        return cls(
            np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size), np.empty(size)
        )


def require_sound(nodes: Nodes, roots: np.ndarray, n_predictors: int) -> None:
    """For trees that come from a file: every path must stay in bounds, and end."""
    size = len(nodes.feature)
    splits = np.flatnonzero(nodes.feature != LEAF)
    in_order = (
        all(array.shape == (size,) for array in nodes)
        and all(array.dtype.kind == "i" for array in (nodes.feature, nodes.child, roots))
        and ((nodes.feature >= LEAF) & (nodes.feature < n_predictors)).all()
        and ((nodes.child[splits] > splits) & (nodes.child[splits] < size - 1)).all()
        and ((roots >= 0) & (roots < size)).all()
    )
    if not in_order:
        raise ValueError("its trees are damaged")


class Scratch(NamedTuple):
    weight: np.ndarray  # each sample's bootstrap count
    bag: np.ndarray
    queries: np.ndarray
    histogram: np.ndarray
    occupied: np.ndarray
    occupied_words: np.ndarray
    listed: np.ndarray  # for each word of `occupied`: its bits, and how many come before
    bins: np.ndarray  # two rows: the best predictor so far, and the one being searched
    totals: np.ndarray
    features: np.ndarray
    stack: np.ndarray

    @classmethod
    def for_data(cls, data: Data) -> "Scratch":
        predictors, n = data.values.shape
        size = max(n, UNSEEN_LEVEL) + 1
        return cls(
            weight=np.zeros(size, u64),
            bag=np.zeros(size, u64),
            queries=np.zeros(size, u64),
            histogram=np.zeros(size, u64),
            occupied=np.zeros(size // 64 + 1, u64),
            occupied_words=np.zeros(size // 4096 + 1, u64),
            listed=np.zeros((size // 64 + 1, 2), u64),
            bins=np.zeros((2, size), np.uint32),
            totals=np.zeros((2, size), u64),
            features=np.arange(predictors, dtype=np.uint32),
            stack=np.zeros((size + predictors, 7), u64),
        )


@intrinsic
def _set_bits(context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.uint64(types.uint64), emit


@compiled(inline="always")
def goes_left(value: float, cut: float, is_factor: bool) -> np.uint64:
    return (u64(np.int64(cut)) >> u64(np.int64(value))) & ONE if is_factor else u64(value <= cut)


@kernel
def draw_bag(
    data: Data, work: Scratch, rows: np.ndarray, first: int, balanced: bool, state: np.uint64
) -> tuple[np.uint64, np.uint64]:
    """Bootstrap `rows`, whose `first` are the first class. Return distinct cases and tally."""
    size = total = u64(0)
    smaller = min(first, len(rows) - first)
    for stratum in range(2 if balanced else 1):
        start, stop = (first, len(rows)) if stratum else (0, first if balanced else len(rows))
        for _ in range(smaller if balanced else len(rows)):
            state, pick = below(state, stop - start)
            row = rows[u64(start) + pick]
            work.weight[row] += ONE
    for row in rows:
        tally = work.weight[row] * data.tally[row]
        work.bag[size] = (u64(row) << ROW) | tally
        size += u64(tally != 0)
        total += tally
    return size, total


@compiled(inline="always")
def _dense_bins(
    ranks: np.ndarray,
    n_ranks: np.uint64,
    work: Scratch,
    start: np.uint64,
    stop: np.uint64,
    slot: np.uint64,
) -> np.uint64:
    """List the ranks present in a node, in order, with the running tally; return how many."""
    for position in range(start, stop):
        case = work.bag[position]
        work.histogram[ranks[case >> ROW]] += case & TALLY
    count = running = u64(0)
    for rank in range(n_ranks):
        tally, work.histogram[rank] = work.histogram[rank], 0
        running += tally
        work.bins[slot, count], work.totals[slot, count] = rank, running
        count += u64(tally != 0)
    return count


@compiled(inline="always")
def _list_word(work: Scratch, index: np.uint64, count: np.uint64) -> np.uint64:
    word, work.occupied[index] = work.occupied[index], 0
    work.listed[index, 0], work.listed[index, 1] = word, count
    return count + _set_bits(word)


@compiled(inline="always")
def _sparse_bins(
    ranks: np.ndarray, work: Scratch, start: np.uint64, stop: np.uint64, slot: np.uint64
) -> np.uint64:
    """The same, for a node with far fewer cases than the predictor has ranks.

    Each rank sets a bit, and the number of set bits below it is then its place in the list.
    """
    for position in range(start, stop):
        rank = u64(ranks[work.bag[position] >> ROW])
        work.occupied[rank >> SIX] |= ONE << (rank & BIT)
    count, n_words = u64(0), u64(len(work.occupied))
    # Reading every word takes no guessing by the processor, so it beats skipping the empty ones.
    if n_words <= SCANNED * (stop - start) + SCANNED_ALWAYS:
        for word in range(n_words):
            count = _list_word(work, u64(word), count)
    else:
        for position in range(start, stop):
            index = u64(ranks[work.bag[position] >> ROW]) >> SIX
            work.occupied_words[index >> SIX] |= ONE << (index & BIT)
        for block in range(u64(len(work.occupied_words))):
            words, work.occupied_words[block] = work.occupied_words[block], u64(0)
            while words:
                count = _list_word(work, (block << SIX) | _set_bits(~words & (words - ONE)), count)
                words &= words - ONE
    for position in range(start, stop):
        case = work.bag[position]
        rank = u64(ranks[case >> ROW])
        lower = work.listed[rank >> SIX, 0] & ((ONE << (rank & BIT)) - ONE)
        place = work.listed[rank >> SIX, 1] + _set_bits(lower)
        work.bins[slot, place] = rank
        work.histogram[place] += case & TALLY
    running = u64(0)
    for place in range(count):
        running += work.histogram[place]
        work.totals[slot, place], work.histogram[place] = running, 0
    return count


@compiled(inline="always")
def _order_by_share(work: Scratch, slot: np.uint64, count: np.uint64) -> None:
    """With two classes, the best partition of levels is a cut in this order (Breiman 1984)."""
    for back in range(ONE, count):
        work.totals[slot, count - back] -= work.totals[slot, count - back - ONE]
    for unsorted in range(ONE, count):
        position = u64(unsorted)
        level, tally = work.bins[slot, position], work.totals[slot, position]
        while position:
            before = work.totals[slot, position - ONE]
            if (before >> HALF) * (tally & LOW_HALF) <= (tally >> HALF) * (before & LOW_HALF):
                break
            work.bins[slot, position] = work.bins[slot, position - ONE]
            work.totals[slot, position] = before
            position -= ONE
        work.bins[slot, position], work.totals[slot, position] = level, tally
    for place in range(ONE, count):
        work.totals[slot, place] += work.totals[slot, place - ONE]


@compiled(inline="always")
def _is_mixed(tally: np.uint64) -> bool:
    return bool((tally >> HALF != 0) & (tally >> HALF != tally & LOW_HALF))


@compiled(inline="always")
def _as_float(count: np.uint64) -> float:
    """Exact below 2**52 and, unlike a conversion, open to the processor's vector instructions."""
    return u64(count | u64(0x4330000000000000)).view(np.float64) - 2.0**52


@compiled(inline="always")
def _merit(left: np.uint64, total: np.uint64) -> float:
    """The Gini decrease of a split, times half the node's size."""
    size, left_size = _as_float(total & LOW_HALF), _as_float(left & LOW_HALF)
    excess = _as_float(left >> HALF) * size - _as_float(total >> HALF) * left_size
    return excess * excess / (left_size * (size - left_size))


@compiled(inline="always")
def _best_cut(
    work: Scratch, slot: np.uint64, count: np.uint64, total: np.uint64, salt: np.uint64
) -> np.uint64:
    """The top merit, its lowest bits replaced by its salted position: ties break at random."""
    best = np.int64(0)
    for position in range(count - ONE):
        merit = np.float64(_merit(work.totals[slot, position], total)).view(u64)
        best = max(best, np.int64((merit & ~POSITION) | (position ^ salt)))
    return u64(best)


@compiled(inline="always")
def _grow(
    data: Data,
    rules: Rules,
    work: Scratch,
    nodes: Nodes,
    root: np.uint64,
    size: np.uint64,
    total: np.uint64,
    n_queries: np.uint64,
    state: np.uint64,
    votes: np.ndarray,
    whole: bool,
    last_draw: bool,
) -> np.uint64:
    """Grow from the bag, adding each query's vote. Return the next free node; `root` if unsplit."""
    bag, queries, stack, features = work.bag, work.queries, work.stack, work.features
    node, free, depth = root, root + ONE, u64(0)
    start, stop, first_query, last_query = u64(0), size, u64(0), n_queries
    while True:
        cases, second = total & LOW_HALF, total >> HALF
        feature, slot, best, position, n_bins = LEAF, u64(0), u64(0), u64(0), u64(0)
        if _is_mixed(total) and stop - start > u64(rules.node_size):
            for attempt in range(u64(rules.tries)):
                state, pick = below(state, u64(len(features)) - attempt)
                pick += attempt
                candidate = features[pick]
                features[pick], features[attempt] = features[attempt], candidate
                stack[depth + attempt, 0] = pick
                ranks, n_ranks = data.ranks[candidate], data.n_ranks[candidate]
                if n_ranks <= DENSE * (stop - start) + DENSE_ALWAYS:
                    count = _dense_bins(ranks, n_ranks, work, start, stop, slot ^ ONE)
                else:
                    count = _sparse_bins(ranks, work, start, stop, slot ^ ONE)
                if count < 2:
                    continue
                if data.is_factor[candidate]:
                    _order_by_share(work, slot ^ ONE, count)
                salt = scramble(state) & POSITION
                key = _best_cut(work, slot ^ ONE, count, total, salt)
                if feature == LEAF or key & ~POSITION > best:
                    feature, slot, n_bins = int(np.int64(candidate)), slot ^ ONE, count
                    best, position = key & ~POSITION, (key & POSITION) ^ salt
            for undo in range(rules.tries - 1, -1, -1):
                pick = stack[depth + u64(undo), 0]
                features[pick], features[u64(undo)] = features[u64(undo)], features[pick]

        nodes.feature[node] = feature
        descend = False
        if feature == LEAF:
            if node == root and not last_draw:
                return root
            # R's tie-break counts the first class twice, so the second wins a third of ties.
            wins_tie = u64(below(state, 3)[1] == 0)
            vote = u64(second + second + wins_tie > cases)
            nodes.child[node], nodes.cut[node], nodes.gain[node] = vote, 0.0, 0.0
            for query in range(first_query, last_query):
                votes[queries[query] >> ROW, vote] += 1
        else:
            column = u64(feature)
            is_factor, left = data.is_factor[column], work.totals[slot, position]
            nodes.gain[node] = 2 * _merit(left, total) / float(np.int64(cases))
            if is_factor:
                lower = upper = u64(0)
                for index in range(n_bins):
                    level = ONE << u64(work.bins[slot, index])
                    lower |= level if index <= position else u64(0)
                    upper |= level if index > position else u64(0)
                # As in R, the side with the last level is the right one, where absent levels go.
                left = total - left if lower > upper else left
                cut = rank_cut = float(np.int64(min(lower, upper)))
            else:
                low = data.distinct[column, work.bins[slot, position]]
                high = data.distinct[column, work.bins[slot, position + ONE]]
                cut = low / 2 + high / 2
                cut, rank_cut = cut if cut < high else low, float(work.bins[slot, position])
            nodes.cut[node], nodes.child[node] = cut, free
            middle = start
            if _is_mixed(left) or _is_mixed(total - left):
                middle = _partition(bag, start, stop, data.ranks[column], rank_cut, is_factor)
            split = _partition(
                queries, first_query, last_query, data.values[column], cut, is_factor
            )
            stack[depth, 0], stack[depth, 1], stack[depth, 2] = free + ONE, middle, stop
            stack[depth, 3], stack[depth, 4], stack[depth, 5] = split, last_query, total - left
            stack[depth, 6] = scramble(state + ONE)
            depth += u64(whole or split < last_query)
            node, stop, last_query, total, state = free, middle, split, left, scramble(~state)
            free += u64(2)
            descend = whole or first_query < split
        if not descend:
            if depth == 0:
                return free
            depth -= ONE
            node, start, stop = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            first_query, last_query = stack[depth, 3], stack[depth, 4]
            total, state = stack[depth, 5], stack[depth, 6]


@compiled(inline="always")
def _partition(
    rows: np.ndarray,
    start: np.uint64,
    stop: np.uint64,
    values: np.ndarray,
    cut: float,
    factor: bool,
) -> np.uint64:
    """Move the rows that go left to the front, without a branch on the data."""
    middle = start
    for position in range(start, stop):
        row = rows[position]
        rows[position], rows[middle] = rows[middle], row
        middle += goes_left(values[row >> ROW], cut, factor)
    return middle


@kernel
def grow_trees(
    data: Data,
    rules: Rules,
    work: Scratch,
    rows: np.ndarray,
    first: int,
    held_out: np.ndarray,
    seeds: np.ndarray,
    nodes: Nodes,
    roots: np.ndarray,
    votes: np.ndarray,
    whole: bool,
) -> np.uint64:
    """Grow a tree per seed on `rows`, adding to `votes` (samples x 2). Return the nodes used.

    With `whole`, trees are kept in `nodes`, the out-of-bag rows vote, and `seeds` ends up holding
    the seed of each tree's bag. Otherwise the `held_out` rows vote, and nothing is kept.
    """
    root = u64(0)
    for tree in range(len(seeds)):
        seed = seeds[tree]
        for draw in range(REDRAWS):
            size, total = draw_bag(data, work, rows, first, rules.balanced, seed)
            n_queries = u64(0)
            for row in rows if whole else held_out:
                work.queries[n_queries] = u64(row) << ROW
                n_queries += u64(work.weight[row] == 0)
            end = _grow(
                data, rules, work, nodes, root, size, total, n_queries, scramble(seed), votes,
                whole, draw == REDRAWS - 1,
            )  # fmt: skip
            for position in range(size):
                work.weight[work.bag[position] >> ROW] = 0
            if end != root:
                break
            seed = scramble(~seed)
        if whole:
            seeds[tree], roots[tree], root = seed, root, end
    return root


@compiled(inline="always")
def _find_leaves(
    samples: np.ndarray,
    is_factor: np.ndarray,
    nodes: Nodes,
    root: int,
    rows: np.ndarray,
    leaves: np.ndarray,
) -> None:
    """Set `leaves` for `rows`, which is used up. All move down a level at a time, so that the
    processor can overlap their memory reads."""
    for row in rows:
        leaves[row] = root
    moving = u64(len(rows) if nodes.feature[root] != LEAF else 0)
    while moving:
        still = u64(0)
        for position in range(moving):
            row = rows[position]
            node = leaves[row]
            column = u64(nodes.feature[node])
            left = goes_left(samples[row, column], nodes.cut[node], is_factor[column])
            child = u64(nodes.child[node]) + ONE - left
            leaves[row], rows[still] = child, row
            still += u64(nodes.feature[child] != LEAF)
        moving = still


@compiled(nogil=True)
def sum_leaves(
    samples: np.ndarray, is_factor: np.ndarray, nodes: Nodes, roots: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """Each sample's sum of `values` over the leaves it reaches; a row per sample."""
    votes = np.zeros(len(samples))
    rows, leaves = np.empty(ROWS_AT_ONCE, np.uint32), np.empty(ROWS_AT_ONCE, np.uint32)
    for start in range(0, len(samples), ROWS_AT_ONCE):
        block, block_votes = samples[start : start + ROWS_AT_ONCE], votes[start:]
        for root in roots:
            for row in range(len(block)):
                rows[row] = row
            _find_leaves(block, is_factor, nodes, root, rows[: len(block)], leaves)
            for row in range(len(block)):
                block_votes[row] += values[leaves[row]]
    return votes


@compiled(nogil=True)
def out_of_bag_leaves(
    data: Data,
    work: Scratch,
    rows: np.ndarray,
    first: int,
    balanced: bool,
    seeds: np.ndarray,
    nodes: Nodes,
    roots: np.ndarray,
) -> np.ndarray:
    """Trees x samples: the leaf of each out-of-bag sample, and LEAF for those in the bag."""
    leaves = np.full((len(seeds), len(rows)), LEAF, np.int32)
    for tree in range(len(seeds)):
        outside = _out_of_bag(data, work, rows, first, balanced, seeds[tree])
        _find_leaves(data.values.T, data.is_factor, nodes, roots[tree], outside, leaves[tree])
    return leaves


@compiled(nogil=True)
def permutation_losses(
    data: Data,
    work: Scratch,
    rows: np.ndarray,
    first: int,
    balanced: bool,
    seeds: np.ndarray,
    nodes: Nodes,
    roots: np.ndarray,
) -> np.ndarray:
    """For each predictor, the sum over trees of the accuracy lost, and of its square.

    It is permuted among a tree's out-of-bag samples. A tree that does not use it loses nothing.
    """
    sums, leaves = np.zeros((2, len(data.values))), np.empty(len(rows), np.int32)
    samples, ends = data.values.copy().T, np.append(roots[1:], len(nodes.feature))
    for tree, root in enumerate(roots):
        outside, intact = _out_of_bag(data, work, rows, first, balanced, seeds[tree]), 0
        for column in np.unique(nodes.feature[root : ends[tree]]):  # LEAF comes first
            if column != LEAF:
                donors = outside.copy()
                shuffle(donors, scramble(seeds[tree] + u64(column + 2)))
                for index, row in enumerate(outside):
                    samples[row, column] = data.values[column, donors[index]]
            _find_leaves(samples, data.is_factor, nodes, root, outside.copy(), leaves)
            right = 0
            for row in outside:
                right += nodes.child[leaves[row]] == (data.tally[row] > ONE)
            if column == LEAF:
                intact = right
            else:
                loss = (intact - right) / max(len(outside), 1)
                sums[0, column] += loss
                sums[1, column] += loss * loss
                for row in outside:
                    samples[row, column] = data.values[column, row]
    return sums


@compiled(nogil=True)
def _out_of_bag(
    data: Data, work: Scratch, rows: np.ndarray, first: int, balanced: bool, seed: np.uint64
) -> np.ndarray:
    draw_bag(data, work, rows, first, balanced, seed)
    outside = np.flatnonzero(work.weight[: len(rows)] == 0)
    work.weight[:] = 0
    return outside
