"""The trie's memory: blocks of sibling entries in one uint32 pool.

An entry is [word, count] at the top order and [word, count, block] below it. The top four bits of
`word` say what kind of block holds its children: 0 to 8 entries side by side, or a hash table
behind a header of totals. Freed blocks wait on a list for their size.
"""

from lm.compiled import Ids, Ints, helper, prefetch, signed

MAX_ORDER = 6
WORD_BITS = 28
WORD_MASK = (1 << WORD_BITS) - 1
SCANNED = 8
HASHED = 15
AHEAD = 12  # how many look-ups early to ask for memory

# Fields of an entry, then of a hashed block's header.
COUNT, BLOCK = 1, 2
CAPACITY, TOTAL, ONCE, TWICE, OFTEN, HEADER = range(6)

# Address 0 means "no entry". The empty context and the sentence start have fixed entries.
ROOT, START_ENTRY, FIRST_BLOCK = 3, 6, 9

# Fields of the state array.
ORDER, USED, RESERVE, LARGEST = range(4)
UNMARKED = LARGEST + MAX_ORDER  # for each order, how many n-grams hold no sentence marker
TALLIES = UNMARKED + MAX_ORDER  # for each order, how many n-grams have count 0 (unused), 1, 2, 3, 4, more
TALLY_WIDTH = 6
FREE_LISTS = TALLIES + MAX_ORDER * TALLY_WIDTH
STATE_SIZE = FREE_LISTS + 288
MIN_RESERVE = MAX_ORDER * 64


@helper
def entry_width(state: Ints, depth: int) -> int:
    """The size of each child of a context of `depth` words."""
    return 2 if depth == state[ORDER] - 1 else 3


@helper
def slots(pool: Ids, context: int) -> tuple[int, int]:
    """The address of a context's first child slot, and the number of slots. Empty slots hold 0."""
    kind = signed(pool[context]) >> WORD_BITS
    block = signed(pool[context + BLOCK])
    if kind == HASHED:
        return block + HEADER, signed(pool[block + CAPACITY])
    return block, kind


@helper
def _home(word: int, capacity: int) -> int:
    return (((word * 0x9E3779B1) & 0xFFFFFFFF) * capacity) >> 32


@helper
def _probe(pool: Ids, first: int, capacity: int, width: int, word: int) -> int:
    """The slot of a hashed block that holds the word, or else the empty slot where it belongs."""
    slot = first + _home(word, capacity) * width
    end = first + capacity * width
    while pool[slot] != 0 and pool[slot] & WORD_MASK != word:
        slot += width
        if slot == end:
            slot = first
    return slot


@helper
def find(pool: Ids, context: int, width: int, word: int) -> int:
    """The entry of a word after a context, or 0."""
    first, capacity = slots(pool, context)
    if capacity > SCANNED:
        slot = _probe(pool, first, capacity, width, word)
        return slot if pool[slot] != 0 else 0
    for index in range(capacity):
        if pool[first + index * width] & WORD_MASK == word:
            return first + index * width
    return 0


@helper
def prefetch_block(pool: Ids, context: int) -> None:
    block = signed(pool[context + BLOCK])
    prefetch(pool, block)
    prefetch(pool, block + SCANNED)


@helper
def prefetch_entry(pool: Ids, context: int, width: int, word: int) -> None:
    """Some time after `prefetch_block`, start loading the rest of what `find` will read. It has no branch."""
    block, hashed = signed(pool[context + BLOCK]), pool[context] >> WORD_BITS == HASHED
    slot = block + HEADER + _home(word, signed(pool[block * hashed + CAPACITY])) * width
    prefetch(pool, slot)
    prefetch(pool, slot + SCANNED)


@helper
def survey(pool: Ids, context: int, width: int, word: int) -> tuple[int, int, int, int, int]:
    """In one pass: a word's entry, the sum of all counts, and how many of them are 1, 2, and 3 or more."""
    first, capacity = slots(pool, context)
    entry = total = once = twice = 0
    if capacity > SCANNED:
        block = first - HEADER
        total, once = signed(pool[block + TOTAL]), signed(pool[block + ONCE])
        entry = find(pool, context, width, word) if word else 0
        return entry, total, once, signed(pool[block + TWICE]), signed(pool[block + OFTEN])
    slot, end = first, first + capacity * width
    while slot < end:
        count = signed(pool[slot + COUNT])
        entry += slot * (pool[slot] & WORD_MASK == word)
        total += count
        once += count == 1
        twice += count == 2
        slot += width
    return entry, total, once, twice, capacity - once - twice


@helper
def _tally(pool: Ids, block: int, count: int, change: int) -> None:
    if count:
        pool[block + TOTAL] += change * count
        pool[block + TOTAL + min(count, 3)] += change


