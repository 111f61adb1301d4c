"""Modified Kneser-Ney as Chen and Goodman state it, recounted from scratch: slow, and easy to check."""

import math
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import accumulate
from random import Random

import pytest
from hypothesis import strategies as st

START, END = object(), None
LONG = "a token of more than seven bytes"
ODD_TOKENS = ["", "<s>", "</s>", "<unk>", "<UNK>", "<esc:>", "\0", "a\0", "a b", "\n", "\ud800", "吃", LONG, LONG + "!"]

orders = st.integers(1, 6)
sentence = st.lists(st.sampled_from("abc") | st.sampled_from(ODD_TOKENS), max_size=8)
corpora = st.lists(sentence, max_size=12)


def chat(seed, size, words=300):
    """Sentences over a long-tailed vocabulary, so that a few contexts have very many followers."""
    random = Random(seed)
    names, weights = [f"w{rank}" for rank in range(words)], list(accumulate(1 / (rank + 1) for rank in range(words)))
    return [random.choices(names, cum_weights=weights, k=random.randrange(9)) for _ in range(size)]


class Reference:
    def __init__(self, order, sentences):
        self.order, self.sentences = order, sentences
        self.words = {word for sentence in sentences for word in sentence}
        self.plain = Counter()
        for sentence in sentences:
            marked = (START, *sentence, END)
            for end in range(2, len(marked) + 1):
                self.plain.update(marked[begin:end] for begin in range(max(end - order, 0), end))
        preceded = Counter(ngram[1:] for ngram in self.plain)
        self.after = defaultdict(dict)
        tallies = Counter()
        for ngram, plain in self.plain.items():
            count = plain if len(ngram) == order or ngram[0] is START else preceded[ngram]
            self.after[ngram[:-1]][ngram[-1]] = count
            tallies[len(ngram), count] += 1
        self.discounts = [_discounts({k: tallies[n, k] for k in (1, 2, 3, 4)}) for n in range(1, order + 1)]

    def probability(self, word, before):
        history = (START, *before)
        probability = 1 / (len(self.words) + 2)
        for length in range(min(self.order - 1, len(history)) + 1):
            if counts := self.after.get(history[len(history) - length :]):
                discount = self.discounts[length]
                spare = sum(discount[min(count, 3)] for count in counts.values())
                own = counts.get(word, 0)
                probability = (own - discount[min(own, 3)] + spare * probability) / sum(counts.values())
        return probability

    def score(self, sentence):
        return sum(math.log10(self.probability(word, sentence[:at])) for at, word in enumerate([*sentence, END]))


def _discounts(n):
    if n[1] and n[2] and n[3]:
        y = Fraction(n[1], n[1] + 2 * n[2])
        estimates = [k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)]
        if min(estimates) > 0:
            return [0, *map(float, estimates)]
    return [0, 0.5, 1, 1.5]


def assert_holds(model, sentences, probes=()):
    """The model is the one that these sentences give."""
    reference = Reference(model.order, sentences)
    unmarked = {ngram: n for ngram, n in reference.plain.items() if ngram[0] is not START and ngram[-1] is not END}
    for stored, ngrams in (model.ngram_counts, reference.plain), (model.word_ngram_counts, unmarked):
        assert stored == [sum(len(ngram) == n for ngram in ngrams) for n in range(1, model.order + 1)]
    assert sorted(model.vocabulary.decode(model.vocabulary.ids())) == sorted(reference.words)
    assert (model.sentence_count, model.token_count) == (len(sentences), sum(map(len, sentences)))
    some = list(unmarked)[:: len(unmarked) // 300 + 1]
    assert [model.count(ngram) for ngram in some] == [unmarked[ngram] for ngram in some]
    probes = [*probes, [], ["never seen"], *sentences[:15], *(sentence[::-1] for sentence in sentences[-15:])]
    assert model.score_many(probes) == pytest.approx(list(map(reference.score, probes)), abs=1e-9)
