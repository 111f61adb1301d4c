"""Every message in one array, for finding any phrase with one scan.

The array holds characters (other scripts' words stay whole), so 天气 is found inside 今天天气, and
"cat" is not found inside "concatenate". Each piece of a message stands between START and END.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from lm.batch import Batch
from lm.compiled import Ids, Ints, grown, kernel, prefetch
from lm.text import characters, is_emoji, is_word
from lm.vocabulary import END, FIRST_WORD, START, UNKNOWN, Vocabulary

NOBODY = NO_TIME = 0
MESSAGE = np.dtype([("seq", "i8"), ("author", "i8"), ("time", "i8"), ("words", "i4")])  # 0 words: forgotten

Flags = NDArray[np.bool_]


class Usage(NamedTuple):
    messages: int
    speakers: int | None  # None if no author is known
    support: float  # like `messages`, but one person's repeats count ever less


@kernel
def _positions_of(units: Ids, unit: int, expected: int) -> Ints:
    positions, found = np.empty(expected, np.int64), 0
    for block in range(0, len(units), 64):
        if found == expected:
            break
        part, hits = units[block : block + 64], 0
        for cache_line in range(0, 64, 16):
            prefetch(units, block + 1024 + cache_line)
        for index in range(len(part)):  # a bit for each hit, without a branch, so that it is vectorised
            hits |= int(part[index] == np.uint32(unit)) << index
        while hits and found < expected:
            positions[found] = block + trailing_zeros(hits)
            found, hits = found + 1, hits & (hits - 1)
    return positions[:found]


@kernel
def _longest_ends(units: Ids, positions: Ints, pattern: Ids) -> tuple[int, Ints, Ids]:
    """Given where the pattern's last unit stands, which it overwrites."""
    longest, found, nexts = 0, 0, np.empty(len(positions), np.uint32)
    for index in range(len(positions)):
        prefetch(units, positions[min(index + 32, len(positions) - 1)])
        position, length = positions[index], 1
        while length < len(pattern) and UNKNOWN != pattern[-1 - length] == units[position - length]:
            length += 1
        if length >= longest and units[position + 1] >= FIRST_WORD:
            found *= length == longest
            positions[found], nexts[found] = position + 1, units[position + 1]
            longest, found = length, found + 1
    return longest, positions[:found], nexts[:found]


@kernel
def _first_parts(ids: Ids, sizes: Ints, flags: Flags) -> None:
    position = 0
    for word in ids:
        flags[position] = True
        position += sizes[word]


