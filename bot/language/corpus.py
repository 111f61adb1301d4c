"""A body of messages in memory: three models, a phrase index and spellings, always of the same text."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np

from bot.language.index import MESSAGE, NO_TIME, NOBODY, PhraseIndex
from bot.language.lexicon import lexicon
from bot.language.spellings import Spellings
from bot.store.messages import Row
from lm.batch import Batch
from lm.ledger import Trusting
from lm.model import NgramModel
from lm.text import Unit, characters

CHAR_ORDER = 4
CLASS_ORDER = 4
_WORTH_A_THREAD = 2000  # messages


def as_classes(words: Batch) -> Batch:
    return words.renamed(lexicon().classes(words.words))


class Corpus:
    def __init__(self, order: int, unit: Unit) -> None:
        self.unit = unit
        self.words = NgramModel(order)  # of characters, where that is the unit
        self.chars = NgramModel(CHAR_ORDER)
        self.classes = NgramModel(CLASS_ORDER)
        self.chars.ledger = self.classes.ledger = Trusting()  # `words` forgets first, and checks for all three
        self.index = PhraseIndex()
        self.spellings = Spellings()

    def __len__(self) -> int:
        return self.index.live

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in (self.words, self.chars, self.classes, self.index, self.spellings))

    def learn(self, rows: Sequence[Row]) -> None:
        words = _parse(rows)
        with ThreadPoolExecutor(1) as other_core:
            run = other_core.submit if len(rows) >= _WORTH_A_THREAD else _at_once
            jobs = [run(self.words.learn, words), run(self.classes.learn, as_classes(words))]
            chars = words.split(characters)
            self.chars.learn(chars)
            messages = np.array([(row.seq, row.author or NOBODY, row.time or NO_TIME, 0) for row in rows], MESSAGE)
            self.index.add(words, chars, messages, np.array([row.tokens.count("\n") + 1 for row in rows]))
            self.spellings.update((row.spellings for row in rows), 1)
        for job in jobs:
            job.result()

    def forget(self, rows: Sequence[Row]) -> None:
        if rows:
            words = _parse(rows)
            self.words.forget(words)
            self.classes.forget(as_classes(words))
            self.chars.forget(words.split(characters))
            self.index.remove([row.seq for row in rows])
            self.spellings.update((row.spellings for row in rows), -1)

    def compact(self) -> None:
        """Drop spare room, and the last traces of what was forgotten."""
        self.index.compact()
        for model in (self.words, self.chars, self.classes):
            model.ledger.settle()
            model.trie.trim()

    @contextmanager
    def without(self, words: Batch) -> Iterator[None]:
        """Take sentences out of the word and class models for a moment, to score them as if they were new."""
        classes = as_classes(words)
        self.words.forget(words)
        self.classes.forget(classes)
        try:
            yield
        finally:
            self.words.learn(words)
            self.classes.learn(classes)


def _parse(rows: Sequence[Row]) -> Batch:
    return Batch.parse("\n".join([*(row.tokens for row in rows), ""]).encode())


def _at_once(function: Callable[[Batch], None], batch: Batch) -> Future[None]:
    done: Future[None] = Future()
    function(batch)
    done.set_result(None)
    return done
