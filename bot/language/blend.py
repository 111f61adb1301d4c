"""Probabilities from the server's models, the background's, and the lexicon beneath both."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bot.language.corpus import as_classes
from bot.language.knowledge import Knowledge, occurrences
from bot.language.lexicon import END_SHARE, lexicon
from lm.batch import Batch
from lm.compiled import Bytes, Floats
from lm.model import NgramModel
from lm.text import characters
from lm.vocabulary import END, START, UNKNOWN

# The best odds for the server, by likelihood of held-out chat, grow with the root of its relative size.
_SERVER_ODDS = 8
_CLASS_SHARE = 0.4  # of each word's probability
_PRIOR_TOKENS = 100_000  # how much text the lexicon counts for, in sharing out a class among its words
_PHRASE_WEIGHTS = (0.35, 0.35, 0.3)  # of the word, character and class models' log scores
_MAY_GO_ON = 0.1  # the weight of reading a phrase as unfinished


class Factors(NamedTuple):
    """One value for each id of a batch."""

    probability: Floats
    server_match: Bytes  # the length of the longest n-gram seen that ends there, markers included
    background_match: Bytes
    server_part: Floats  # of the probability

    @property
    def match(self) -> Bytes:
        return np.maximum(self.server_match, self.background_match)


def server_share(knowledge: Knowledge) -> float:
    odds = _SERVER_ODDS * math.sqrt(knowledge.server.words.token_count / knowledge.background_words.token_count)
    return odds / (1 + odds)


def sentence_sums(values: Floats, batch: Batch) -> Floats:
    return np.add.reduceat(values, np.flatnonzero(batch.ids == START))


def prefix_logs(probability: Floats, batch: Batch) -> list[float]:
    """log10 of each sentence as the beginning of a message, which leaves out its end."""
    return list(sentence_sums(np.log10(np.where(batch.ids == END, 1, probability)), batch).tolist())


class Blend:
    """`opens` says whether a batch's sentences begin a message, or may stand anywhere in one."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self.share = server_share(knowledge)

    def words(self, batch: Batch, *, opens: bool = True) -> Factors:
        models = self._knowledge.server.words, self._knowledge.background_words
        return self._mix(*models, batch, lexicon().prior, opens)

    def chars(self, batch: Batch, *, opens: bool = True) -> Factors:
        """For a batch that is already cut into characters."""
        models = self._knowledge.server.chars, self._knowledge.background.chars
        return self._mix(*models, batch, lexicon().prior, opens)

    def classes(self, batch: Batch, *, opens: bool = True) -> Factors:
        """P(class | the classes before it), for a batch of words."""
        models = self._knowledge.server.classes, self._knowledge.background.classes
        return self._mix(*models, as_classes(batch), lexicon().class_prior, opens)

    def within_class(self, batch: Batch) -> Floats:
        """P(word | its class)."""
        server, background = self._knowledge.server, self._knowledge.background
        classes = lexicon().classes(batch.words)
        weight = self.share / (1 - self.share) * background.words.token_count / max(server.words.token_count, 1)
        word = weight * occurrences(server.words, batch.words) + occurrences(background.words, batch.words)
        whole = weight * occurrences(server.classes, classes) + occurrences(background.classes, classes)
        word += _PRIOR_TOKENS * lexicon().prior(batch.words)
        whole += _PRIOR_TOKENS * lexicon().class_prior(classes)
        return _by_id(np.minimum(word / whole, 1), 1, batch)

    def tokens(self, batch: Batch) -> Factors:
        """Each word's probability in a message, from the word and the class models together."""
        words = self.words(batch)
        by_class = self.classes(batch).probability * self.within_class(batch)
        return words._replace(probability=(1 - _CLASS_SHARE) * words.probability + _CLASS_SHARE * by_class)

    def phrases(self, phrases: Sequence[Sequence[str]]) -> Floats:
        """log10 of each phrase, which may begin a message or not, and may end it or not."""
        words = Batch.of(phrases)
        chars, emission = words.split(characters), self.within_class(words)
        readings = []
        for opens in (True, False):
            views = (
                (self.words(words, opens=opens).probability, words),
                (self.chars(chars, opens=opens).probability, chars),
                (self.classes(words, opens=opens).probability * emission, words),
            )
            logs = [
                sentence_sums(np.log(np.where(batch.ids == END, _MAY_GO_ON + (1 - _MAY_GO_ON) * p, p)), batch)
                for p, batch in views
            ]
            readings.append(np.dot(_PHRASE_WEIGHTS, logs))
        return np.asarray((np.logaddexp(*readings) - math.log(2)) / math.log(10))

    def _mix(
        self,
        own: NgramModel,
        shared: NgramModel,
        batch: Batch,
        prior_of: Callable[[Sequence[str]], Floats],
        opens: bool,
    ) -> Factors:
        prior, starts = _by_id(prior_of(batch.words), END_SHARE, batch), batch.ids == START
        results = []
        for model in (own, shared):
            ids = batch.encode(model.vocabulary)
            if not opens:
                ids[starts] = UNKNOWN  # which leaves no context
            results.append(model.factors(ids, prior))
        (here, server_match), (elsewhere, background_match) = results
        probability = np.where(starts, 1, self.share * here + (1 - self.share) * elsewhere)
        return Factors(probability, server_match, background_match, self.share * here / probability)


def _by_id(by_word: Floats, at_end: float, batch: Batch) -> Floats:
    return np.concatenate([[1, 1, at_end], by_word]).take(batch.ids)
