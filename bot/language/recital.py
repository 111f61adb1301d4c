"""The guard that keeps generated text from repeating what one person wrote.

It compares characters and passes over punctuation, so neither another cut into words nor a
changed comma gets a message past it.
"""

from collections.abc import Sequence

import numpy as np

from bot.language.index import PhraseIndex, is_filler
from lm.compiled import Ids, Ints
from lm.text import characters
from lm.vocabulary import UNKNOWN

LONGEST_RUN = 8  # this many words in a row may not come from a single message
WHOLE_MESSAGE = 6  # a message of this many words may not be reproduced if only one person wrote it
_SEED_WORDS = 3  # both rules count punctuation as words, so a breach may hold few real ones
_MANY = 20_000  # following more matches than this costs more than a new scan


class RecitalGuard:
    """For one answer: it keeps the scans that it has made."""

    def __init__(self, index: PhraseIndex) -> None:
        self._index = index
        self._positions: dict[int, Ints] = {}

    def recites(self, tokens: Sequence[str], typed: int) -> bool:
        """Whether a breach ends after the first `typed` characters and words, which a person supplied."""
        if len(tokens) < _SEED_WORDS or not self._index.live:
            return False
        units: list[str] = []
        token_starts, word_starts, token_ends = [], [], []
        position = 0
        for token in tokens:
            token_starts.append(len(units))
            if not is_filler(token):
                word_starts.append(len(units))
                units += characters(token)
            position += len(characters(token))
            token_ends.append((position, len(units), len(token_starts), len(word_starts)))
        pattern = self._index.vocabulary.encode(units)
        for position, end, tokens_so_far, words_so_far in token_ends:
            if position > typed and words_so_far >= _SEED_WORDS:
                seed = word_starts[words_so_far - _SEED_WORDS]
                runs = {
                    min(starts[so_far - LONGEST_RUN], seed)
                    for starts, so_far in ((token_starts, tokens_so_far), (word_starts, words_so_far))
                    if so_far >= LONGEST_RUN
                }
                if self._breach(pattern[:end], seed, runs):
                    return True
        return False

    def _breach(self, pattern: Ids, seed: int, runs: set[int]) -> bool:
        """Follow the matches of pattern[seed:] backwards. `runs` holds where each forbidden run would begin."""
        index = self._index
        first, last = self._matches(pattern[seed:])
        numbers = index.message_at(last)
        ends_message = index.step(last, 1) >= index.starts[numbers + 1]
        alive = first >= index.starts[numbers]
        for begin in range(seed, -1, -1):
            first, numbers, ends_message = first[alive], numbers[alive], ends_message[alive]
            if not len(first):
                break
            if begin in runs and numbers[0] == numbers[-1]:
                return True
            first = index.step(first, -1)
            begins_message = first < index.starts[numbers]
            whole = numbers[begins_message & ends_message]
            if len(whole) and index.messages["words"][whole].max() >= WHOLE_MESSAGE and self._by_one_person(whole):
                return True
            alive = ~begins_message & (index.units_at(first) == pattern[begin - 1])
        return False

    def _by_one_person(self, numbers: Ints) -> bool:
        authors = self._index.messages["author"][numbers]
        return len(numbers) == 1 or bool(authors.all() and (authors == authors[0]).all())

    def _matches(self, pattern: Ids) -> tuple[Ints, Ints]:
        """Where each occurrence begins and ends."""
        index = self._index
        if UNKNOWN in pattern:
            return np.zeros(0, np.int64), np.zeros(0, np.int64)
        cheap = {unit for unit, positions in self._positions.items() if len(positions) < _MANY}
        scanned = [at for at, unit in enumerate(pattern.tolist()) if unit in cheap]
        anchor = scanned[0] if scanned else index.rarest(pattern)
        unit = int(pattern[anchor])
        if unit not in self._positions:
            self._positions[unit] = index.positions_of(unit)
        edges = [self._positions[unit]] * 2
        for side, direction, rest in ((0, -1, pattern[:anchor][::-1]), (1, 1, pattern[anchor + 1 :])):
            for expected in rest:
                edges[side] = index.step(edges[side], direction)
                matching = index.units_at(edges[side]) == expected
                edges = [edge[matching] for edge in edges]
        return edges[0], edges[1]
