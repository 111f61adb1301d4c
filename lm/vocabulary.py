"""Words to ids and back, in compiled code: a Python dict would cost more than the scoring itself."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lm.blocks import WORD_MASK
from lm.compiled import Bytes, Hashes, Ids, Ints, grown, helper, kernel, prefetch, signed

# The markers are ids without a spelling, so no text can be taken for one.
UNKNOWN, START, END, FIRST_WORD = range(4)

_NEXT_ID, _FREE_ID, _TEXT_USED, _SLOTS_USED, _LIVE = range(5)
_REMOVED = 0xFFFFFFFF
_TILE = 64  # words whose look-ups wait for memory together
_SHORT = 7  # bytes; the hash of a word this short is its alone


class Joined(NamedTuple):
    """Words as UTF-8, each followed by a byte that occurs in none of them."""

    data: bytes
    separator: int
    size: int

    @classmethod
    def of(cls, words: Sequence[str]) -> "Joined":
        data = "\0".join(words).encode("utf-8", "surrogatepass") + b"\0"
        if data.count(0) == len(words):
            return cls(data, 0, len(words))
        return cls(b"".join(word.encode("utf-8", "surrogatepass") + b"\xff" for word in words), 0xFF, len(words))


@helper
def mixed(value: np.uint64) -> np.uint64:
    """Scramble the bits, one to one."""
    value *= np.uint64(0xBF58476D1CE4E5B9)
    return value ^ value >> np.uint64(32)


@helper
def _hash(data: bytes, begin: int, separator: int) -> tuple[np.uint64, int]:
    """The hash of the word at data[begin:], which is never 0, and the word's length."""
    end, key = begin, np.uint64(1)
    while data[end] != separator and end - begin < _SHORT:
        key = key << np.uint64(8) | np.uint64(data[end])
        end += 1
    while data[end] != separator:
        key = (mixed(key) + np.uint64(data[end])) | np.uint64(1 << 63)
        end += 1
    return mixed(key), end - begin


