"""The n-gram model: strings outside, ids and compiled loops inside."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple, Self, TextIO

import numpy as np

from lm import saving, smoothing
from lm.arpa import arpa_chunks
from lm.batch import Batch, flatten, with_markers
from lm.blocks import MAX_ORDER
from lm.compiled import Bytes, Floats, Ids, Ints, grown
from lm.files import FilePath, replacing
from lm.ledger import Ledger, fingerprints
from lm.sampling import Sampler
from lm.trie import CountTrie
from lm.vocabulary import END, FIRST_WORD, START, UNKNOWN, Joined, Vocabulary

Sentences = Iterable[Sequence[str]] | Batch

_LEARN_CHUNK = 16384
_SCORE_CHUNK = 1024


class NeverLearnedError(ValueError):
    """A sentence to forget is not in the model."""


class Followers(NamedTuple):
    """What was seen after a context. The order of `ids` depends on their spelling alone."""

    ids: Ids
    counts: Ints


def _chunks(sentences: Iterable[Sequence[str]], size: int) -> Iterator[list[Sequence[str]]]:
    remaining = iter(sentences)
    while chunk := list(islice(remaining, size)):
        yield chunk


class NgramModel:
    """Interpolated modified Kneser-Ney that stays exact while sentences are learned and forgotten.

    Scores are log10 and include both sentence markers, as in KenLM. Any number of threads may read
    a model, but none while another learns or forgets.
    """

    def __init__(self, order: int = 4) -> None:
        if not isinstance(order, int) or not 1 <= order <= MAX_ORDER:
            raise ValueError(f"order must be a whole number from 1 to {MAX_ORDER}, not {order!r}")
        self.order = order
        self.vocabulary = Vocabulary()
        self.trie = CountTrie(order)
        self.ledger = Ledger()
        self.occurrences: Ids = np.zeros(FIRST_WORD, np.uint32)  # by word id
        self._discounts: Floats | None = None
        self._sampler: Sampler | None = None

    # Learning

    def learn(self, sentences: Sentences) -> None:
        """Count sentences. If one of them is not a sequence of strings, nothing changes."""
        learned: list[Ids] = []
        try:
            for ids in self._encode(sentences, add=True):
                self.trie.learn(ids)
                self._tally(ids, np.add)
                self.ledger.add(fingerprints(ids, self.vocabulary.hashes))
                learned.append(ids)
        except (TypeError, AttributeError):
            self._forget(learned)
            raise

    def forget(self, sentences: Sentences) -> None:
        """Undo learning. If any sentence is not in the model, raise NeverLearnedError and change nothing."""
        self._forget(list(self._encode(sentences, add=False)))

    def _forget(self, chunks: list[Ids]) -> None:
        if not chunks:
            return
        ids = np.concatenate(chunks)
        prints = fingerprints(ids, self.vocabulary.hashes)
        if not ids.all() or not self.ledger.holds(prints):
            raise NeverLearnedError("a sentence to forget was never learned, or not that many times")
        self.trie.forget(ids)
        self.ledger.remove(prints)
        self._tally(ids, np.subtract)
        self.vocabulary.remove(ids[(self.occurrences[ids] == 0) & (ids >= FIRST_WORD)])

    def _encode(self, sentences: Sentences, *, add: bool) -> Iterator[Ids]:
        if isinstance(sentences, Batch):
            yield sentences.encode(self.vocabulary, add=add)
            return
        for chunk in _chunks(sentences, _LEARN_CHUNK):
            joined, lengths = flatten(chunk)
            yield with_markers(self.vocabulary.encode(joined, add=add), lengths)

    def _tally(self, ids: Ids, operation: np.ufunc) -> None:
        self.occurrences = grown(self.occurrences, len(self.vocabulary.spans))
        operation.at(self.occurrences, ids, np.uint32(1))
        self._discounts = self._sampler = None

    # Sizes and counts

    @property
    def sentence_count(self) -> int:
        return int(self.occurrences[END])

    @property
    def token_count(self) -> int:
        return int(self.occurrences[FIRST_WORD:].sum())

    @property
    def ngram_counts(self) -> list[int]:
        """How many different n-grams are stored at each order, those with sentence markers included."""
        return list(self.trie.tallies().sum(axis=1).tolist())

    @property
    def nbytes(self) -> int:
        return self.trie.pool.nbytes + self.vocabulary.nbytes + self.ledger.nbytes + self.occurrences.nbytes

    def count(self, ngram: Sequence[str]) -> int:
        """How often an n-gram of up to `order` tokens occurs. The empty one counts all tokens."""
        if len(ngram) > self.order:
            raise ValueError(f"a model of order {self.order} does not count n-grams of {len(ngram)} tokens")
        if not ngram:
            return self.token_count
        ids = self.vocabulary.encode(ngram)
        return int(self.occurrences[ids[0]]) if len(ids) == 1 else self.trie.count(ids)

    def followers(self, context: Ids, *, plain: bool = True) -> Followers:
        """The ids seen after a context of fewer than `order` ids, with plain or Kneser-Ney counts."""
        if len(context) >= self.order:
            raise ValueError(f"a model of order {self.order} has no contexts of {len(context)} tokens")
        ids, counts = self.trie.children(context, plain=plain and len(context) > 0)
        if plain and len(context) == 0:
            counts = self.occurrences[ids].astype(np.int64)
        if len(ids) > 1:
            by_spelling = self.vocabulary.hashes.take(ids).argsort()
            ids, counts = ids.take(by_spelling), counts.take(by_spelling)
        return Followers(ids, counts)

    # Probabilities

    @property
    def discounts(self) -> Floats:
        if self._discounts is None:
            self._discounts = smoothing.estimate_discounts(self.trie.tallies())
        return self._discounts

    def factors(self, ids: Ids, prior: Floats | None = None) -> tuple[Floats, Bytes]:
        """Each id's probability after those before it, and the length of the longest n-gram seen there.

        `prior` holds a probability for each id, to stand in for the uniform floor over the
        vocabulary, the end of a sentence and one unknown word.
        """
        if prior is None:
            prior = np.array([1 / (len(self.vocabulary) + 2)])
        elif len(prior) != len(ids):
            raise ValueError("the prior needs one probability for each id")
        return smoothing.probabilities(self.trie.pool, self.trie.state, self.discounts, ids, prior)

    def next_factors(self, context: Ids, candidates: Ids, prior: Floats | None = None) -> Floats:
        """The probability of each candidate id after the same context."""
        context = context[max(len(context) - self.order + 1, 0) :]
        rows = np.full((len(candidates), len(context) + 2), UNKNOWN, np.uint32)  # UNKNOWN parts the rows
        rows[:, 1:-1], rows[:, -1] = context, candidates
        width = rows.shape[1]
        return self.factors(rows.ravel(), None if prior is None else prior.repeat(width))[0][width - 1 :: width]

    def probability(self, token: str | None, context: Sequence[str] = ()) -> float:
        """P(token) in a sentence that began with `context`. None asks for the end of the sentence."""
        candidate = np.array([END], np.uint32) if token is None else self.vocabulary.encode([token])
        return float(self.next_factors(self._opening(context), candidate)[0])

    def top(self, context: Sequence[str] = (), k: int = 5) -> list[tuple[str, float]]:
        """The k likeliest tokens, with their probabilities, in a sentence that began with `context`."""
        ids = self.vocabulary.ids()
        if k <= 0 or not len(ids):
            return []
        chances = self.next_factors(self._opening(context), ids)
        best = chances >= np.sort(chances)[-min(k, len(ids))]
        pairs = zip(self.vocabulary.decode(ids[best]), chances[best].tolist(), strict=True)
        return sorted(pairs, key=lambda pair: (-pair[1], pair[0]))[:k]

    def score(self, tokens: Sequence[str]) -> float:
        return self.score_many([tokens])[0]

    def score_many(self, sentences: Iterable[Sequence[str]]) -> list[float]:
        chunks = map(flatten, _chunks(sentences, _SCORE_CHUNK))
        first = next(chunks, None)
        if first is None or len(first[1]) < _SCORE_CHUNK:
            return self._score(*first) if first else []
        # Flattening needs the GIL and scoring does not, so the two overlap.
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as workers:
            jobs = [workers.submit(self._score, *first), *(workers.submit(self._score, *chunk) for chunk in chunks)]
        return [score for job in jobs for score in job.result()]

    def _score(self, joined: Joined, lengths: Ints) -> list[float]:
        ids, scores = with_markers(self.vocabulary.encode(joined), lengths), np.empty(len(lengths))
        smoothing.sentence_scores(self.factors(ids)[0], ids, scores)
        return scores.tolist()

    def perplexity(self, sentences: Iterable[Sequence[str]]) -> float:
        """Per token, counting unknown words and each sentence's end."""
        sentences = list(sentences)
        if not sentences:
            raise ValueError("perplexity needs at least one sentence")
        return float(10 ** (-sum(self.score_many(sentences)) / sum(len(sentence) + 1 for sentence in sentences)))

    def sample(self, prefix: Sequence[str] = (), seed: int | None = None, *, max_tokens: int = 50) -> list[str]:
        """Draw the rest of a sentence that began with `prefix`. A seed replays it on any model of the same text."""
        if self._sampler is None:
            self._sampler = Sampler()
        return self.vocabulary.decode(self._sampler.draw(self, self._opening(prefix), seed, max_tokens))

    def _opening(self, tokens: Sequence[str]) -> Ids:
        ids = np.full(len(tokens) + 1, START, np.uint32)
        if tokens:
            ids[1:] = self.vocabulary.encode(tokens)
        return ids

    # Files

    def save(self, path: FilePath) -> None:
        """Write the model to one file, which is replaced whole or not at all."""
        saving.save(self, path)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read what `save` wrote. Any other file raises ModelFileError."""
        return saving.load(cls, path)

    def write_arpa(self, target: FilePath | TextIO) -> None:
        """Write the model as ARPA, to a path or to an open text file."""
        if isinstance(target, str | os.PathLike):
            with replacing(target) as file:
                file.writelines(arpa_chunks(self))
        else:
            target.writelines(map(bytes.decode, arpa_chunks(self)))


load = NgramModel.load
