"""N-gram counts over word ids, kept as Kneser-Ney needs them while sentences come and go.

The longest n-grams, and those that begin a sentence, hold their number of occurrences. Any other
holds the number of different words seen before it. An n-gram that ends a sentence has no children,
so its block field holds its occurrences; all other plain counts follow as sums over a subtree.

The kernels live in one file because numba's cache notices changes to a kernel's own file only:
after editing blocks.py, touch this file and smoothing.py.
"""

from collections.abc import Callable

import numpy as np

from lm import blocks
from lm.blocks import BLOCK, COUNT, ORDER, RESERVE, ROOT, START_ENTRY, USED, WORD_MASK

from lm.blocks import entry_width, find, insert, recount, remove, slots  # isort: skip
from lm.compiled import Ids, Ints, helper, kernel, signed
from lm.vocabulary import END, START

MAX_POOL = 1 << 32


@helper
def _lacks_room(pool: Ids, state: Ints) -> bool:
    return state[USED] + state[RESERVE] > len(pool)  # type: ignore[no-any-return]


@helper
def locate(pool: Ids, state: Ints, ids: Ids, begin: int, end: int) -> int:
    """The entry of the n-gram ids[begin:end], or 0."""
    entry = ROOT
    for depth in range(end - begin):
        word = signed(ids[begin + depth])
        if word == START and depth == 0:
            entry = START_ENTRY
        elif entry:
            entry = find(pool, entry, entry_width(state, depth), word)
    return entry


@kernel
def _learn(pool: Ids, state: Ints, ids: Ids, done: int) -> int:
    """Count ids from `done` on. Returns how far it came before the pool needed to grow."""
    top = state[ORDER] - 1
    contexts = np.zeros(top + 2, np.int64)
    longest = 0
    while longest < min(top, done) and (longest == 0 or ids[done - longest] != START):
        longest += 1
    for depth in range(longest + 1):
        contexts[depth] = locate(pool, state, ids, done - depth, done)
    for position in range(done, len(ids)):
        word = signed(ids[position])
        if word == START:
            contexts[1], longest = START_ENTRY, min(1, top)
            continue
        if _lacks_room(pool, state):
            return position
        counted = True
        # Longest first: an insertion then moves only contexts that are already dealt with.
        for depth in range(longest, -1, -1):
            context = contexts[depth]
            entry = find(pool, context, 2 if depth == top else 3, word)
            is_new = entry == 0
            if is_new:
                entry = insert(pool, state, context, depth, word)
            if counted:
                recount(pool, state, context, depth, entry, 1)
            if word == END and depth < top:
                pool[entry + BLOCK] += 1
            counted = is_new
            contexts[depth + 1] = entry
        longest = min(longest + 1, top)
    return len(ids)


@kernel
def _forget(pool: Ids, state: Ints, ids: Ids, done: int) -> int:
    """Undo `_learn` from the last id backwards, so that an entry outlives its children."""
    top = state[ORDER] - 1
    for position in range(len(ids) - 1 - done, -1, -1):
        word = signed(ids[position])
        if word == START:
            continue
        if _lacks_room(pool, state):
            return len(ids) - 1 - position
        longest = 0
        while longest < top and ids[position - longest] != START:
            longest += 1
        counted = True
        for depth in range(longest, -1, -1):
            context = locate(pool, state, ids, position - depth, position)
            entry = find(pool, context, entry_width(state, depth), word) if context else 0
            if entry == 0:
                raise ValueError("an n-gram to forget was never counted")
            if word == END and depth < top:
                pool[entry + BLOCK] -= 1
            if counted:
                recount(pool, state, context, depth, entry, -1)
                counted = pool[entry + COUNT] == 0
                if counted:
                    remove(pool, state, context, depth, entry)
    return len(ids)


@kernel
def _restore(pool: Ids, state: Ints, rows: Ids, done: int) -> int:
    depth = rows.shape[1] - 3
    for index in range(done, len(rows)):
        if _lacks_room(pool, state):
            return index
        row = rows[index]
        word, count = signed(row[depth]), signed(row[depth + 1])
        context = locate(pool, state, row, 0, depth)
        usable = context != 0 and pool[context] != END and word >= END and count > 0
        if not usable or find(pool, context, entry_width(state, depth), word):
            raise ValueError("the n-grams do not form a model")
        entry = insert(pool, state, context, depth, word)
        recount(pool, state, context, depth, entry, count)
        if word == END and entry_width(state, depth) == 3:
            pool[entry + BLOCK] = row[depth + 2]
    return len(rows)


