from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.language.background import starter_background
from bot.language.comparison import compare
from bot.language.continuation import continue_text
from bot.language.conversation import reply_to
from bot.language.corpus import Corpus
from bot.language.probability import probability
from bot.language.statistics import statistics
from bot.language.suggestion import suggest
from bot.messages import Message, analyse
from bot.store.messages import Row
from lm import tokenize

WORDS = ["今天", "天氣", "吃", "火锅", "紫薯拿铁", "，", "Cat", "cat", "👍🏽", "\n"]
texts = st.lists(st.sampled_from(WORDS), max_size=7).map(lambda words: " ".join(["好", *words]))


def rows_of(messages, unit="word"):
    records = analyse([Message(0, text) for text in messages], unit)
    return [Row(seq, seq % 3 + 1, None, record.tokens, record.spellings) for seq, record in enumerate(records, 1)]


def corpus_of(rows, order=4, unit="word"):
    corpus = Corpus(order, unit)
    if rows:
        corpus.learn(rows)
    return corpus


def all_answers(corpus):
    knowledge = starter_background().beneath(corpus)
    return [
        compare(knowledge, ["吃火锅", "天气 cat", "拿铁"]),
        probability(knowledge, "今天吃火锅 cat"),
        probability(knowledge, "好 今天 吃 火锅 吃", "count"),
        suggest(knowledge, "今天吃"),
        continue_text(knowledge, "今天吃", Random(1), "short", "wild"),
        statistics(knowledge),
    ]


@given(st.lists(st.tuples(texts, st.booleans()), min_size=1, max_size=12))
def test_forgetting_leaves_every_answer_as_if_the_message_had_never_been_learned(messages):
    rows = rows_of([text for text, _stays in messages])
    stays = [row for row, (_text, kept) in zip(rows, messages, strict=True) if kept]
    corpus = Corpus(4, "word")
    for row in rows:
        corpus.learn([row])
        if row not in stays and row.seq % 2:
            corpus.forget([row])
    corpus.forget([row for row in rows if row not in stays and not row.seq % 2])
    assert all_answers(corpus) == all_answers(corpus_of(stays))


@given(
    st.lists(texts, min_size=1, max_size=8),
    st.lists(st.sampled_from([*WORDS[:-1], "气", "天"]), min_size=1, max_size=3),
)
def test_the_index_finds_what_a_plain_search_finds(messages, words):
    def spaced(text):
        return f" {' '.join(tokenize(text, 'char'))} "

    phrase, index = " ".join(words), corpus_of(rows_of(messages)).index
    expected = [
        n for n, text in enumerate(messages) if any(spaced(phrase) in spaced(line) for line in text.split("\n"))
    ]
    assert index.holders(tokenize(phrase)).tolist() == expected
    assert [index.message(n) for n in range(len(messages))] == [
        [tokenize(line) for line in text.split("\n") if line.strip()] for text in messages
    ]


def test_endless_learning_and_forgetting_does_not_grow():
    corpus, rows, sizes = Corpus(4, "word"), rows_of([f"第{n}号 word{n} 火锅" for n in range(4000)]), []
    corpus.learn(rows[:100])
    for first in range(100, len(rows), 100):
        corpus.learn(rows[first : first + 100])
        corpus.forget(rows[first - 100 : first])
        sizes.append(corpus.nbytes)
    assert max(sizes[20:]) <= 1.1 * max(sizes[:20])


@pytest.mark.parametrize("unit", ["word", "char"])
@pytest.mark.parametrize("order", [1, 2, 6])
def test_every_order_and_unit_answers(order, unit):
    corpus = corpus_of(rows_of(["今天吃火锅", "今天吃火锅吧 cat"], unit), order, unit)
    comparison, *_others, continuation, stats = all_answers(corpus)
    assert comparison.candidates[0].count == 2
    assert continuation.added
    assert len(stats.orders) == order
    assert "火锅" in reply_to(starter_background().beneath(corpus), "火锅呢", Random(1)).text
