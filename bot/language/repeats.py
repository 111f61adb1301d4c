"""The runs of characters and words that recur in a sample of messages, and how often the background has them.

Runs grow by one unit at a time, and only where both shorter runs inside them recur (Apriori).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bot.language.index import NOBODY, Flags, PhraseIndex, is_filler
from lm.compiled import Floats, Ids, Ints, helper, kernel, prefetch, signed
from lm.text import is_han, is_spaced
from lm.vocabulary import FIRST_WORD, UNKNOWN

LONGEST = 12  # units
FEWEST_USES = 3
_SAMPLE_UNITS, _BACKGROUND_UNITS = 350_000, 600_000
_FRAGMENT = 0.8  # a run that has the same neighbour this often is a piece of a longer one
_UNSEEN = 0.1  # the background's count for a run that it holds once or never: one use may be chance
_PLACE: Any = np.int32  # enough for a sample, and half as much memory to pass over
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Sample:
    """Messages laid end to end, each speaker's together."""

    origins: Ints  # for each unit, its position in the index
    units: Ids
    message_of: Ints
    authors: Ints  # for each message

    @classmethod
    def of(cls, index: PhraseIndex, numbers: Ints, size: int) -> "Sample":
        """The same messages always give the same sample, spread evenly but with no period."""
        all_units = int(np.diff(index.starts).take(numbers).sum())
        if all_units > size:
            picks = np.arange(max(len(numbers) * size // all_units, 1))
            numbers = numbers[((picks + picks * _GOLDEN % 1) * (len(numbers) / len(picks))).astype(np.int64)]
        numbers = numbers[index.messages["author"][numbers].argsort(kind="stable")]
        starts = index.starts[numbers]
        sizes = index.starts[numbers + 1] - starts
        origins = np.arange(sizes.sum()) + np.repeat(starts - (sizes.cumsum() - sizes), sizes)
        message_of = np.repeat(np.arange(len(numbers), dtype=_PLACE), sizes)
        return cls(origins, index.units_at(origins), message_of, index.messages["author"][numbers])


@dataclass(frozen=True)
class Runs:
    """The runs of one length. Each has an id, which indexes the arrays from `uses` on."""

    length: int
    positions: Ints  # in the sample, where a recurring run begins
    ids: Ints  # which run begins at each of those
    uses: Ints
    expected: Floats  # the uses that a sample of background text would have
    whole: Flags  # recurring, and no mere piece of a longer run


def fair_uses(messages: Ints, most_by_one: Ints) -> Ints:
    """Messages, where the busiest speaker counts for no more than all the others together."""
    return np.minimum(messages, 2 * (messages - most_by_one))


@kernel
def _tally(ids: Ints, positions: Ints, message_of: Ints, authors: Ints, size: int) -> tuple[Ints, Ints]:
    """For each run, the messages that hold it, and the most of them that one known speaker wrote."""
    table = np.zeros((size, 5), np.int64)  # those two, then the last message + 1, its author and that one's count
    for at in range(len(ids)):
        run, message = ids[at], message_of[positions[at]]
        if table[run, 2] != message + 1:
            table[run, 0] += 1
            table[run, 2] = message + 1
            if authors[message] != NOBODY:
                table[run, 4] = table[run, 4] + 1 if table[run, 3] == authors[message] else 1
                table[run, 3] = authors[message]
                table[run, 1] = max(table[run, 1], table[run, 4])
    return table[:, 0].copy(), table[:, 1].copy()


@helper
def _pair_at(ids: Ints, at: int, slots: Ids) -> tuple[int, int]:
    """Two neighbouring ids as one number, and its first slot."""
    pair = signed(ids[at]) << 32 | ids[at + 1]
    return pair, (pair * 0x2545F4914F6CDD1D >> 36) & (len(slots) - 1)


@kernel
def _join(positions: Ints, ids: Ints, slots: Ids, halves: Ints, size: int, add: bool) -> tuple[Ints, Ints, int]:
    """Give an id to each pair of runs that begin side by side. `slots` is a hash table of id + 1 over `halves`."""
    kept, joined, found = np.empty_like(positions), np.empty_like(ids), 0
    for at in range(len(positions) - 1):
        prefetch(slots, _pair_at(ids, min(at + 16, len(ids) - 2), slots)[1])
        if positions[at + 1] == positions[at] + 1:
            pair, slot = _pair_at(ids, at, slots)
            while slots[slot] and halves[slots[slot] - 1] != pair:
                slot = (slot + 1) & (len(slots) - 1)
            if add and not slots[slot]:
                halves[size] = pair
                size += 1
                slots[slot] = size
            if slots[slot]:
                kept[found], joined[found] = positions[at], slots[slot] - 1
                found += 1
    return kept[:found], joined[:found], size


@kernel
def _keep(positions: Ints, ids: Ints, wanted: Flags) -> tuple[Ints, Ints]:
    """In place."""
    found = 0
    for at in range(len(ids)):
        positions[found], ids[found] = positions[at], ids[at]
        found += wanted[ids[at]]
    return positions[:found], ids[:found]


class Repeats:
    def __init__(self, index: PhraseIndex, numbers: Ints, background: PhraseIndex) -> None:
        self.sample = Sample.of(index, numbers, _SAMPLE_UNITS)
        self._other = Sample.of(background, np.flatnonzero(background.messages["words"] > 0), _BACKGROUND_UNITS)
        occurrences = np.bincount(self.sample.units, minlength=FIRST_WORD)
        common = np.flatnonzero(occurrences[FIRST_WORD:] >= FEWEST_USES) + FIRST_WORD
        names = index.vocabulary.decode(common.astype(np.uint32))
        self.is_break: Flags = np.arange(len(occurrences)) < FIRST_WORD  # by unit: a marker or punctuation
        others = {unit: name for unit, name in zip(common.tolist(), names, strict=True) if not is_han(name)}
        self.is_break[list(others)] = list(map(is_filler, others.values()))
        self._is_text: Flags = (occurrences >= FEWEST_USES) & ~self.is_break
        self._unbroken = np.flatnonzero((~self.is_break).take(self.sample.units))
        self._is_spaced: Flags = np.zeros(len(occurrences), np.bool_)
        self._is_spaced[list(others)] = list(map(is_spaced, others.values()))

        theirs = background.vocabulary.encode(names)
        ours = np.zeros(max(self._other.units.max(initial=0), theirs.max(initial=0)) + 1, _PLACE)
        ours[theirs] = common
        self._other_units: Ints = ours.take(self._other.units)
        self._scales = self._measure(occurrences, np.bincount(self._other_units, minlength=len(occurrences)))
        self.spaced_units = int(occurrences[self._is_spaced].sum())
        self.unspaced_units = int(occurrences[self._is_text & ~self._is_spaced].sum())

    def _measure(self, here: Ints, there: Ints) -> Floats:
        """How many times the background's size the sample is, for unspaced and for spaced scripts."""
        by_messages = len(self.sample.authors) / max(len(self._other.authors), 1)
        scripts = (self._is_text & ~self._is_spaced, self._is_spaced)
        by_units = [here[script].sum() / max(there[script].sum(), len(self._other.authors), 1) for script in scripts]
        return np.maximum(by_units, by_messages)

    def setting(self, span: Ints) -> Ints:
        """A run's positions, a row for each usual use, widened to the text that nearly always comes with it.

        Unlike a run, this passes over punctuation, so it joins the clauses of a sentence that is pasted whole.
        """
        offsets = np.arange(-LONGEST, span.shape[1] + LONGEST)
        places = self._unbroken.searchsorted(span[:, :1]) + offsets
        around = self._unbroken.take(places, mode="clip")
        inside = (self.sample.message_of[around] == self.sample.message_of[span[:, :1]]) & (places >= 0)
        units = np.where(inside & (places < len(self._unbroken)), self.sample.units[around], UNKNOWN)
        usual = (units == np.median(units, axis=0)) & (units != UNKNOWN)  # a majority is also the median
        loose = np.flatnonzero(usual.mean(axis=0) < _FRAGMENT)
        begin, end = loose[loose < LONGEST].max(initial=-1) + 1, loose[loose > LONGEST].min(initial=len(offsets))
        return np.asarray(around[usual[:, begin:end].all(axis=1), begin:end])

    def runs(self) -> list[Runs]:
        here = _keep(np.arange(len(self.sample.units), dtype=_PLACE), self.sample.units.astype(_PLACE), self._is_text)
        there = _keep(np.arange(len(self._other_units), dtype=_PLACE), self._other_units.copy(), self._is_text)
        size, scale = len(self._is_text), self._scales[self._is_spaced.astype(np.int64)]
        found: list[Runs] = []
        left = middle = right = np.zeros(0, np.int64)
        for length in range(1, LONGEST + 2):
            uses = fair_uses(*_tally(here[1], here[0], self.sample.message_of, self.sample.authors, size))
            seen = _tally(there[1], there[0], self._other.message_of, self._other.authors, size)[0]
            recurs = uses >= FEWEST_USES
            expected = np.maximum(seen - 1, _UNSEEN) * scale
            if found:
                shorter = found[-1]
                extends = recurs & ((left != right) | (length <= 3))  # 草草草 stands for any longer row of 草
                for half in (left, right):
                    shorter.whole[half[extends & (uses >= _FRAGMENT * shorter.uses[half])]] = False
                if length > 2:  # a run is at least as usual as its overlapping halves make it
                    chained = shorter.expected[left] * shorter.expected[right] / found[-2].expected[middle]
                    expected = np.maximum(expected, chained)
                    expected[left == right] = shorter.expected[left[left == right]]  # 哈哈哈哈 is as usual as 哈哈
            here, there = _keep(*here, recurs), _keep(*there, recurs)
            found.append(Runs(length, *here, uses, expected, recurs))
            slots = np.zeros(1 << (len(here[0]) * 4 // 3).bit_length(), np.uint32)
            halves = np.empty(len(here[0]), np.int64)
            positions, ids, size = _join(*here, slots, halves, 0, True)
            here, there = (positions, ids), _join(*there, slots, halves, size, False)[:2]
            left = halves[:size] >> 32
            middle, right = right[left] if length > 1 else middle, halves[:size] & 0xFFFFFFFF
            scale = scale[left]
        return found[:LONGEST]
