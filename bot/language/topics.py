"""What a text is about, as the company that its words keep: an n-gram forgets all but the last few."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bot.language.index import PhraseIndex, is_filler
from bot.language.knowledge import Knowledge
from bot.language.lexicon import lexicon
from lm.compiled import Floats, Ints
from lm.text import characters
from lm.vocabulary import FIRST_WORD

_KEYWORDS = 3
_TELLING = 4.0  # IDF
_PLACES = 150  # for each keyword, the latest
_REACH = 12  # characters on each side
_SMOOTHING = 150  # characters of ordinary text that are mixed into the neighbourhoods


class Topic:
    def __init__(self, knowledge: Knowledge, tokens: Sequence[str]) -> None:
        words = [token for token in dict.fromkeys(tokens[-12:]) if not is_filler(token)]
        ranked = sorted(zip(lexicon().idf(words).tolist(), words, strict=True), reverse=True)
        self.keywords = [word for idf, word in ranked[:_KEYWORDS] if idf > _TELLING]
        self._places: dict[tuple[PhraseIndex, str], Ints] = {}
        self._index = max(knowledge.server.index, knowledge.background.index, key=lambda index: index.live)

    def places(self, index: PhraseIndex, keyword: str) -> Ints:
        if (index, keyword) not in self._places:
            self._places[index, keyword] = index.find([keyword])[-_PLACES:]
        return self._places[index, keyword]

    @cached_property
    def _lifts(self) -> Floats:
        """For each character, log10 of how much commoner it is near the keywords than elsewhere."""
        index: PhraseIndex = self._index
        usual = (index.occurrences + 1) / index.occurrences.sum()
        lifts = np.zeros(len(usual))
        for keyword in self.keywords:
            places, size = self.places(index, keyword), len(characters(keyword))
            around = places[:, None] + np.r_[-_REACH:0, size : size + _REACH]
            inside = index.message_at(around) == index.message_at(places)[:, None]
            near = index.units_at(around[inside])
            near = near[near >= FIRST_WORD]
            lifts += (np.bincount(near, minlength=len(usual)) / usual + _SMOOTHING) / (len(near) + _SMOOTHING)
        return np.log10(lifts / len(self.keywords)) if self.keywords else lifts

    def fit(self, words: Sequence[str]) -> list[float]:
        """Above 0 for a word that belongs to the topic, below for one that does not."""
        parts = list(map(characters, words))
        lifts = self._lifts[self._index.vocabulary.encode([unit for part in parts for unit in part])]
        sizes = np.array(list(map(len, parts)))
        return list((np.add.reduceat(np.minimum(lifts, 1), sizes.cumsum() - sizes) / sizes).tolist())
