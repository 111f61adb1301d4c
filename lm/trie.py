"""N-gram counts over word ids, kept as Kneser-Ney needs them while sentences come and go.

The longest n-grams, and those that begin a sentence, hold their number of occurrences. Any other
holds the number of different words seen before it. An n-gram that ends a sentence has no children,
so its block field holds its occurrences; all other plain counts follow as sums over a subtree.
"""

from collections.abc import Callable, Iterator

import numpy as np

from lm import blocks
from lm.blocks import AHEAD, BLOCK, COUNT, ORDER, RESERVE, ROOT, START_ENTRY, UNMARKED, USED, WORD_MASK

from lm.blocks import child_count, entry_width, find, insert, recount, remove, slots  # isort: skip
from lm.compiled import Ids, Ints, helper, kernel, signed
from lm.vocabulary import END, START, UNKNOWN

MAX_POOL = 1 << 32
_TILE = 128  # words
_STEP = 1 << 18  # a mebibyte of the pool
_OWN_PAGES = 33 * _STEP  # an allocation this large gets fresh pages, which cost nothing until they are used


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


@helper
def _count_unmarked(state: Ints, ids: Ids, position: int, depth: int, change: int) -> None:
    state[UNMARKED + depth] += change * (ids[position] != END and ids[position - depth] != START)


@helper
def _look_ahead(pool: Ids, top: int, words: Ids, contexts: Ints) -> None:
    """Bring the entries of the coming words into the cache together, rather than wait for each in turn."""
    for index in range(len(words)):
        contexts[index] = ROOT
    for depth in range(top + 1):
        width = 2 if depth == top else 3
        for index in range(len(words)):
            blocks.prefetch_block(pool, contexts[index])
        for index in range(len(words)):
            blocks.prefetch_entry(pool, contexts[index], width, signed(words[index]))
        for index in range(len(words) - 2 if depth < top else -1, -1, -1):
            word = signed(words[index])
            opens = word == START and depth == 0
            contexts[index + 1] = START_ENTRY if opens else find(pool, contexts[index], width, word)
        contexts[0] = 0


@kernel
def _learn(pool: Ids, state: Ints, ids: Ids, done: int) -> int:
    """Count ids from `done` on. Returns how far it came before the pool needed to grow."""
    top = state[ORDER] - 1
    contexts, coming = np.zeros(top + 2, np.int64), np.empty(_TILE, np.int64)
    longest = 0
    while longest < min(top, done) and (longest == 0 or ids[done - longest] != START):
        longest += 1
    for depth in range(longest + 1):
        contexts[depth] = locate(pool, state, ids, done - depth, done)
    for position in range(done, len(ids)):
        if position % _TILE == 0:
            _look_ahead(pool, top, ids[position : position + _TILE], coming)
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
                _count_unmarked(state, ids, position, depth, 1)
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
                    _count_unmarked(state, ids, position, depth, -1)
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
        _count_unmarked(state, row, depth, depth, 1)
        if word == END and entry_width(state, depth) == 3:
            pool[entry + BLOCK] = row[depth + 2]
    return len(rows)


@kernel
def _descend(pool: Ids, state: Ints, contexts: Ints, depth: int) -> tuple[Ints, Ints]:
    """The entries of all children of some contexts, and for each the index of its parent."""
    size = 0
    for index in range(len(contexts)):
        blocks.prefetch_block(pool, contexts[min(index + AHEAD, len(contexts) - 1)])
        size += child_count(pool, contexts[index])
    entries, parents = np.empty(size + 1, np.int64), np.empty(size + 1, np.int64)
    found, width = 0, entry_width(state, depth)
    for index in range(len(contexts)):
        blocks.prefetch_block(pool, contexts[min(index + AHEAD, len(contexts) - 1)])
        first, capacity = slots(pool, contexts[index])
        for slot in range(capacity):
            entries[found], parents[found] = first + slot * width, index
            found += pool[first + slot * width] != 0
    return entries[:size], parents[:size]


@kernel
def _occurrences(pool: Ids, state: Ints, entries: Ints, length: int) -> Ints:
    """How often some n-grams of one length occur: the sums over the leaves below their entries."""
    sums, owners = np.zeros(len(entries), np.int64), np.empty(len(entries), np.int64)
    for index in range(len(entries)):
        owners[index] = index
    while True:
        for index in range(len(entries)):
            entry = entries[index]
            if length == state[ORDER]:
                sums[owners[index]] += pool[entry + COUNT]
            elif pool[entry] == END:
                sums[owners[index]] += pool[entry + BLOCK]
            elif length == state[ORDER] - 1:
                blocks.prefetch_block(pool, entries[min(index + AHEAD, len(entries) - 1)])
                sums[owners[index]] += blocks.survey(pool, entry, 2, UNKNOWN)[1]
        if length >= state[ORDER] - 1:
            return sums
        entries, parents = _descend(pool, state, entries, length)
        for index in range(len(parents)):
            parents[index] = owners[parents[index]]
        owners, length = parents, length + 1


