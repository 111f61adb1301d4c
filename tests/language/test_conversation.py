import pytest

from bot.problems import Problem
from bot.service import answers, blocking
from bot.store import rules
from tests.support import teach


async def replies(server, message, times=8):
    return [await answers.reply(server, message, seed=seed) for seed in range(times)]


async def test_a_reply_is_built_around_the_most_telling_word_wherever_it_stands(server):
    await teach(server, "楼下的螺蛳粉好辣", "我想吃螺蛳粉", "螺蛳粉加炸蛋", "今天好热")
    texts = {reply.text for reply in await replies(server, "<@1> 你今天觉得螺蛳粉怎么样", 16)}
    assert all("螺蛳粉" in text for text in texts)
    assert not all(text.startswith("螺蛳粉") for text in texts)


@pytest.mark.parametrize("message", ["楼下的螺蛳粉好辣", "螺蛳粉", "the blorptang is ready"])
async def test_a_reply_does_not_parrot(server, message):
    await teach(server, message)
    assert all(
        reply.text.rstrip("。.!！") != message and reply.topic in reply.text for reply in await replies(server, message)
    )


@pytest.mark.parametrize(("message", "is_english"), [("qzxv blorptang", True), ("龘龘", False)])
async def test_an_unknown_topic_still_gets_a_reply_in_its_language(server, message, is_english):
    for reply in await replies(server, message, 3):
        assert (reply.topic, reply.text[0].isascii()) == (None, is_english)


async def test_a_reply_does_not_recite(server):
    message = "小王其实偷偷喜欢隔壁班长"
    await teach(server, message, author=1)
    assert all(message not in reply.text for reply in await replies(server, "小王"))


async def everything_said(server, prompt):
    continued = [(await answers.continue_text(server, prompt, seed=seed)).text for seed in range(6)]
    suggested = [prompt + suggestion.text for suggestion in (await answers.suggest(server, prompt)).suggestions]
    return " ".join([*continued, *suggested, *(reply.text for reply in await replies(server, prompt, 4))])


@pytest.mark.parametrize(
    ("learned", "prompt", "phrase"),
    [("来份臭豆腐", "来份", "臭豆腐"), ("你真坏 蛋", "你真坏", "坏蛋"), ("go Big Red", "go", "big red")],
)
async def test_blocking_and_unblocking_act_at_once_also_where_pieces_join(server, learned, prompt, phrase):
    await teach(server, learned, learned)
    await blocking.block(server, phrase)
    assert phrase not in (await everything_said(server, prompt)).lower()
    with pytest.raises(Problem, match="blocked"):
        await answers.compare(server, f"{phrase} | 你好")
    await blocking.unblock(server, phrase)
    assert phrase in (await everything_said(server, prompt)).lower()


async def test_the_built_in_list_judges_generated_text_only_and_can_be_turned_off(server):
    await teach(server, "隔壁老张是傻逼", "隔壁老张是傻逼")
    assert "傻逼" not in await everything_said(server, "隔壁老张是")
    assert (await answers.continue_text(server, "别说傻逼这种")).added
    async with server.writing() as change:
        await rules.set_options(change.database, builtin_filter=False)
    assert "傻逼" in await everything_said(server, "隔壁老张是")