@helper
def recount(pool: Ids, state: Ints, context: int, depth: int, entry: int, change: int) -> None:
    """Change an entry's count, with its context's totals and its order's counts of counts."""
    before = signed(pool[entry + COUNT])
    after = before + change
    pool[entry + COUNT] = after
    state[TALLIES + depth * TALLY_WIDTH + min(before, 5)] -= 1
    state[TALLIES + depth * TALLY_WIDTH + min(after, 5)] += 1
    if pool[context] >> WORD_BITS == HASHED:
        block = signed(pool[context + BLOCK])
        _tally(pool, block, before, -1)
        _tally(pool, block, after, 1)


@helper
def _block_size(capacity: int, width: int) -> int:
    return capacity * width + (HEADER if capacity > SCANNED else 0)


@helper
def _free_list(size: int) -> int:
    """Small sizes have a list each. Four leading bits tell the sizes of hashed blocks apart."""
    if size <= SCANNED * 3:
        return FREE_LISTS + size
    leading, index = size - HEADER, FREE_LISTS + SCANNED * 3
    while leading >= 16:
        leading >>= 1
        index += 8
    return index + leading - 8


@helper
def _allocate(pool: Ids, state: Ints, depth: int, size: int) -> int:
    free_list = _free_list(size)
    block = state[free_list]
    if block:
        state[free_list] = pool[block]
        pool[block] = 0
    else:
        block = state[USED]
        state[USED] += size
    if size > state[LARGEST + depth]:
        # One word's update replaces at most one block an order, with one half as large again.
        state[RESERVE] += (size - state[LARGEST + depth]) * 3 // 2 + 1
        state[LARGEST + depth] = size
    return signed(block)


@helper
def _capacity_for(children: int) -> int:
    if children <= SCANNED:
        return children
    capacity = 12
    while children * 5 > capacity * 4:
        capacity = capacity * 4 // 3 if capacity % 3 == 0 else capacity * 3 // 2
    return capacity


@helper
def _move(pool: Ids, state: Ints, context: int, depth: int, children: int) -> None:
    """Move a context's entries to a block that suits that many children."""
    width = entry_width(state, depth)
    old_first, old_capacity = slots(pool, context)
    old_block = pool[context + BLOCK]
    capacity = _capacity_for(children)
    block = _allocate(pool, state, depth, _block_size(capacity, width)) if capacity else 0
    hashed = capacity > SCANNED
    if hashed:
        pool[block + CAPACITY] = capacity
    target = block - width
    for index in range(old_capacity):
        source = old_first + index * width
        if pool[source] == 0:
            continue
        if hashed:
            target = _probe(pool, block + HEADER, capacity, width, pool[source] & WORD_MASK)
            _tally(pool, block, signed(pool[source + COUNT]), 1)
        else:
            target += width
        for field in range(width):
            pool[target + field] = pool[source + field]
    if old_capacity:
        old_size = _block_size(old_capacity, width)
        for offset in range(old_size):  # so that no trace of a forgotten n-gram stays
            pool[old_block + offset] = 0
        free_list = _free_list(old_size)
        pool[old_block] = state[free_list]
        state[free_list] = old_block
    pool[context] = pool[context] & WORD_MASK | (HASHED if hashed else capacity) << WORD_BITS
    pool[context + BLOCK] = block


@helper
def child_count(pool: Ids, context: int) -> int:
    first, capacity = slots(pool, context)
    if capacity <= SCANNED:
        return capacity
    block = first - HEADER
    return signed(pool[block + ONCE] + pool[block + TWICE] + pool[block + OFTEN])


@helper
def insert(pool: Ids, state: Ints, context: int, depth: int, word: int) -> int:
    """Add an entry with count 0, which the caller raises at once. Its siblings may move."""
    width = entry_width(state, depth)
    children = child_count(pool, context) + 1
    if children * 5 > slots(pool, context)[1] * 4:
        _move(pool, state, context, depth, children)
    first, capacity = slots(pool, context)
    entry = _probe(pool, first, capacity, width, word) if capacity > SCANNED else first + (capacity - 1) * width
    pool[entry] = word
    return entry


@helper
def remove(pool: Ids, state: Ints, context: int, depth: int, entry: int) -> None:
    """Drop an entry whose count has fallen to 0. Its siblings may move."""
    width = entry_width(state, depth)
    first, capacity = slots(pool, context)
    children = child_count(pool, context) - (capacity <= SCANNED)
    if children <= SCANNED or children * 3 < capacity:
        pool[entry] = 0
        _move(pool, state, context, depth, children)
        return
    # Close the gap, so that no later probe stops short at it.
    gap = index = (entry - first) // width
    while True:
        index = (index + 1) % capacity
        word = pool[first + index * width] & WORD_MASK
        if word == 0:
            break
        if (index - _home(word, capacity)) % capacity >= (index - gap) % capacity:
            for field in range(width):
                pool[first + gap * width + field] = pool[first + index * width + field]
            gap = index
    for field in range(width):
        pool[first + gap * width + field] = 0