@helper
def _first_slot(table: Ids, digest: np.uint64) -> int:
    return signed((digest * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(33)) & (len(table) - 1)


@helper
def _slot_of(
    table: Ids, spans: Ids, hashes: Hashes, text: Bytes, digest: np.uint64, data: bytes, begin: int, length: int
) -> int:
    """The slot of the word at data[begin:], or else the empty slot where it belongs."""
    slot = _first_slot(table, digest)
    while table[slot] != UNKNOWN:
        word = table[slot]
        if hashes[word] == digest and length <= _SHORT:
            break
        if hashes[word] == digest and spans[word, 1] == length:
            same, start = 0, signed(spans[word, 0])
            while same < length and text[start + same] == data[begin + same]:
                same += 1
            if same == length:
                break
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def _encode(
    table: Ids, spans: Ids, hashes: Hashes, text: Bytes, state: Ints,
    data: bytes, separator: int, ids: Ids, done: int, begin: int, add: bool,
) -> tuple[int, int]:  # fmt: skip
    """Fill ids from `done` on. Returns how far it came, in words and bytes, before it needed room."""
    digests, lengths = np.empty(_TILE, np.uint64), np.empty(_TILE, np.int64)
    for index in range(done, len(ids)):
        turn = (index - done) % _TILE
        if turn == 0:
            coming, at = min(_TILE, len(ids) - index), begin
            for ahead in range(coming):
                digests[ahead], lengths[ahead] = _hash(data, at, separator)
                at += lengths[ahead] + 1
                prefetch(table, _first_slot(table, digests[ahead]))
            for ahead in range(coming):
                prefetch(hashes, signed(table[_first_slot(table, digests[ahead])]))
        digest, length = digests[turn], lengths[turn]
        slot = _slot_of(table, spans, hashes, text, digest, data, begin, length)
        word = signed(table[slot])
        if word == UNKNOWN and add:
            start = state[_TEXT_USED]
            if state[_NEXT_ID] == len(spans) or start + length > len(text) or 2 * state[_SLOTS_USED] >= len(table):
                return index, begin
            word = state[_FREE_ID]
            if word:
                state[_FREE_ID] = spans[word, 0]
            else:
                word = state[_NEXT_ID]
                state[_NEXT_ID] += 1
            for offset in range(length):
                text[start + offset] = data[begin + offset]
            table[slot], hashes[word], spans[word, 0], spans[word, 1] = word, digest, start, length
            state[_TEXT_USED] += length
            state[_SLOTS_USED] += 1
            state[_LIVE] += 1
        ids[index], begin = word, begin + length + 1
    return len(ids), begin


@kernel
def _repack(spans: Ids, hashes: Hashes, text: Bytes, state: Ints, new_table: Ids, new_text: Bytes) -> None:
    used = 0
    for word in range(FIRST_WORD, state[_NEXT_ID]):
        if spans[word, 1] != _REMOVED:
            for offset in range(spans[word, 1]):
                new_text[used + offset] = text[spans[word, 0] + offset]
            spans[word, 0] = used
            used += spans[word, 1]
            slot = _first_slot(new_table, hashes[word])
            while new_table[slot]:
                slot = (slot + 1) & (len(new_table) - 1)
            new_table[slot] = word
    state[_TEXT_USED], state[_SLOTS_USED] = used, state[_LIVE]


@kernel
def _starts_with(spans: Ids, text: Bytes, ids: Ids, prefix: bytes, found: NDArray[np.bool_]) -> None:
    size, last = len(prefix), prefix[-1] if len(prefix) else 0
    for index in range(len(ids)):
        start, length = signed(spans[ids[index], 0]), spans[ids[index], 1]
        # Without a branch, the last byte rules out nearly every word; Chinese characters share their first.
        matches = (text[min(start + size - 1, len(text) - 1)] == last) | (size == 0)
        matches &= (length >= size) & (length != _REMOVED) & (ids[index] >= FIRST_WORD)
        if matches:
            for offset in range(size - 1):
                matches &= text[start + offset] == prefix[offset]
        found[index] = matches


@kernel
def _remove(spans: Ids, hashes: Hashes, text: Bytes, state: Ints, ids: Ids) -> None:
    for word in ids:
        if word >= FIRST_WORD and spans[word, 1] != _REMOVED:
            for offset in range(spans[word, 1]):
                text[spans[word, 0] + offset] = 0
            spans[word, 0], spans[word, 1], hashes[word] = state[_FREE_ID], _REMOVED, 0
            state[_FREE_ID] = word
            state[_LIVE] -= 1


class Vocabulary:
    """A removed word's id goes to a later word; its bytes and slot are reclaimed when room runs out."""

    ARRAYS = ("table", "spans", "hashes", "text", "state")

    def __init__(self) -> None:
        self.table: Ids = np.zeros(16, np.uint32)
        self.spans: Ids = np.zeros((16, 2), np.uint32)  # start and length in `text`
        self.hashes: Hashes = np.zeros(16, np.uint64)  # of the spelling, so the same in every vocabulary
        self.text: Bytes = np.zeros(64, np.uint8)
        self.state: Ints = np.array([FIRST_WORD, 0, 0, 0, 0], np.int64)

    def __len__(self) -> int:
        return int(self.state[_LIVE])

    @property
    def nbytes(self) -> int:
        return sum(getattr(self, name).nbytes for name in self.ARRAYS)

    def encode(self, words: Sequence[str] | Joined, *, add: bool = False) -> Ids:
        """The ids of words. One that is missing is added on request, and is otherwise UNKNOWN."""
        joined = words if isinstance(words, Joined) else Joined.of(words)
        (data, separator, size), done, begin = joined, 0, 0
        ids = np.empty(size, np.uint32)
        while True:
            arrays = self.table, self.spans, self.hashes, self.text, self.state
            done, begin = _encode(*arrays, data, separator, ids, done, begin, add)
            if done == size:
                return ids
            self._make_room(data.index(separator, begin) - begin)

    def decode(self, ids: Ids) -> list[str]:
        text = self.text.data
        return [
            str(text[at : at + size], "utf-8", "surrogatepass") for at, size in self.spans.take(ids, axis=0).tolist()
        ]

    def ids(self) -> Ids:
        """The ids of all words."""
        given = np.arange(FIRST_WORD, self.state[_NEXT_ID], dtype=np.uint32)
        return np.asarray(given[self.spans[FIRST_WORD : self.state[_NEXT_ID], 1] != _REMOVED])

    def starts_with(self, ids: Ids, prefix: str) -> NDArray[np.bool_]:
        found = np.empty(len(ids), np.bool_)
        _starts_with(self.spans, self.text, ids, prefix.encode("utf-8", "surrogatepass"), found)
        return found

    def remove(self, ids: Ids) -> None:
        """Erase words. Markers and repeats among the ids are passed over."""
        _remove(self.spans, self.hashes, self.text, self.state, ids)

    def _make_room(self, length: int) -> None:
        next_id = int(self.state[_NEXT_ID])
        if next_id > WORD_MASK // 2:
            raise MemoryError(f"a model holds at most {WORD_MASK // 2:,} different words")
        self.spans, self.hashes = grown(self.spans, next_id + 1), grown(self.hashes, next_id + 1)
        live_bytes = int(self.spans[self.ids(), 1].sum()) + length
        table = np.zeros(1 << (max(len(self), next_id // 8) * 5 // 2 + 8).bit_length(), np.uint32)
        text = np.zeros(live_bytes * 3 // 2 + next_id + 64, np.uint8)
        _repack(self.spans, self.hashes, self.text, self.state, table, text)
        self.table, self.text = table, text
