"""Exact draws from the smoothed distribution: choose a context length, then a word seen there."""

from random import Random
from typing import TYPE_CHECKING

import numpy as np

from lm.compiled import Floats, Ids
from lm.smoothing import choose_depth
from lm.vocabulary import END

if TYPE_CHECKING:
    from lm.model import NgramModel

_WORTH_KEEPING = 200  # followers


class Sampler:
    """Keeps the tables of busy contexts, so it is valid until its model changes."""

    def __init__(self) -> None:
        self._tables: dict[bytes, tuple[Ids, Floats]] = {}

    def draw(self, model: "NgramModel", opening: Ids, seed: int | None, max_tokens: int) -> Ids:
        """The ids that follow, up to the end of the sentence. The unknown word is never drawn."""
        if not model.sentence_count:
            return opening[:0]
        chance = Random(seed).random
        pool, state, discounts = model.trie.pool, model.trie.state, model.discounts
        ids = np.concatenate([opening, np.zeros(max(max_tokens, 0), np.uint32)])
        end = len(opening)
        while end < len(ids):
            depth = choose_depth(pool, state, discounts, ids, end, chance())
            words, cumulative = self._table(model, ids[end - max(depth, 0) : end])
            if depth >= 0:
                index = cumulative.searchsorted(chance() * cumulative[-1])
            elif (index := int(chance() * (len(words) + 1))) == len(words):
                continue
            if words[index] == END:
                break
            ids[end] = words[index]
            end += 1
        return ids[len(opening) : end]

    def _table(self, model: "NgramModel", context: Ids) -> tuple[Ids, Floats]:
        key = context.tobytes()
        if (table := self._tables.get(key)) is None:
            words, counts = model.followers(context, plain=False)
            table = words, (counts - model.discounts[len(context)].take(counts, mode="clip")).cumsum()
            if len(words) >= _WORTH_KEEPING:
                self._tables[key] = table
        return table
