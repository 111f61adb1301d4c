"""The n-gram model: strings outside, ids and compiled loops inside."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import NamedTuple, Self, TextIO

import numpy as np

from lm import saving, smoothing
from lm.arpa import arpa_chunks
from lm.batch import Batch, flatten, with_markers
from lm.blocks import MAX_ORDER
from lm.compiled import Bytes, Floats, Hashes, Ids, Ints, grown, kernel, off_heap
from lm.files import FilePath, replacing
from lm.ledger import Ledger, fingerprints
from lm.sampling import Sampler
from lm.trie import CountTrie
from lm.vocabulary import END, FIRST_WORD, Vocabulary

Sentences = Iterable[Sequence[str]] | Batch

_LEARN_CHUNK = 2048
_SCORE_CHUNK = 256
_HELPERS = min(max((os.cpu_count() or 1) - 1, 1), 3)  # threads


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


def _among_best(values: Floats, k: int) -> Ints:
    """Where the k largest values are, and any that tie with them."""
    return np.flatnonzero(values >= (np.partition(values, -k)[-k] if k < len(values) else -np.inf))


@kernel
def _add_occurrences(occurrences: Ids, ids: Ids, change: int) -> Ids:
    """Returns the ids that no longer occur."""
    gone, found = np.empty(len(ids) * (change < 0), np.uint32), 0
    for word in ids:
        occurrences[word] += change
        if change < 0 and occurrences[word] == 0:
            gone[found] = word
            found += 1
    return gone[:found]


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
        """Count sentences. If a token is not a string, or the iterable raises, nothing changes."""
        chunks = self._encode(sentences, add=True)
        try:
            ids, more = next(chunks, None), next(chunks, None)
            if ids is None:
                return
            prints = self._count(ids) if more is None else self._count_all(chain([ids, more], chunks))
        except BaseException:
            words = self.vocabulary.ids()
            self.vocabulary.remove(words[grown(self.occurrences, len(self.vocabulary.spans))[words] == 0])
            raise
        self.ledger.add(prints)

    def _count(self, ids: Ids) -> Hashes:
        self.trie.learn(ids)
        self._tally(ids, 1)
        return fingerprints(ids, self.vocabulary.hashes)

    def _count_all(self, chunks: Iterable[Ids]) -> Hashes:
        """Count in a second thread, while this one reads and encodes."""
        jobs: list[tuple[Ids, Future[Hashes]]] = []
        try:
            with ThreadPoolExecutor(1) as worker:
                for ids in chunks:
                    jobs.append((off_heap(ids), worker.submit(lambda ids: off_heap(self._count(ids)), ids)))
                    jobs[max(len(jobs) - 4, 0)][1].result()  # a short queue keeps Ctrl-C quick
                return off_heap(np.concatenate([job.result() for _, job in jobs]))
        except BaseException:
            for ids, job in jobs:
                if job.exception() is None:
                    self.trie.forget(ids)
                    self._tally(ids, -1)
            raise

    def forget(self, sentences: Sentences) -> None:
        """Undo learning. If any sentence is not in the model, raise NeverLearnedError and change nothing."""
        if not (chunks := list(self._encode(sentences, add=False))):
            return
        ids = np.concatenate(chunks) if len(chunks) > 1 else chunks[0]
        prints = fingerprints(ids, self.vocabulary.hashes)
        if np.count_nonzero(ids) < len(ids) or not self.ledger.holds(prints):
            raise NeverLearnedError("a sentence to forget was never learned, or not that many times")
        self.trie.forget(ids)
        self.ledger.remove(prints)
        if len(gone := self._tally(ids, -1)):
            self.vocabulary.remove(gone)

    def _encode(self, sentences: Sentences, *, add: bool) -> Iterator[Ids]:
        if isinstance(sentences, Batch):
            yield sentences.encode(self.vocabulary, add=add)
            return
        for chunk in _chunks(sentences, _LEARN_CHUNK):
            yield self._marked(chunk, add=add)

    def _tally(self, ids: Ids, change: int) -> Ids:
        self.occurrences = grown(self.occurrences, len(self.vocabulary.spans))
        self._discounts = self._sampler = None
        return _add_occurrences(self.occurrences, ids, change)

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
    def word_ngram_counts(self) -> list[int]:
        """Like `ngram_counts`, without the n-grams that hold a sentence marker."""
        return list(self.trie.unmarked().tolist())

    @property
    def nbytes(self) -> int:
        return self.trie.nbytes + self.vocabulary.nbytes + self.ledger.nbytes + self.occurrences.nbytes

    def count(self, ngram: Sequence[str]) -> int:
        """How often an n-gram of up to `order` tokens occurs. The empty one counts all tokens."""
        ids = self._opening(ngram)[1:]
        if len(ids) > self.order:
            raise ValueError(f"a model of order {self.order} does not count n-grams of {len(ids)} tokens")
        if not len(ids):
            return self.token_count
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

    @property
    def _floor(self) -> float:
        return 1 / (len(self.vocabulary) + 2)

    def factors(self, ids: Ids, prior: Floats | None = None) -> tuple[Floats, Bytes]:
        """Each id's probability after those before it, and the length of the longest n-gram seen there.

        `prior` holds a probability for each id, to stand in for the uniform floor over the
        vocabulary, the end of a sentence and one unknown word.
        """
        if prior is None:
            prior = np.array([self._floor])
        elif len(prior) != len(ids):
            raise ValueError("the prior needs one probability for each id")
        return smoothing.probabilities(self.trie.pool, self.trie.state, self.discounts, ids, prior)

    def next_factors(self, context: Ids, candidates: Ids, prior: Floats | None = None) -> Floats:
        """The probability of each candidate id after the same context."""
        results = np.full(len(candidates), self._floor) if prior is None else prior.astype(np.float64)
        if len(results) != len(candidates):
            raise ValueError("the prior needs one probability for each id")
        smoothing.next_probabilities(self.trie.pool, self.trie.state, self.discounts, context, candidates, results)
        return results

    def probability(self, token: str | None, context: Sequence[str] = ()) -> float:
        """P(token) in a sentence that began with `context`. None asks for the end of the sentence."""
        candidate = np.array([END], np.uint32) if token is None else self.vocabulary.encode([token])
        return float(self.next_factors(self._opening(context), candidate)[0])

    def top(self, context: Sequence[str] = (), k: int = 5) -> list[tuple[str, float]]:
        """The k likeliest tokens, with their probabilities, in a sentence that began with `context`."""
        if k <= 0:
            return []
        opening = self._opening(context)
        # A word that was never seen after the last one ranks as it does with no context.
        words, counts = self.trie.children(opening[:0], plain=False)
        common = words[_among_best(counts - self.discounts[0].take(counts, mode="clip"), k + 1)]
        ids = np.concatenate([common, self.trie.children(opening[-1:], plain=False)[0]]) if self.order > 1 else common
        ids = ids[ids != END]
        chances = self.next_factors(opening, ids)
        best = _among_best(chances, 2 * k)  # a word may be there twice
        pairs = zip(self.vocabulary.decode(ids[best]), chances[best].tolist(), strict=True)
        return sorted(set(pairs), key=lambda pair: (-pair[1], pair[0]))[:k]

    def score(self, tokens: Sequence[str]) -> float:
        return self._score(self._marked([tokens]), 1)[0]

    def score_many(self, sentences: Iterable[Sequence[str]]) -> list[float]:
        chunks = ((self._marked(chunk), len(chunk)) for chunk in _chunks(sentences, _SCORE_CHUNK))
        first = next(chunks, None)
        if first is None or first[1] < _SCORE_CHUNK:
            return self._score(*first) if first else []
        # Reading the tokens needs the GIL and scoring does not, so the two overlap.
        with ThreadPoolExecutor(_HELPERS) as workers:
            jobs = [(chunk, workers.submit(self._score, *chunk)) for chunk in chain([first], chunks)]
            # Rather than wait, take over the jobs that have not begun, from the far end.
            scores = [self._score(*chunk) if job.cancel() else job.result() for chunk, job in reversed(jobs)]
        return list(chain.from_iterable(reversed(scores)))

    def _score(self, ids: Ids, sentence_count: int) -> list[float]:
        scores = np.empty(sentence_count)
        smoothing.sentence_scores(self.trie.pool, self.trie.state, self.discounts, ids, self._floor, scores)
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
        return self._marked([tokens])[:-1]

    def _marked(self, sentences: Sequence[Sequence[str]], *, add: bool = False) -> Ids:
        joined, lengths = flatten(sentences)
        return with_markers(self.vocabulary.encode(joined, add=add), lengths)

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
