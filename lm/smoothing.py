"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), read straight from the trie's counts.

    P(w | h) = (count(h w) - D(count)) / total(h) + spare(h) * P(w | h without its first word)

`spare(h)` is the share that the discounts set aside. Below the shortest context lies a floor:
uniform in the plain model, or any prior that the caller gives.
"""

import math

import numpy as np

from lm.blocks import COUNT, ORDER, ROOT, START_ENTRY, entry_width, find, totals
from lm.compiled import Bytes, Floats, Ids, Ints, helper, kernel, signed
from lm.trie import locate
from lm.vocabulary import END, START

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
def _spare(pool: Ids, discounts: Floats, context: int, depth: int, width: int) -> tuple[float, int]:
    """What the discounts take from a context's counts, and the sum of those counts."""
    total, once, twice, often = totals(pool, context, width)
    return discounts[depth, 1] * once + discounts[depth, 2] * twice + discounts[depth, 3] * often, total


@kernel
def probabilities(pool: Ids, state: Ints, discounts: Floats, ids: Ids, floors: Floats) -> tuple[Floats, Bytes]:
    """Each id's probability after those before it, and the length of the longest n-gram seen there.

    START has probability 1 and opens a sentence. After END, or an unknown word, no context is left.
    `floors` holds one value for all, or one for each id.
    """
    top = state[ORDER] - 1
    results, matches = np.ones(len(ids)), np.zeros(len(ids), np.uint8)
    contexts = np.zeros(top + 2, np.int64)
    longest = 0
    stride = 0 if len(floors) == 1 else 1
    for position in range(len(ids)):
        word = signed(ids[position])
        if word == START:
            contexts[1], longest = START_ENTRY, min(1, top)
            continue
        probability, matched, context = floors[position * stride], 0, ROOT
        for depth in range(longest + 1):
            width = 2 if depth == top else 3
            spare, total = _spare(pool, discounts, context, depth, width)
            if total == 0:
                break
            # No n-gram occurs without its suffix, so one miss settles all longer ones.
            entry = find(pool, context, width, word) if matched == depth else 0
            count = signed(pool[entry + COUNT])
            probability = (count - discounts[depth, min(count, 3)] + spare * probability) / total
            matched += entry != 0
            context, contexts[depth + 1] = contexts[depth + 1], entry
        results[position], matches[position] = probability, matched
        longest = 0 if word == END else min(matched, top)
    return results, matches


@kernel
def sentence_scores(factors: Floats, ids: Ids, scores: Floats) -> None:
    """The log10 of each sentence's product, with one logarithm a sentence where that cannot underflow."""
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
    weights = np.ones(len(contexts))
    for index in range(len(contexts)):
        entry = locate(pool, state, contexts[index], 0, depth)
        spare, total = _spare(pool, discounts, entry, depth, entry_width(state, depth))
        if total:
            weights[index] = spare / total
    return weights


@kernel
def choose_depth(pool: Ids, state: Ints, discounts: Floats, ids: Ids, end: int, chance: float) -> int:
    """Draw how many words before `end` the next word is to depend on, or -1 for the floor."""
    for depth in range(min(end, state[ORDER] - 1), -1, -1):
        entry = locate(pool, state, ids, end - depth, end)
        spare, total = _spare(pool, discounts, entry, depth, entry_width(state, depth))
        if total:
            if chance * total >= spare:
                return depth
            chance *= total / spare
    return -1
