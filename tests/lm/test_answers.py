import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lm import NgramModel
from lm.batch import Batch
from lm.vocabulary import END, START
from tests.lm.reference import Reference, chat, corpora, orders, sentence


def learned(sentences, order=4):
    model = NgramModel(order)
    model.learn(sentences)
    return model


def test_a_case_worked_by_hand():
    model = learned([["喝", "茶"]] * 3 + [["喝", "水"]], order=2)
    # Too few counts to estimate discounts, so they are 0.5, 1 and 1.5. Of five different bigrams, one
    # ends in 茶; their discounts free 2.5 for three words, the end and the unknown word.
    alone = (1 - 0.5 + 2.5 / 5) / 5
    assert model.probability("茶", ["喝"]) == pytest.approx((3 - 1.5 + (1.5 + 0.5) * alone) / 4)


@pytest.mark.parametrize("size", [0, 1, 4, 200])
@given(order=orders, context=st.lists(st.sampled_from(["w0", "w1", "w2", "unseen"]), max_size=6))
def test_every_distribution_sums_to_one(size, order, context):
    model = learned(chat(1, size, words=30), order)
    outcomes = [*model.vocabulary.decode(model.vocabulary.ids()), None, "unseen"]
    assert sum(model.probability(word, context) for word in outcomes) == pytest.approx(1, abs=1e-12)


@given(orders, corpora | st.just(chat(2, 150)), sentence | st.sampled_from(chat(2, 9)), st.integers(0, 12))
def test_top_is_the_head_of_the_whole_distribution(order, sentences, context, k):
    model, context = learned(sentences, order), context[:2]
    words = model.vocabulary.decode(model.vocabulary.ids())
    ranked = sorted(((word, model.probability(word, context)) for word in words), key=lambda pair: (-pair[1], pair[0]))
    assert model.top(context, k) == ranked[:k]
    reference = Reference(order, sentences)
    assert [chance for _, chance in ranked[:k]] == pytest.approx(
        [reference.probability(w, context) for w, _ in ranked[:k]]
    )


@pytest.mark.parametrize("order", [1, 2, 4, 6])
def test_followers_have_plain_or_kneser_ney_counts(order):
    sentences = chat(3, 300)
    model, reference = learned(sentences, order), Reference(order, sentences)
    ids = {None: END} | {word: model.vocabulary.encode([word])[0] for word in reference.words}
    for context, after in list(reference.after.items())[:150]:
        encoded = np.array([ids.get(word, START) for word in context], np.uint32)
        for plain, expected in (False, after), (True, {word: reference.plain[*context, word] for word in after}):
            found = dict(zip(*model.followers(encoded, plain=plain), strict=True))
            assert found == {ids[word]: count for word, count in expected.items()}
    assert len(model.followers(np.zeros(order - 1, np.uint32)).ids) == (len(ids) if order == 1 else 0)


def test_factors_take_a_prior_and_tell_the_longest_match():
    model = learned([["a", "b", "c"]], order=3)
    ids = Batch.of([["a", "b", "x", "c"]]).encode(model.vocabulary)
    plain, matches = model.factors(ids)
    assert matches.tolist() == [0, 2, 3, 0, 1, 2]
    doubled = model.factors(ids, np.full(len(ids), 2 / 5))[0]
    assert doubled[3] == pytest.approx(2 * plain[3])
    assert model.next_factors(ids[:3], ids[3:4], np.array([2 / 5])) == pytest.approx(doubled[3])
    with pytest.raises(ValueError, match="one probability for each id"):
        model.factors(ids, np.ones(2))


def test_scoring_in_threads_keeps_the_order():
    model, sentences = learned(chat(4, 200)), chat(5, 3000)
    scores = model.score_many(iter(sentences))
    assert scores == list(map(model.score, sentences))
    assert math.log10(model.perplexity(sentences)) == pytest.approx(-sum(scores) / (sum(map(len, sentences)) + 3000))


@pytest.mark.parametrize("method", ["score", "count", "top", "sample"])
def test_text_in_place_of_tokens_is_refused(method):
    with pytest.raises(TypeError, match=r"lm\.tokenize"):
        getattr(learned([["a", "b"]]), method)("ab")


def test_a_numpy_array_is_a_sentence_like_any_other():
    sentences = [["a", "b"], ["c", "d"], ["a"]]
    assert learned([*map(np.array, sentences)]).score_many(sentences) == learned(sentences).score_many(sentences)


def test_questions_without_an_answer_are_refused():
    with pytest.raises(ValueError, match="order 2"):
        learned([], order=2).count(["a", "b", "c"])
    with pytest.raises(ValueError, match="at least one sentence"):
        learned([]).perplexity([])


def test_an_empty_model_samples_nothing():
    assert learned([]).sample(["a"], seed=1) == []


def test_a_seed_replays_a_sample_whatever_came_and_went():
    sentences, passing = chat(6, 800, words=600), chat(7, 300, words=900)
    direct, roundabout = learned(sentences), learned(passing)
    roundabout.sample(seed=0)
    roundabout.learn(reversed(sentences))
    roundabout.forget(passing)
    samples = [direct.sample(["w1"], seed) for seed in range(40)]
    assert samples == [roundabout.sample(["w1"], seed) for seed in range(40)]
    assert len(set(map(tuple, samples))) > 20
    assert max(len(direct.sample(seed=seed, max_tokens=2)) for seed in range(40)) == 2


@pytest.mark.parametrize(("order", "prefix"), [(1, []), (3, []), (3, ["w0", "w1"]), (4, ["unseen", "w0"])])
def test_samples_follow_the_distribution(order, prefix):
    model, draws = learned(chat(8, 25, words=10), order), 6000
    seen = Counter((model.sample(prefix, seed, max_tokens=1) or [None])[0] for seed in range(draws))
    known = 1 - model.probability("unseen", prefix)
    expected = {word: draws * model.probability(word, prefix) / known for word in seen}
    assert len(seen) == 11
    assert sum((seen[word] - mean) ** 2 / mean for word, mean in expected.items()) < 29.6  # chi-square, p = 0.001
