from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lm import NeverLearnedError, NgramModel
from lm.batch import Batch
from lm.blocks import USED
from lm.ledger import Ledger
from tests.lm.reference import assert_holds, chat, corpora, orders, sentence


@given(orders, corpora, sentence)
def test_a_model_equals_the_reference(order, sentences, probe):
    model = NgramModel(order)
    model.learn(sentences)
    assert_holds(model, sentences, [probe])


@given(orders, corpora, st.randoms(use_true_random=True))
def test_order_and_batching_do_not_matter(order, sentences, random):
    whole, piecemeal = NgramModel(order), NgramModel(order)
    whole.learn(Batch.of(sentences))
    for one in random.sample(sentences, len(sentences)):
        piecemeal.learn([one])
    assert piecemeal.score_many(sentences) == whole.score_many(sentences)
    assert piecemeal.top(k=4) == whole.top(k=4)
    assert piecemeal.sample(seed=1) == whole.sample(seed=1)


@given(orders, corpora, corpora)
def test_forgetting_restores_every_score(order, kept, passing):
    model = NgramModel(order)
    model.learn(kept[::2])
    model.learn(passing)
    model.learn(kept[1::2])
    model.forget(passing)
    assert_holds(model, kept, passing)


@given(orders, corpora, sentence)
def test_forgetting_too_much_raises_and_changes_nothing(order, sentences, extra):
    model = NgramModel(order)
    model.learn(sentences)
    with pytest.raises(NeverLearnedError):
        model.forget([*sentences, extra])
    assert_holds(model, sentences)


def test_a_sentence_made_of_known_ngrams_was_still_never_learned():
    model = NgramModel(2)
    model.learn([["a", "x", "b"], ["c", "x", "d"]])
    with pytest.raises(NeverLearnedError):
        model.forget([["a", "x", "d"]])


@pytest.mark.parametrize("order", range(1, 7))
def test_blocks_grow_and_shrink_through_every_size(order):
    """Enough text for hashed blocks and for the pool to grow in mid-sentence; later words reuse ids."""
    model, held, random = NgramModel(order), [], Random(order)
    for turn, (added, left) in enumerate([(600, 200), (300, 12), (200, 0), (50, 50)]):
        sentences = chat(turn, added, words=100 + 100 * turn)
        model.learn(sentences)
        held += sentences
        assert_holds(model, held)
        random.shuffle(held)
        while len(held) > left:
            model.forget([held.pop()])
        assert_holds(model, held, sentences[:10])


def test_a_model_of_many_megabytes_empties_again():
    sentences = chat(0, 60_000, words=20_000)
    model = NgramModel(6)
    model.learn(iter(sentences))
    assert model.nbytes > 10_000_000
    model.forget(sentences[100:])
    assert_holds(model, sentences[:100])


def test_one_very_long_sentence():
    words = [word for sentence in chat(0, 500) for word in sentence]
    model = NgramModel(3)
    model.learn([words])
    assert_holds(model, [words])


def test_endless_learning_and_forgetting_takes_no_more_memory():
    def messages(turn):
        return [[*sentence, f"new {turn} {index}"] for index, sentence in enumerate(chat(turn, 100))]

    model, sizes = NgramModel(4), []
    for turn in range(300):
        model.learn(messages(turn))
        if turn >= 5:
            model.forget(messages(turn - 5))
        sizes.append(model.nbytes - model.trie.nbytes + 4 * model.trie.state[USED])  # not the spare room
    assert max(sizes[150:]) <= 1.02 * max(sizes[:150])


def _then(sentences, error):
    yield from sentences
    raise error


@pytest.mark.parametrize("size", [3, 13_000])
@pytest.mark.parametrize(
    ("spoil", "error"),
    [
        (lambda good: [*good, ["fresh", 7]], TypeError),
        (lambda good: [*good, ["fresh", b"bytes"]], TypeError),
        (lambda good: [*good, None], TypeError),
        (lambda good: [*good, "not cut into tokens"], TypeError),
        (lambda good: _then(good, OSError()), OSError),
        (lambda good: _then(good, KeyboardInterrupt()), KeyboardInterrupt),
    ],
)
def test_a_failed_learn_changes_nothing(size, spoil, error):
    before = chat(0, 30)
    model = NgramModel(3)
    model.learn(before)
    with pytest.raises(error):
        model.learn(spoil([["w1", f"new {index % 500}"] for index in range(size)]))
    assert_holds(model, before)
    with pytest.raises(NeverLearnedError):
        model.forget([["w1", "new 0"]])


@pytest.mark.parametrize("order", [0, 7, 2.5, "4", None])
def test_an_impossible_order_is_refused(order):
    with pytest.raises(ValueError, match="from 1 to 6"):
        NgramModel(order)


@given(st.lists(st.tuples(st.sampled_from(["add", "remove", "settle"]), st.lists(st.sampled_from([0, 5, 2**64 - 1])))))
def test_the_ledger_is_a_multiset(steps):
    ledger, held = Ledger(), []
    for action, keys in steps:
        prints = np.array(keys, np.uint64)
        holds = all(keys.count(key) <= held.count(key) for key in keys)
        assert ledger.holds(prints) == holds
        if action == "add":
            ledger.add(prints)
            held += keys
        elif action == "settle":
            assert ledger.settle().tolist() == sorted(held)
        elif holds:
            ledger.remove(prints)
            for key in keys:
                held.remove(key)