@helper
def _occurrences(pool: Ids, state: Ints, entry: int, length: int, stack: Ints) -> int:
    """How often the n-gram of that length occurs: the sum over the leaves below its entry."""
    total, depth = 0, length
    stack[2 * depth], stack[2 * depth + 1] = entry, 1
    while depth >= length:
        if stack[2 * depth + 1] == 0:
            depth -= 1
            continue
        entry = stack[2 * depth]
        stack[2 * depth] += entry_width(state, depth - 1)
        stack[2 * depth + 1] -= 1
        if pool[entry] == 0:
            continue
        if depth == state[ORDER]:
            total += pool[entry + COUNT]
        elif pool[entry] == END:
            total += pool[entry + BLOCK]
        else:
            depth += 1
            stack[2 * depth], stack[2 * depth + 1] = slots(pool, entry)
    return total


@kernel
def _count(pool: Ids, state: Ints, ngram: Ids) -> int:
    entry = locate(pool, state, ngram, 0, len(ngram))
    return _occurrences(pool, state, entry, len(ngram), np.empty(16, np.int64)) if entry else 0


@kernel
def _children(pool: Ids, state: Ints, context: Ids, plain: bool) -> tuple[Ids, Ints]:
    depth = len(context)
    entry = locate(pool, state, context, 0, depth)
    size = blocks.child_count(pool, entry)
    words, counts, stack = np.empty(size, np.uint32), np.empty(size, np.int64), np.empty(16, np.int64)
    summed = plain and not (depth and context[0] == START)
    first, capacity = slots(pool, entry)
    found = 0
    for index in range(capacity):
        child = first + index * entry_width(state, depth)
        if pool[child]:
            words[found] = pool[child] & WORD_MASK
            counts[found] = _occurrences(pool, state, child, depth + 1, stack) if summed else pool[child + COUNT]
            found += 1
    return words, counts


@kernel
def _extend(pool: Ids, state: Ints, contexts: Ids, rows: Ids) -> None:
    depth, found = contexts.shape[1], 0
    width = entry_width(state, depth)
    for index in range(len(contexts)):
        first, capacity = slots(pool, locate(pool, state, contexts[index], 0, depth))
        for child in range(first, first + capacity * width, width):
            if pool[child]:
                for column in range(depth):
                    rows[found, column] = contexts[index, column]
                rows[found, depth] = pool[child] & WORD_MASK
                rows[found, depth + 1] = pool[child + COUNT]
                rows[found, depth + 2] = pool[child + BLOCK] if pool[child] == END and width == 3 else 0
                found += 1


class CountTrie:
    """Takes runs of ids in which every sentence stands between START and END."""

    def __init__(self, order: int) -> None:
        self.order = order
        self.pool: Ids = np.zeros(1024, np.uint32)
        self.state: Ints = np.zeros(blocks.STATE_SIZE, np.int64)
        self.state[[ORDER, USED, RESERVE]] = order, blocks.FIRST_BLOCK, blocks.MIN_RESERVE

    def learn(self, ids: Ids) -> None:
        self._update(_learn, ids)

    def forget(self, ids: Ids) -> None:
        self._update(_forget, ids)

    def restore(self, rows: Ids) -> None:
        """Take back one order's rows from `tables`, lowest order first."""
        self._update(_restore, rows)

    def _update(self, update: Callable[[Ids, Ints, Ids, int], int], items: Ids) -> None:
        done = 0
        while (done := update(self.pool, self.state, items, done)) < len(items):
            needed = int(self.state[USED] + self.state[RESERVE])
            size = needed + needed // 32 + 1024
            if size > MAX_POOL:
                raise MemoryError("a model holds at most 16 GiB of counts")
            # In place and in small steps: realloc remaps a large array without a second copy.
            self.pool.resize(size, refcheck=False)

    def count(self, ngram: Ids) -> int:
        """Plain occurrences of an n-gram of 1 to `order` words."""
        return _count(self.pool, self.state, ngram)

    def children(self, context: Ids, *, plain: bool) -> tuple[Ids, Ints]:
        """The words seen after a context shorter than `order`, with plain or Kneser-Ney counts."""
        return _children(self.pool, self.state, context, plain)

    def tallies(self) -> Ints:
        """For each order, how many n-grams have count 1, 2, 3, 4, and more."""
        table = self.state[blocks.TALLIES : blocks.FREE_LISTS].reshape(-1, blocks.TALLY_WIDTH)
        return table[: self.order, 1:]

    def tables(self) -> list[Ids]:
        """For each order, a row an n-gram: its words, its count, and its occurrences if it ends a sentence."""
        tables: list[Ids] = []
        contexts = np.empty((1, 0), np.uint32)
        for length, size in enumerate(self.tallies().sum(axis=1), 1):
            rows = np.empty((size, length + 2), np.uint32)
            _extend(self.pool, self.state, contexts, rows)
            tables.append(rows)
            contexts = np.ascontiguousarray(rows[:, :length])
            if length == 1:
                contexts = np.vstack([contexts, np.array([[START]], np.uint32)])
        return tables
