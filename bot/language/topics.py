"""What a text is about, as the company that its words keep: an n-gram forgets all but the last few."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bot.language.index import PhraseIndex, is_filler
from bot.language.knowledge import Knowledge, occurrences
from bot.language.lexicon import lexicon
from lm.compiled import Ints
from lm.text import characters
from lm.vocabulary import FIRST_WORD

_KEYWORDS = 3
_TELLING = 4.0  # IDF
_PLACES = 500  # for each keyword, the latest
_REACH = 14  # characters on each side
_PAIR = np.int64(1 << 32)
_SMOOTHING = 0.3  # meetings, both seen and expected


class Company(NamedTuple):
    """How a word goes with the keywords."""

    meetings: int
    lift: float  # log10 of meetings over those that chance would give


class Topic:
    def __init__(self, knowledge: Knowledge, tokens: Sequence[str]) -> None:
        words = [token for token in dict.fromkeys(tokens[-12:]) if not is_filler(token)]
        ranked = sorted(zip(lexicon().idf(words).tolist(), words, strict=True), reverse=True)
        self.keywords = [word for idf, word in ranked[:_KEYWORDS] if idf > _TELLING]
        self._corpora = knowledge.server, knowledge.background
        self._places: dict[tuple[PhraseIndex, str], Ints] = {}

    def places(self, index: PhraseIndex, keyword: str) -> Ints:
        if (index, keyword) not in self._places:
            self._places[index, keyword] = index.find([keyword])[-_PLACES:]
        return self._places[index, keyword]

    @cached_property
    def _neighbours(self) -> list[Ints]:
        """For each corpus, sorted: every character near a keyword, times _PAIR, plus the next one."""
        found = []
        for index in (corpus.index for corpus in self._corpora):
            pairs = [np.zeros(0, np.int64)]
            for keyword in self.keywords:
                places, size = self.places(index, keyword), len(characters(keyword))
                numbers = index.message_at(places)[:, None]
                around = places[:, None] + np.r_[-_REACH:0, size : size + _REACH]
                around = around[(around >= index.starts[numbers]) & (around < index.starts[numbers + 1])]
                around = around[index.units_at(around) >= FIRST_WORD]
                pairs.append(index.units_at(around) * _PAIR + index.units_at(around + 1))
            found.append(np.sort(np.concatenate(pairs)))
        return found

    def company(self, words: Sequence[str]) -> dict[str, Company]:
        """Of the telling words among these. A word is recognised by its first two characters."""
        words = [
            word
            for word, idf in zip(words, lexicon().idf(words), strict=True)
            if idf > _TELLING and not is_filler(word)
        ]
        parts = list(map(characters, words))
        is_single = np.array([len(part) == 1 for part in parts])
        seen, expected = np.zeros(len(words), np.int64), np.zeros(len(words))
        for corpus, pairs in zip(self._corpora, self._neighbours, strict=True):
            first, second = (corpus.index.vocabulary.encode([part[:2][at] for part in parts]) for at in (0, -1))
            low = first * _PAIR + np.where(is_single, 0, second)
            seen += pairs.searchsorted(low + np.where(is_single, _PAIR, 1)) - pairs.searchsorted(low)
            times = np.where(is_single, corpus.index.occurrences[first], occurrences(corpus.words, words))
            expected += times * len(pairs) / max(corpus.chars.token_count, 1)
        lifts = np.log10((seen + _SMOOTHING) / (expected + _SMOOTHING))
        return dict(zip(words, map(Company, seen.tolist(), lifts.tolist()), strict=True))
