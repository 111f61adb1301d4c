"""Many sentences as arrays, so that work on their words is done once for each different word."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from lm.compiled import Ids, Ints, kernel
from lm.vocabulary import END, FIRST_WORD, START, Joined, Vocabulary


@kernel
def with_markers(ids: Ids, lengths: Ints) -> Ids:
    """Put each sentence between START and END."""
    marked = np.empty(len(ids) + 2 * len(lengths), np.uint32)
    source = target = 0
    for length in lengths:
        marked[target] = START
        for offset in range(length):
            marked[target + 1 + offset] = ids[source + offset]
        marked[target + 1 + length] = END
        source += length
        target += length + 2
    return marked


@kernel
def _expand(ids: Ids, starts: Ints, parts: Ids) -> Ids:
    size = 0
    for word in ids:
        size += starts[word + 1] - starts[word]
    expanded, size = np.empty(size, np.uint32), 0
    for word in ids:
        for part in range(starts[word], starts[word + 1]):
            expanded[size] = parts[part]
            size += 1
    return expanded


def flatten(sentences: Sequence[Sequence[str]]) -> tuple[Joined, Ints]:
    """All tokens in a row, and the length of each sentence."""
    tokens: list[str] = []
    for sentence in sentences:
        if sentence.__class__ is str:
            raise TypeError("a sentence is a sequence of tokens, not a string; cut it with lm.tokenize")
        tokens.extend(sentence)  # += would let a numpy array add itself to the list
    return Joined.of(tokens), np.fromiter(map(len, sentences), np.int64, len(sentences))


@dataclass(frozen=True)
class Batch:
    """`ids` holds sentences between START and END; id FIRST_WORD + i stands for words[i]."""

    words: Sequence[str]
    ids: Ids

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]]) -> "Batch":
        return cls._encode(*flatten(sentences))

    @classmethod
    def parse(cls, text: bytes) -> "Batch":
        """From UTF-8 with a space between tokens and a line feed after each sentence, none of them empty."""
        data = np.frombuffer(text, np.uint8)
        separators = data[(data == ord(" ")) | (data == ord("\n"))]
        lengths = np.diff(np.flatnonzero(separators == ord("\n")), prepend=-1)
        return cls._encode(Joined(text.replace(b"\n", b" "), ord(" "), len(separators)), lengths)

    @classmethod
    def _encode(cls, joined: Joined, lengths: Ints) -> "Batch":
        vocabulary = Vocabulary()
        ids = vocabulary.encode(joined, add=True)
        return cls(vocabulary.decode(vocabulary.ids()), with_markers(ids, lengths))

    def encode(self, vocabulary: Vocabulary, *, add: bool = False) -> Ids:
        """The same sentences in another vocabulary's ids."""
        markers = np.arange(FIRST_WORD, dtype=np.uint32)
        return np.concatenate([markers, vocabulary.encode(self.words, add=add)]).take(self.ids)

    def renamed(self, words: Sequence[str]) -> "Batch":
        """With words[i] in place of self.words[i]. The new words may repeat."""
        return Batch(words, self.ids)

    def split(self, parts_of: Callable[[str], Sequence[str]]) -> "Batch":
        """With each word replaced by its parts."""
        parts = list(map(parts_of, self.words))
        vocabulary = Vocabulary()
        part_ids = vocabulary.encode(list(chain.from_iterable(parts)), add=True)
        starts = np.cumsum([0] + [1] * FIRST_WORD + list(map(len, parts)))
        table = np.concatenate([np.arange(FIRST_WORD, dtype=np.uint32), part_ids])
        return Batch(vocabulary.decode(vocabulary.ids()), _expand(self.ids, starts, table))