def _extended(array: NDArray[Any], length: int) -> NDArray[Any]:
    """Lengthened in place, since a copy of a large index would set the process's peak memory. Views of it go stale."""
    if length > len(array):
        array = np.require(array, requirements="O")
        array.resize(length + length // 32, refcheck=False)
    return array


def is_filler(token: str) -> bool:
    """Punctuation, which says nothing by itself."""
    return not (is_word(token) or is_emoji(token))


class PhraseIndex:
    """Messages are numbered by their row in `messages`; the numbers hold until the next change."""

    def __init__(self) -> None:
        self.vocabulary = Vocabulary()
        self.live = 0
        self._units: Ids = np.zeros(1, np.uint32)  # UNKNOWN at both ends, and where a message was forgotten
        self._word_starts: Flags = np.zeros(1, np.bool_)
        self._starts: Ints = np.ones(1, np.int64)  # one more than there are messages
        self._messages = np.zeros(0, MESSAGE)
        self._size = 0
        self._occurrences: Ints = np.zeros(FIRST_WORD, np.int64)
        self._fillers: Flags = np.array([False, True, True])

    @property
    def units(self) -> Ids:
        return self._units[: self._starts[self._size]]

    @property
    def word_starts(self) -> Flags:
        """True where a word or a marker begins."""
        return self._word_starts[: self._starts[self._size]]

    @property
    def starts(self) -> Ints:
        return self._starts[: self._size + 1]

    @property
    def messages(self) -> NDArray[np.void]:
        return self._messages[: self._size]

    @property
    def fillers(self) -> Flags:
        """By unit: True for punctuation and markers."""
        return self._fillers

    @property
    def occurrences(self) -> Ints:
        """By unit."""
        return self._occurrences

    @property
    def nbytes(self) -> int:
        arrays = self._units, self._word_starts, self._starts, self._messages, self._occurrences
        return sum(array.nbytes for array in arrays) + self.vocabulary.nbytes

    def add(self, words: Batch, chars: Batch, messages: NDArray[np.void], pieces: Ints) -> None:
        """Append messages, given in order of `seq` with how many sentences of the batches each one has."""
        units, begin, size = chars.encode(self.vocabulary, add=True), int(self._starts[self._size]), self._size
        end = begin + len(units)
        self._units, self._word_starts = _extended(self._units, end + 1), _extended(self._word_starts, end + 1)
        self._units[begin:end] = units
        sizes = np.array([1] * FIRST_WORD + [len(characters(word)) for word in words.words])
        _first_parts(words.ids, sizes, self._word_starts[begin:end])

        last_pieces = pieces.cumsum() - 1
        self._size, self.live = size + len(messages), self.live + len(messages)
        self._starts, self._messages = _extended(self._starts, self._size + 1), _extended(self._messages, self._size)
        self._starts[size + 1 : self._size + 1] = begin + np.flatnonzero(units == END)[last_pieces] + 1
        self._messages[size : self._size] = messages
        lengths = np.diff(np.flatnonzero(words.ids == END)[last_pieces], prepend=-1)
        self._messages["words"][size : self._size] = lengths - 2 * pieces

        ids = self.vocabulary.encode(chars.words)
        self._fillers = grown(self._fillers, int(ids.max()) + 1)
        self._fillers[ids] = list(map(is_filler, chars.words))
        self._occurrences = grown(self._occurrences, len(self._fillers))
        np.add.at(self._occurrences, units, 1)

    def remove(self, seqs: Sequence[int]) -> None:
        for message in self._numbers_of(seqs):
            units = self._units[self._starts[message] : self._starts[message + 1]]
            np.subtract.at(self._occurrences, units, 1)
            units[:] = UNKNOWN
            self._messages["words"][message] = 0
        self.live -= len(seqs)
        if self.live * 4 < self._size * 3:
            self.compact()

    def _numbers_of(self, seqs: Sequence[int]) -> list[int]:
        column = self.messages["seq"]  # strided, so searchsorted would copy it
        return [bisect_left(column, seq) for seq in seqs]

    def compact(self) -> None:
        if self.live == self._size:
            return
        kept, alive = self.units != UNKNOWN, self.messages["words"] > 0
        units, word_starts = np.pad(self.units[kept], 1), np.pad(self.word_starts[kept], 1)
        starts = np.concatenate([[1], 1 + np.diff(self.starts)[alive].cumsum()])
        self._messages, self._size = self.messages[alive], self.live
        self._units, self._word_starts, self._starts = units, word_starts, starts
        ids = self.vocabulary.ids()
        self.vocabulary.remove(ids[self._occurrences[ids] == 0])

    # Searching

    def positions_of(self, unit: int, latest: int | None = None) -> Ints:
        """Among all units, or only the latest so many."""
        begin = max(len(self.units) - latest, 0) if latest else 0
        positions = _positions_of(self.units[begin:], unit, int(self._occurrences[unit]))
        return positions + begin if begin else positions

    def going_on_from(self, pattern: Ids, latest: int | None) -> tuple[int, Ints, Ids]:
        """The length of the longest end that a piece goes on from, each position just after it, and the units there."""
        return _longest_ends(
            self._units, self.positions_of(int(pattern[-1]) if len(pattern) else UNKNOWN, latest), pattern
        )

    def rarest(self, pattern: Ids) -> int:
        """Where in the pattern a search should begin."""
        return int(self._occurrences[pattern].argmin())

    def find(self, tokens: Sequence[str], *, whole_words: bool = False) -> Ints:
        """Where each occurrence begins. With `whole_words`, only those that were cut into these very tokens."""
        parts = list(map(characters, tokens))
        pattern = self.vocabulary.encode([unit for part in parts for unit in part])
        if not len(pattern):
            return np.zeros(0, np.int64)
        anchor = self.rarest(pattern)
        found = self.positions_of(int(pattern[anchor])) - anchor
        if whole_words:
            offset = 0
            for part in parts:
                found, offset = self._with_word(found, offset, pattern[offset : offset + len(part)]), offset + len(part)
            return found
        return self._with_units(found, 0, pattern)

    def prefix_counts(self, tokens: Sequence[str]) -> list[int]:
        """How often the first token occurs, the first two, and so on, as whole words."""
        found, offset, counts = self.find(tokens[:1], whole_words=True), 0, []
        for part in map(characters, tokens):
            found, offset = self._with_word(found, offset, self.vocabulary.encode(part)), offset + len(part)
            counts.append(len(found))
        return counts

    def _with_units(self, found: Ints, offset: int, units: Ids) -> Ints:
        for at, unit in enumerate(units, offset):
            found = found[self._units.take(found + at, mode="clip") == unit]
        return found

    def _with_word(self, found: Ints, offset: int, units: Ids) -> Ints:
        found = self._with_units(found, offset, units)
        for at in range(len(units) + 1):
            found = found[self._word_starts[found + (offset + at)] == (at in (0, len(units)))]
        return found

    def units_at(self, positions: Ints) -> Ids:
        return self._units.take(positions)

    def message_at(self, positions: Ints) -> Ints:
        return np.asarray(self.starts.searchsorted(positions, "right") - 1)

    def holders(self, tokens: Sequence[str]) -> Ints:
        """The messages that hold a phrase."""
        numbers = self.message_at(self.find(tokens))
        return np.asarray(numbers[np.diff(numbers, prepend=-1) != 0])

    def usage(self, numbers: Ints) -> Usage:
        """A message by an unknown author is taken for another person's."""
        authors = self.messages["author"][numbers]
        repeats = np.unique(authors[authors != NOBODY], return_counts=True)[1]
        support = len(numbers) - repeats.sum() + (1 + np.log(repeats)).sum()
        return Usage(len(numbers), len(repeats) if len(repeats) or not len(numbers) else None, float(support))

    def sentences(self, begin: int, end: int) -> list[list[str]]:
        """The words from one position up to another, split where a piece ends."""
        ids = self._units[begin:end]
        units = iter(self.vocabulary.decode(ids[ids >= FIRST_WORD]))
        sentences: list[list[str]] = [[]]
        for unit, begins in zip(ids.tolist(), self._word_starts[begin:end].tolist(), strict=True):
            if unit == START and sentences[-1]:
                sentences.append([])
            elif unit >= FIRST_WORD and (begins or not sentences[-1]):
                sentences[-1].append(next(units))
            elif unit >= FIRST_WORD:
                sentences[-1][-1] += next(units)
        return sentences

    def message(self, number: int) -> list[list[str]]:
        return self.sentences(self._starts[number], self._starts[number + 1])
