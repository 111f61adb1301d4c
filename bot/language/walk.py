"""Drawing words by their counts in the longest context that was seen.

Smoothing is right for scoring and bad for sampling: each back-off is a chance to derail.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from random import Random

import numpy as np

from bot.language.index import PhraseIndex
from bot.language.knowledge import Knowledge
from bot.language.prompts import Reading
from lm.compiled import Ids, Ints
from lm.model import Followers, NgramModel
from lm.text import is_han
from lm.vocabulary import END, START, UNKNOWN

SENTENCE_ENDS = ("。", ".", "!", "?")


class Source:
    """One model, with the look-ups that one answer has made in it."""

    def __init__(self, model: NgramModel, index: PhraseIndex, *, is_server: bool) -> None:
        self.model, self.index, self.is_server = model, index, is_server
        self._ids: dict[str, int] = {}
        self._words: dict[int, str] = {}
        self._followers: dict[tuple[int, ...], Followers] = {}
        self._choices: dict[tuple[int, ...], Choice] = {}
        self._going_on: dict[tuple[int, ...], Choice] = {}
        self._stops = [END, *filter(None, map(self.id, SENTENCE_ENDS))]

    def id(self, word: str) -> int:
        if word not in self._ids:
            self._ids[word] = int(self.model.vocabulary.encode([word])[0])
        return self._ids[word]

    def word(self, id: int) -> str:
        if id not in self._words:
            self._words[id] = self.model.vocabulary.decode(np.array([id], np.uint32))[0]
            self._ids[self._words[id]] = id
        return self._words[id]

    def contexts(self, history: Sequence[str], length: int) -> Iterator[tuple[int, ...]]:
        """The last `length` words as ids; first with the sentence start, if they are all there is."""
        context = tuple(map(self.id, history[len(history) - length :]))
        if UNKNOWN not in context:
            if length == len(history) and length + 1 < self.model.order:
                yield (START, *context)
            if length < self.model.order:
                yield context

    def followers(self, context: tuple[int, ...]) -> Followers:
        if context not in self._followers:
            self._followers[context] = self.model.followers(np.array(context, np.uint32))
        return self._followers[context]

    def choice(self, context: tuple[int, ...]) -> "Choice":
        if context not in self._choices:
            self._choices[context] = Choice(self, *self.followers(context))
        return self._choices[context]

    def going_on(self, context: tuple[int, ...]) -> "Choice":
        """The followers that do not end the sentence."""
        if context not in self._going_on:
            ids, counts = self.followers(context)
            wanted = np.logical_and.reduce([ids != stop for stop in self._stops])
            self._going_on[context] = Choice(self, ids[wanted], counts[wanted])
        return self._going_on[context]

    def completing(self, context: tuple[int, ...], partial: str, *, longer: bool) -> "Choice":
        """The followers that begin with `partial`, and with `longer` only those that go beyond it."""
        ids, counts = self._beginning_with(context, partial, longer=longer)
        by_spelling = self.model.vocabulary.hashes[ids].argsort()
        return Choice(self, ids[by_spelling], counts[by_spelling])

    def commonest(self, context: tuple[int, ...], partial: str, limit: int) -> list[str]:
        """The commonest followers that go beyond `partial`."""
        ids, counts = self._beginning_with(context, partial, longer=True)
        if len(ids) > limit:
            keys = counts.astype(np.uint64) << np.uint64(32) | self.model.vocabulary.hashes[ids] >> np.uint64(32)
            ids = ids[keys.argpartition(-limit)[-limit:]]
        return sorted(self.model.vocabulary.decode(ids))

    def _beginning_with(self, context: tuple[int, ...], partial: str, *, longer: bool) -> Followers:
        """In no order, and by Kneser-Ney's counts, since plain ones after a common word take long to add up."""
        if context:
            ids, counts = self.model.trie.children(np.array(context, np.uint32), plain=False)
        else:
            ids = self._every_word
        wanted = np.flatnonzero(self.model.vocabulary.starts_with(ids, partial))
        if longer:
            wanted = wanted[ids[wanted] != self.id(partial)]
        ids = ids[wanted]
        return Followers(ids, counts[wanted] if context else self.model.occurrences[ids].astype(np.int64))

    @cached_property
    def _every_word(self) -> Ids:
        return self.model.vocabulary.ids()

    def has_seen(self, first: str, seconds: Sequence[str]) -> list[bool]:
        """Whether each word has come straight after `first`."""
        pairs = np.full((len(seconds), 2), self.id(first), np.uint32)
        pairs[:, 1] = self.model.vocabulary.encode(seconds)
        return list((self.model.factors(pairs.ravel())[1][1::2] >= 2).tolist())

    def first_choices(self, reading: Reading, plain: Reading) -> "Iterator[tuple[Choice, int]]":
        """What can follow a reading of the prompt, with how many of its words that depends on, the most first."""
        # Completing the last word with itself would repeat the plain reading.
        longer = reading.typed == plain.tokens
        for length in range(min(len(reading.tokens), self.model.order - 1), -1 if reading.partial else 0, -1):
            for context in self.contexts(reading.tokens, length):
                found = (
                    self.completing(context, reading.partial, longer=longer)
                    if reading.partial
                    else self.going_on(context)
                )
                if found:
                    yield found, length


class Choice:
    """Words to draw from, by their counts."""

    def __init__(self, source: Source, ids: Ids, counts: Ints) -> None:
        self.source, self._ids = source, ids
        self._cumulative = counts.cumsum() if len(counts) > 1 else counts

    def __len__(self) -> int:
        return len(self._ids)

    @property
    def total(self) -> int:
        return int(self._cumulative[-1])

    def draw(self, random: Random) -> str | None:
        """None ends the sentence."""
        index = self._cumulative.searchsorted(random.randrange(self.total), "right") if len(self._ids) > 1 else 0
        word = int(self._ids[index])
        return None if word == END else self.source.word(word)


def sources_of(knowledge: Knowledge) -> list[Source]:
    """The server, then the background."""
    return [
        Source(knowledge.server.words, knowledge.server.index, is_server=True),
        Source(knowledge.background_words, knowledge.background.index, is_server=False),
    ]


def longest_choice(sources: Sequence[Source], history: Sequence[str], limit: int, *, go_on: bool) -> Choice | None:
    """From the longest context of at most `limit` words; where two sources have it, from the first."""
    for length in range(min(len(history), limit), 0, -1):
        for source in sources:
            if length >= source.model.order:
                continue
            for context in source.contexts(history, length):
                if choice := source.going_on(context) if go_on else source.choice(context):
                    return choice
    return None


def covered(words: Sequence[str]) -> float:
    """How much of a prompt some words cover, so that two cuts of it can be compared."""
    return sum(len(word) if is_han(word) else 1.5 if word[0].isalnum() else 0.5 for word in words if word)
