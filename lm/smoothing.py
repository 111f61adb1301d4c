"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), read straight from the trie's counts.

    P(w | h) = (count(h w) - D(count)) / total(h) + spare(h) * P(w | h without its first word)

`spare(h)` is the share that the discounts set aside. Below the shortest context lies a floor:
uniform in the plain model, or any prior that the caller gives.
"""

import math

import numpy as np

from lm import blocks
from lm.blocks import AHEAD, COUNT, ORDER, ROOT, START_ENTRY, entry_width, find, survey
from lm.compiled import Bytes, Floats, Ids, Ints, helper, kernel, signed
from lm.trie import locate
from lm.vocabulary import END, START, UNKNOWN

DEFAULT_DISCOUNTS = (0.5, 1.0, 1.5)


def estimate_discounts(tallies: Ints) -> Floats:
    """Equation 26. Row n-1 holds what a count of 0, 1, 2, and 3 or more loses at order n."""
    return np.array([(0.0, *_discounts(*row[:4])) for row in tallies.tolist()])


def _discounts(n1: int, n2: int, n3: int, n4: int) -> tuple[float, ...]:
    if not (n1 and n2 and n3):
        return DEFAULT_DISCOUNTS
    # Whole numbers decide the signs, so that rounding cannot turn a discount of 0 into a usable one.
    scale = n1 + 2 * n2
    amounts = (n1 / scale, (2 * n2 * scale - 3 * n1 * n3) / (n2 * scale), (3 * n3 * scale - 4 * n1 * n4) / (n3 * scale))
    return amounts if min(amounts) > 0 else DEFAULT_DISCOUNTS


@helper
def _spare(pool: Ids, discounts: Floats, context: int, depth: int, width: int, word: int) -> tuple[float, int, int]:
    """What the discounts take from a context's counts, the sum of those counts, and a word's entry there."""
    entry, total, once, twice, often = survey(pool, context, width, word)
    return discounts[depth, 1] * once + discounts[depth, 2] * twice + discounts[depth, 3] * often, total, entry


@helper
def _interpolated(
    pool: Ids, discounts: Floats, entry: int, depth: int, spare: float, total: int, lower: float
) -> float:
    count = signed(pool[entry + COUNT])
    return (count - discounts[depth, min(count, 3)] + spare * lower) / total  # type: ignore[no-any-return]


@kernel
def probabilities(pool: Ids, state: Ints, discounts: Floats, ids: Ids, floors: Floats) -> tuple[Floats, Bytes]:
    """Each id's probability after those before it, and the length of the longest n-gram seen there.

    START has probability 1 and opens a sentence. After END, or an unknown word, no context is left.
    `floors` holds one value for all, or one for each id.
    """
    size, stride = len(ids), min(len(floors) - 1, 1)
    results, matches = np.empty(size, np.float64), np.empty(size, np.uint8)
    # An order at a time, over the places that have a context that long: no look-up then waits for another.
    places, contexts, words = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, np.uint32)
    for place in range(size):
        results[place], matches[place] = floors[place * stride], 0
        places[place], contexts[place], words[place] = place, ROOT, ids[place]
    for depth in range(state[ORDER]):
        width, kept = entry_width(state, depth), 0
        for index in range(size):
            if index + 2 * AHEAD < size:
                blocks.prefetch_block(pool, contexts[index + 2 * AHEAD])
                blocks.prefetch_entry(pool, contexts[index + AHEAD], width, signed(words[index + AHEAD]))
            place, context, word = places[index], contexts[index], signed(words[index])
            if word == START:
                results[place], entry = 1, START_ENTRY if depth == 0 else 0
            else:
                # No n-gram occurs without its suffix, so one miss settles all longer ones.
                sought = word * (matches[place] == depth)
                spare, total, entry = _spare(pool, discounts, context, depth, width, sought)
                matches[place] += entry != 0
                if total:
                    results[place] = _interpolated(pool, discounts, entry, depth, spare, total, results[place])
            if place + 1 < len(ids):
                places[kept], contexts[kept], words[kept] = place + 1, entry, ids[place + 1]
                kept += (entry != 0) & (word != END)
        size = kept
    return results, matches


@kernel
def next_probabilities(pool: Ids, state: Ints, discounts: Floats, context: Ids, words: Ids, results: Floats) -> None:
    """Turn each word's floor in `results` into its probability after the same context."""
    for depth in range(min(len(context) + 1, state[ORDER])):
        width, entry = entry_width(state, depth), locate(pool, state, context, len(context) - depth, len(context))
        spare, total = _spare(pool, discounts, entry, depth, width, UNKNOWN)[:2]
        if total == 0:
            return
        for index in range(len(words)):
            found = find(pool, entry, width, signed(words[index]))
            results[index] = _interpolated(pool, discounts, found, depth, spare, total, results[index])


@kernel
def sentence_scores(pool: Ids, state: Ints, discounts: Floats, ids: Ids, floor: float, scores: Floats) -> None:
    """The log10 of each sentence's probability, with one logarithm a sentence where that cannot underflow."""
    floors = np.empty(1, np.float64)
    floors[0] = floor
    factors = probabilities(pool, state, discounts, ids, floors)[0]
    sentence, product, score = 0, 1.0, 0.0
    for position in range(len(ids)):
        product *= factors[position]
        if ids[position] == END:
            scores[sentence] = score + math.log10(product)
            sentence, product, score = sentence + 1, 1.0, 0.0
        elif product < 1e-150:
            product, score = 1.0, score + math.log10(product)


@kernel
def backoff_weights(pool: Ids, state: Ints, discounts: Floats, contexts: Ids) -> Floats:
    """spare(h) for each row h, which is 1 where nothing was seen after it."""
    depth = contexts.shape[1]
    weights = np.empty(len(contexts), np.float64)
    for index in range(len(contexts)):
        entry = locate(pool, state, contexts[index], 0, depth)
        spare, total = _spare(pool, discounts, entry, depth, entry_width(state, depth), UNKNOWN)[:2]
        weights[index] = spare / total if total else 1
    return weights


@kernel
def choose_depth(pool: Ids, state: Ints, discounts: Floats, ids: Ids, end: int, chance: float) -> int:
    """Draw how many words before `end` the next word is to depend on, or -1 for the floor."""
    for depth in range(min(end, state[ORDER] - 1), -1, -1):
        entry = locate(pool, state, ids, end - depth, end)
        spare, total = _spare(pool, discounts, entry, depth, entry_width(state, depth), UNKNOWN)[:2]
        if total:
            if chance * total >= spare:
                return depth
            chance *= total / spare
    return -1
