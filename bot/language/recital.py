"""The guard that keeps generated text from repeating what one person wrote.

It compares characters and passes over punctuation, so neither another cut into words nor a
changed comma gets a message past it.
"""

from collections.abc import Sequence

import numpy as np

from bot.language.index import Flags, PhraseIndex, is_filler
from lm.compiled import Ids, Ints, kernel
from lm.text import characters, in_characters
from lm.vocabulary import UNKNOWN

LONGEST_RUN = 8  # this many words in a row may not come from a single message
WHOLE_MESSAGE = 6  # a message of this many words may not be reproduced if only one person wrote it
_FEWEST_WORDS = 3  # both rules count punctuation as words too, so a breach may hold few real ones
_MANY = 20_000  # following more matches than this costs more than a new scan


@kernel
def _follow(units: Ids, fillers: Flags, positions: Ints, bounds: Ints, pattern: Ids, direction: int) -> Ints:
    """Match the pattern onwards from each position, over fillers and short of its bound.

    A row holds how many units matched, and 1 if only fillers were left.
    """
    results = np.zeros((len(positions), 2), np.int64)
    for row in range(len(positions)):
        matched, position = 0, positions[row] + direction
        while position != bounds[row]:
            if not fillers[units[position]]:
                if matched == len(pattern) or units[position] != pattern[matched]:
                    break
                matched += 1
            position += direction
        results[row, 0], results[row, 1] = matched, position == bounds[row]
    return results


class RecitalGuard:
    """For one answer: it keeps the scans that it has made."""

    def __init__(self, index: PhraseIndex) -> None:
        self._index = index
        self._scans: dict[int, tuple[Ints, Ints]] = {}

    def recites(self, tokens: Sequence[str], typed: int) -> bool:
        """Whether a breach ends after the first `typed` characters and words, which a person supplied."""
        if not self._index.live:
            return False
        pattern = self._index.vocabulary.encode(in_characters(token for token in tokens if not is_filler(token)))
        token_starts: list[int] = []
        word_starts: list[int] = []
        seen = end = 0
        typed_breach = None  # where the person's own text ends in one; a comma after that gives nothing away
        for token in tokens:
            size = len(characters(token))
            token_starts.append(end)
            seen += size
            if not is_filler(token):
                word_starts.append(end)
                end += size
            if seen < typed or len(word_starts) < _FEWEST_WORDS or end == typed_breach:
                continue
            seed = word_starts[-_FEWEST_WORDS]
            runs = [starts[-LONGEST_RUN] for starts in (token_starts, word_starts) if len(starts) >= LONGEST_RUN]
            if self._breach(pattern[:end], seed, [min(begin, seed) for begin in runs]):
                if seen > typed:
                    return True
                typed_breach = end
            # A message may end inside a word: 朋友 in 朋友圈.
            if any(self._breach(pattern[: end - cut], seed, []) for cut in range(1, min(size, seen - typed))):
                return True
        return False

    def _breach(self, pattern: Ids, seed: int, runs: list[int]) -> bool:
        """Whether a run from any of these beginnings, or a whole message, ends where the pattern does."""
        index = self._index
        if UNKNOWN in pattern[seed:]:
            return False
        anchor, positions, numbers = self._anchor(pattern, seed)
        onwards = self._follow(positions, index.starts[numbers + 1], pattern[anchor + 1 :], 1)
        kept = onwards[:, 0] == len(pattern) - anchor - 1
        positions, numbers, at_end = positions[kept], numbers[kept], onwards[kept, 1] == 1
        before = pattern[:anchor][::-1]
        for begin in runs:
            matched = self._follow(positions, index.starts[numbers], before[: anchor - begin], -1)[:, 0]
            holders = numbers[matched == anchor - begin]
            if len(holders) and holders[0] == holders[-1]:
                return True
        positions, numbers = positions[at_end], numbers[at_end]
        backwards = self._follow(positions, index.starts[numbers], before, -1)
        whole = backwards[:, 1] == 1
        return any(
            self._is_one_persons(numbers[whole & (backwards[:, 0] == size)]) for size in set(backwards[whole, 0])
        )

    def _is_one_persons(self, copies: Ints) -> bool:
        """Copies by unknown authors are taken for different people's."""
        messages = self._index.messages[copies]
        authors = messages["author"]
        alone = len(copies) == 1 or (authors.all() and (authors == authors[0]).all())
        return bool(alone and messages["words"].max() >= WHOLE_MESSAGE)

    def _follow(self, positions: Ints, bounds: Ints, pattern: Ids, direction: int) -> Ints:
        index = self._index
        return _follow(index.units, index.fillers, positions, bounds, np.ascontiguousarray(pattern), direction)

    def _anchor(self, pattern: Ids, seed: int) -> tuple[int, Ints, Ints]:
        """A unit of pattern[seed:] that is cheap to search from, its positions, and their messages."""
        cheap = {unit for unit, (positions, _numbers) in self._scans.items() if len(positions) < _MANY}
        scanned = [at for at, unit in enumerate(pattern[seed:].tolist()) if unit in cheap]
        anchor = seed + (scanned[0] if scanned else self._index.rarest(pattern[seed:]))
        unit = int(pattern[anchor])
        if unit not in self._scans:
            positions = self._index.positions_of(unit)
            self._scans[unit] = positions, self._index.message_at(positions)
        return anchor, *self._scans[unit]
