import pytest

from bot.problems import Problem
from bot.service import answers
from lm import tokenize
from tests.support import teach

SECRET = "我昨天去市医院复查发现左边膝盖的旧伤又严重了医生让我下个月做手术"


async def endings(server, prompt, times=12, **options):
    return {(await answers.continue_text(server, prompt, seed=seed, **options)).added for seed in range(times)}


@pytest.mark.parametrize(
    ("learned", "prompt", "ending"),
    [
        ("周末去爬山", "周末", "去爬山"),
        ("我觉得火锅最好吃", "火锅", "最好吃"),
        ("我想喝奶茶", "我想喝奶", "茶"),
        ("she said hello World", "hello", " World"),
        ("she said hello World", "HELLO ", "World"),
        ("try the blorptang today", "the blorp", "tang today"),
        ("這個遊戲真難", "这个", "遊戲真難"),
        ("好耶<:Mochi_Cat:112233445566778899>👍🏽", "好耶", "<:Mochi_Cat:112233445566778899>👍🏽"),
    ],
)
async def test_one_message_is_enough_and_is_spelt_as_it_was_typed(server, learned, prompt, ending):
    await teach(server, learned)
    assert await endings(server, prompt, 4) == {ending}


async def test_backing_off_keeps_the_prompt_and_says_so(server):
    await teach(server, "早上吃麻团")
    answer = await answers.continue_text(server, "火星人早上吃", seed=1)
    assert answer.text.startswith("火星人早上吃")
    assert (answer.backed_off, answer.context) == (True, "早上吃")


@pytest.mark.parametrize(
    "prompt",
    ["今天", "ＯＫ　那", "I was thin", "qzxv", "龘", "😂", "123", "好的。", "lol.", "don'", "Привет", "<s>", "（", "-"],
)
async def test_an_empty_server_continues_anything_and_says_what_it_rests_on(server, prompt):
    answer = await answers.continue_text(server, prompt, seed=1)
    assert answer.text.startswith(prompt)
    assert 0 < len(answer.added.strip()) <= 50
    assert (answer.on_background, answer.messages) == (True, 0)


async def test_an_unknown_word_makes_a_guess_and_a_known_phrase_does_not(server):
    assert (await answers.continue_text(server, "qzxv", seed=1)).guess
    assert not (await answers.continue_text(server, "我觉得", seed=1)).guess


async def test_a_seed_replays_and_other_seeds_differ(server):
    assert len(await endings(server, "我觉得")) > 2
    assert await endings(server, "我觉得", 3) == await endings(server, "我觉得", 3)


async def test_length_is_an_option(server):
    short, long = [await endings(server, "昨天我", 4, length=length) for length in ("short", "long")]
    assert max(map(len, short)) <= 20
    assert min(len(tokenize(ending)) for ending in long) >= 8


async def test_the_language_of_the_prompt_is_kept(server):
    assert all(ending.isascii() for ending in await endings(server, "ok,", 6))
    assert not any(ending.isascii() for ending in await endings(server, "今天吃了pizza", 6))


async def test_a_traditional_server_gets_traditional_background_words(server):
    await teach(server, "這個遊戲真難", "我們明天見")
    assert not set("".join(await endings(server, "你覺得", 8))) & set("这个们么还没说吗样")


async def test_brackets_are_closed_and_loops_are_cut(server):
    await teach(server, "他写了（第一章", "嘟 " * 80)
    for ending in await endings(server, "他写了"):
        assert ending.count("（") == ending.count("）")
    assert all(ending.rstrip("。！？").endswith("）") for ending in await endings(server, "他说（我"))
    assert all("嘟嘟嘟" not in ending for ending in await endings(server, "嘟"))


@pytest.mark.parametrize("length", ["medium", "long"])
async def test_eight_words_of_one_message_never_come_back_however_often_one_keeps_going(server, length):
    await teach(server, SECRET, author=1)
    words = tokenize(SECRET)
    runs = ["".join(words[at : at + 8]) for at in range(len(words) - 7)]
    for seed in range(6):
        text = SECRET[:3]
        for _press in range(4):
            text = (await answers.continue_text(server, text, seed=seed, length=length)).text
        assert not any(run in text.replace("，", "") for run in runs)


@pytest.mark.parametrize("prompt", ["小王其实", "小王其实偷偷喜欢隔壁班", "我听说，小王，其实偷偷"])
async def test_a_whole_message_comes_back_only_if_two_people_wrote_it(server, prompt):
    message = "小王其实偷偷喜欢隔壁班长。"
    assert len(tokenize(message)) == 7

    async def reproduced():
        return any(message[:-1] in (prompt + ending).replace("，", "") for ending in await endings(server, prompt))

    await teach(server, message, message, author=1)
    assert not await reproduced()
    await teach(server, message, author=2)
    assert await reproduced()


async def test_a_whole_message_does_not_come_back_inside_a_longer_word(server):
    await teach(server, "小王把那件事告诉了朋友", author=1)
    await teach(server, *["告诉了朋友圈里的人"] * 5, author=2)
    assert not any(ending.startswith("友") for ending in await endings(server, "小王把那件事告诉了朋"))


async def test_a_message_that_is_typed_in_full_can_be_continued(server):
    await teach(server, "小王其实偷偷喜欢隔壁班长", author=1)
    await teach(server, *["我也喜欢隔壁班长，真的假的"] * 5, author=2)
    assert "，真的假的" in await endings(server, "小王其实偷偷喜欢隔壁班长")


@pytest.mark.parametrize("apostrophe", ["'", "’"])
async def test_a_prompt_that_ends_at_an_apostrophe_gets_the_rest_of_its_word(server, apostrophe):
    await teach(server, *["I typed 'get it' and it worked"] * 5)
    assert all(ending[0].isalpha() for ending in await endings(server, f"it{apostrophe}", 4))


@pytest.mark.parametrize("text", ["", " \n", "\u200b", "长" * 1501])
async def test_empty_or_overlong_text_is_refused(server, text):
    with pytest.raises(Problem, match=r"Give some text|too long"):
        await answers.continue_text(server, text)


@pytest.mark.parametrize("prompt", ["吃", "早饭吃"])
async def test_next_follows_the_servers_counts_however_the_words_were_cut(server, prompt):
    await teach(server, *["早饭吃包子"] * 6, *["早饭吃面条"] * 3, "早饭吃油条")
    top = (await answers.suggest(server, prompt)).suggestions[:3]
    assert [(suggestion.text, suggestion.count) for suggestion in top] == [("包子", 6), ("面条", 3), ("油条", 1)]
    assert 1 > top[0].probability > top[1].probability > top[2].probability


async def test_while_typing_only_the_newest_text_is_counted(server, monkeypatch):
    monkeypatch.setattr(answers, "_COUNTED_WHILE_TYPING", 14)  # two messages, with their markers
    await teach(server, *["早饭吃包子"] * 6)
    for typing, count in ((True, 2), (False, 6)):
        best = (await answers.suggest(server, "早饭吃", typing=typing)).suggestions[0]
        assert (best.text, best.count) == ("包子", count)


async def test_next_gives_only_what_follows_the_prompt(server):
    await teach(server, *["try the Blorptang today"] * 3, *["我想喝奶茶"] * 3)
    for prompt, text in [
        ("try the blo", "rptang"),
        ("try the", " Blorptang"),
        ("try the ", "Blorptang"),
        ("喝奶", "茶"),
    ]:
        suggestions = (await answers.suggest(server, prompt)).suggestions
        assert (suggestions[0].text, suggestions[0].count) == (text, 3)
        assert sum(suggestion.probability for suggestion in suggestions) <= 1
