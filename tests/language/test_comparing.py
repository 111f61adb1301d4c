import math

import pytest

from bot.problems import Problem
from bot.service import answers
from tests.support import teach


async def test_counts_are_messages_found_inside_longer_han_words_but_not_inside_english_ones(server):
    await teach(server, "今天天气很好，天气真好", "天氣不錯", "concatenate", "my CAT", "天\n气")
    answer = await answers.compare(server, "天气 | cat ｜ 下雪")
    assert [candidate.count for candidate in answer.candidates] == [2, 1, 0]
    assert (answer.best, answer.evidence) == (0, "counts")


async def test_counts_outweigh_the_model(server):
    text = "今天早上吃包子 | 今天早上吃黑板"
    assert (await answers.compare(server, text)).best == 0
    await teach(server, *["他说今天早上吃黑板了"] * 5)
    answer = await answers.compare(server, text)
    assert (answer.best, answer.verdict, answer.on_background) == (1, "clear", False)


async def test_a_phrase_inside_longer_words_is_shown_as_likely_as_its_count_makes_it(server):
    await teach(server, *["我想吃火锅"] * 50, "锅包肉")
    common, rare = (await answers.compare(server, "火锅 | 锅包肉")).candidates
    assert common.log10 > rare.log10 + 1


async def test_ten_people_outweigh_one_who_repeats(server):
    await teach(server, *["冲鸭"] * 50, author=1)
    for author in range(2, 12):
        await teach(server, "好耶", author=author)
    answer = await answers.compare(server, "冲鸭 | 好耶")
    assert [(candidate.count, candidate.speakers) for candidate in answer.candidates] == [(50, 1), (10, 10)]
    assert answer.best == 1


@pytest.mark.parametrize("gibberish", ["qzxv", "氪嘎", "jjk"])
@pytest.mark.parametrize("real", ["今天晚上一起吃火锅吧", "does anyone want to get lunch with me today"])
async def test_short_gibberish_loses_to_a_long_real_phrase_that_was_never_seen(server, gibberish, real):
    answer = await answers.compare(server, f"{gibberish} | {real}")
    assert (answer.best, answer.evidence, answer.on_background) == (1, "model", True)


@pytest.mark.parametrize(
    ("better", "worse", "differs"),
    [
        ("我今天很高兴", "我今天很高姓", "兴"),
        ("I think it is fine", "I think is it Fine", "it is"),
        ("你去哪里", "你里去哪", "去哪里"),
    ],
)
async def test_the_model_decides_without_counts_and_shows_the_difference(server, better, worse, differs):
    answer = await answers.compare(server, f"{worse}|{better}")
    assert answer.best == 1
    assert better[slice(*answer.candidates[1].differs)] == differs


async def test_script_alone_changes_no_figure(server):
    await teach(server, "這個遊戲")
    answer = await answers.compare(server, "这个游戏 | 這個遊戲")
    assert len({(candidate.count, candidate.log10) for candidate in answer.candidates}) == 1
    assert (answer.best, answer.verdict, answer.evidence) == (1, "close", "spelling")
    assert (await answers.compare(server, "好 | 好")).evidence == "none"


@pytest.mark.parametrize(("text", "remedy"), [("火锅", r"\|"), ("火锅 | ", r"\|"), ("1|2|3|4|5|6", "at most 5")])
async def test_a_wrong_number_of_candidates_is_explained(server, text, remedy):
    with pytest.raises(Problem, match=remedy):
        await answers.compare(server, text)


async def test_prob_is_the_product_of_its_words_and_marks_the_unknown_one(server):
    answer = await answers.probability(server, "我爱吃 Blorptang")
    assert answer.log10 == pytest.approx(sum(math.log10(token.probability) for token in answer.tokens))
    assert [token.text for token in answer.tokens if token.unknown] == ["Blorptang"]
    assert answer.tokens[answer.surprising].text == "Blorptang"


async def test_prob_stays_finite_on_long_and_strange_text(server):
    for text in ("今天 blah " * 150, "x" * 1500, "𰻞" * 700):
        answer = await answers.probability(server, text)
        assert math.isfinite(answer.log10)
        assert all(token.probability > 0 for token in answer.tokens)


async def test_the_verdict_ranks_among_the_servers_messages_and_leaves_the_model_as_it_was(server):
    foods, days = "包子 面条 米饭 饺子 火锅 烧烤 汉堡 披萨 寿司 拉面 馄饨".split(), range(1, 11)
    await teach(server, *(f"我{day}号想吃{food}" for food in foods for day in days))
    usual, odd = [await answers.probability(server, text) for text in ("我3号想吃火锅", "板黑吃想号我")]
    assert usual.ranked_on_server
    assert usual.percentile > 0.5 > 0.1 > odd.percentile
    assert await answers.probability(server, "我3号想吃火锅") == usual


@pytest.mark.parametrize(
    ("method", "fractions"),
    [
        ("1-gram", [(3, 12), (3, 12), (2, 12), (1, 12), (1, 12)]),
        ("2-gram", [(3, 12), (2, 3), (2, 3), (1, 2), (1, 1)]),
        ("3-gram", [(3, 12), (2, 3), (1, 2), (1, 2), (1, 1)]),
        ("count", [(3, 12), (2, 3), (1, 2), (1, 1), (1, 1)]),
    ],
)
async def test_textbook_fractions_worked_by_hand(server, method, fractions):
    await teach(server, "a b c d e", "a b f", "b c", "g a")
    answer = await answers.probability(server, "a b c d e", method)
    assert [token.fraction for token in answer.tokens] == fractions
    assert answer.log10 == pytest.approx(math.log10(math.prod(seen / chances for seen, chances in fractions)))


async def test_a_textbook_zero_names_what_was_never_seen(server):
    await teach(server, "早上吃包子", "黑板")
    answer = await answers.probability(server, "早上吃黑板", "2-gram")
    assert (answer.log10, answer.never_seen) == (None, "吃黑板")


async def test_stats_counts_ngrams_of_words_against_all_possible(server):
    await teach(server, "a b c", "a b", author=7)
    answer = await answers.statistics(server)
    assert (answer.messages, answer.speakers, answer.tokens, answer.vocabulary) == (2, 1, 5, 3)
    assert [(order.stored, order.possible) for order in answer.orders] == [(3, 3), (2, 9), (1, 27), (0, 81)]


async def test_scores_at_equal_length_are_shown_if_any_candidate_differs_in_length(server):
    answer = await answers.compare(server, "今天吃火锅 | 明天吃火锅 | 氪嘎")
    assert {answer.best, answer.runner_up} == {0, 1} and answer.length_adjusted
    assert not (await answers.compare(server, "今天吃火锅 | 明天吃火锅")).length_adjusted