@kernel
def _entry(pool: Ids, state: Ints, ngram: Ids) -> Ints:
    """The n-gram's entry in an array, which is empty if there is none."""
    entries = np.empty(1, np.int64)
    entries[0] = locate(pool, state, ngram, 0, len(ngram))
    return entries[: min(entries[0], 1)]


@kernel
def _children(pool: Ids, state: Ints, context: Ids, plain: bool) -> tuple[Ids, Ints]:
    depth = len(context)
    entries = _descend(pool, state, _entry(pool, state, context), depth)[0]
    words, counts = np.empty(len(entries), np.uint32), np.empty(len(entries), np.int64)
    for index in range(len(entries)):
        words[index], counts[index] = pool[entries[index]] & WORD_MASK, pool[entries[index] + COUNT]
    if plain and not (depth and context[0] == START):
        counts = _occurrences(pool, state, entries, depth + 1)
    return words, counts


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
            self._grow()

    def _grow(self) -> None:
        needed = int(self.state[USED] + self.state[RESERVE])
        if needed > MAX_POOL:
            raise MemoryError("a model holds at most 16 GiB of counts")
        size = needed * 3 // 2 if needed < 4 * _STEP else min(max(2 * needed, _OWN_PAGES), MAX_POOL)
        larger, end = np.zeros(size, np.uint32), int(self.state[USED])
        self.pool = np.require(self.pool, requirements="O")  # an unpickled array may not own its memory
        # The old pool shrinks as it is copied, so the counts are never in memory twice.
        for start in reversed(range(0, end, _STEP)):
            larger[start:end] = self.pool[start:end]
            self.pool.resize(end := start, refcheck=False)
        self.pool = larger

    def trim(self) -> None:
        """Give back the pool's spare room."""
        self.pool = np.require(self.pool, requirements="O")
        self.pool.resize(int(self.state[USED]), refcheck=False)

    @property
    def nbytes(self) -> int:
        return self.pool.itemsize * (len(self.pool) if len(self.pool) < _OWN_PAGES else int(self.state[USED]))

    def count(self, ngram: Ids) -> int:
        """Plain occurrences of an n-gram of 1 to `order` words."""
        return sum(_occurrences(self.pool, self.state, _entry(self.pool, self.state, ngram), len(ngram)).tolist())

    def children(self, context: Ids, *, plain: bool) -> tuple[Ids, Ints]:
        """The words seen after a context shorter than `order`, with plain or Kneser-Ney counts."""
        return _children(self.pool, self.state, context, plain)

    def tallies(self) -> Ints:
        """For each order, how many n-grams have count 1, 2, 3, 4, and more."""
        table = self.state[blocks.TALLIES : blocks.FREE_LISTS].reshape(-1, blocks.TALLY_WIDTH)
        return table[: self.order, 1:]

    def unmarked(self) -> Ints:
        """For each order, how many n-grams hold no sentence marker."""
        return self.state[UNMARKED : UNMARKED + self.order]

    def tables(self) -> Iterator[Ids]:
        """For each order, a row an n-gram: its words, its count, and its occurrences if it ends a sentence.

        The rows are sorted. In the order of their hashes, they would crowd one end of a growing block.
        """
        entries, rows = np.array([ROOT], np.int64), np.zeros((1, 2), np.uint32)
        for depth in range(self.order):
            if depth == 1:
                entries, rows = np.insert(entries, 0, START_ENTRY), np.insert(rows, 0, START, axis=0)
            entries, parents = _descend(self.pool, self.state, entries, depth)
            entries = entries[(parents << blocks.WORD_BITS | self.pool[entries] & WORD_MASK).argsort()]
            contexts, rows = rows[:, :depth], np.zeros((len(entries), depth + 3), np.uint32)
            rows[:, :depth] = contexts[parents]
            rows[:, depth], rows[:, depth + 1] = self.pool[entries] & WORD_MASK, self.pool[entries + COUNT]
            if depth < self.order - 1:
                ends = rows[:, depth] == END
                rows[ends, depth + 2] = self.pool[entries[ends] + BLOCK]
            yield rows
