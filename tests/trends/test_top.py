import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bot.language import repeats
from bot.language.background import starter_background
from bot.language.catchphrases import SHOWN, Catchphrase, Catchphrases, catchphrases
from bot.messages import DAY, now
from bot.render import trends as render
from bot.render.styles import DISCORD
from bot.service import blocking, trends
from lm.text import detokenize
from tests.support import teach
from tests.trends.support import knowledge_of, run

EMOJI = "<:mochi_cat:112233445566778899>"
SLANG = ["绝绝子", "冲鸭", "yyds", EMOJI, "skill issue"]
SECRET = "阿岚昨晚偷偷去了医院，查出了罕见的甲状腺结节"


@pytest.fixture(scope="module")
def ordinary():
    """Chat like the background's, which the background has not seen."""
    return [(detokenize(line), at % 30 + 1, None) for at, line in enumerate(starter_background().yardstick)]


def said(text, speakers, time=None):
    return [(text, speaker, time) for speaker in speakers]


def in_passing(phrase, times, ordinary):
    spaced = f" {phrase} " if phrase.isascii() else phrase
    frames = ["{phrase}", "{line}{phrase}", "{phrase}{line}", "真的{phrase}", "{phrase}啊"]
    return [(frames[at % 5].format(phrase=spaced, line=ordinary[at][0]), at % 6 + 1, None) for at in range(times)]


def top_of(messages, unit="word"):
    answer, _examples = catchphrases(knowledge_of(messages, unit), None, now())
    return {phrase.text: (phrase.count, phrase.speakers) for phrase in answer.phrases}


def test_ordinary_chat_has_no_catchphrases(ordinary):
    assert top_of(ordinary) == {}


@pytest.mark.parametrize("unit", ["word", "char"])
@pytest.mark.parametrize("known", [True, False])
def test_slang_is_found_whole_and_once(ordinary, unit, known):
    messages = ordinary[100:]
    for at, phrase in enumerate(SLANG):
        messages += in_passing(phrase, 15, ordinary[20 * at :])
    messages = [(text, author if known else None, time) for text, author, time in messages]
    assert top_of(messages, unit=unit) == dict.fromkeys(SLANG, (15, 6 if known else None))


def test_counts_are_exact_when_candidates_come_from_a_sample(ordinary, monkeypatch):
    monkeypatch.setattr(repeats, "_SAMPLE_UNITS", 4000)
    assert top_of(ordinary[61:] + in_passing("绝绝子", 61, ordinary)) == {"绝绝子": (61, 6)}


@pytest.mark.parametrize("echoes", [[], [2, 3]])
def test_one_persons_spam_is_no_catchphrase(ordinary, echoes):
    assert top_of(ordinary + said("冲鸭", [1] * 50 + echoes) + said("好耶", range(1, 11))) == {"好耶": (10, 10)}


def test_spam_does_not_hide_or_promote_what_many_say():
    found = top_of(said("冲鸭", [1] * 200 + [2, 3, 4, 5, 6]) + said("绝绝子", range(1, 21)))
    assert list(found.items()) == [("绝绝子", (20, 20)), ("冲鸭", (205, 6))]


@pytest.mark.parametrize("speakers", [[1] * 20, [None] * 20, [1] + [None] * 19])
@pytest.mark.parametrize(
    "text", [SECRET, "阿岚住院了，甲状腺结节，别外传", "alan owes brenda nine grand since tuesday"]
)
def test_no_part_shows_of_a_sentence_that_may_be_one_persons(ordinary, text, speakers):
    assert top_of(ordinary + said(text, speakers)) == {}


def test_rows_of_any_length_make_one_phrase(ordinary):
    rows = [("😂" * (at % 20 + 3) + text, author, None) for at, (text, author, _time) in enumerate(ordinary[:60])]
    assert top_of(ordinary[60:] + rows) == {"😂😂😂": (60, 30)}


def test_a_pasted_text_takes_one_place(ordinary):
    assert len(top_of(ordinary + said("疯狂星期四，薇我五十，尊嘟假嘟", range(1, 21)))) == 1


async def test_phrases_are_spelt_as_typed(server, ordinary):
    await teach(server, *(text for text, _author, _time in ordinary))
    await teach(server, "yyds", *["YYDS", "海綿寶寶", "Skill Issue", "栓Q"] * 8)
    found = {phrase.text: phrase.count for phrase in (await trends.top(server)).phrases}
    assert found == {"YYDS": 9, "海綿寶寶": 8, "Skill Issue": 8, "栓Q": 8}


async def test_no_clause_of_a_blocked_phrase_shows(server):
    for author in range(1, 9):
        await teach(server, "加群，领皮肤", author=author)
    assert len((await trends.top(server)).phrases) == 1
    await blocking.block(server, "加群领皮肤")
    assert (await trends.top(server)).phrases == []


def test_a_period_counts_only_its_own_messages():
    old, recent = now() - 40 * DAY, now() - DAY
    messages = said("绝绝子", range(1, 9), old) + said("冲鸭", range(1, 9), old) + said("冲鸭", range(1, 6), recent)
    answer, _examples = catchphrases(knowledge_of(messages + said("冲鸭", [9])), 7, now())
    assert answer == Catchphrases([Catchphrase("冲鸭", 5, 5)], 7, 5, 1)
    assert "1 message has no date" in render.top(answer, DISCORD)


async def test_blocked_and_unfit_phrases_never_show(server):
    await teach(server, *["螺蛳粉", "绝绝子", "傻逼"] * 8)
    assert {phrase.text for phrase in (await trends.top(server)).phrases} == {"螺蛳粉", "绝绝子"}
    await blocking.block(server, "螺蛳")
    assert [phrase.text for phrase in (await trends.top(server)).phrases] == ["绝绝子"]


async def test_the_terminal_lists_them(service, server, capsys):
    await teach(server, *["绝绝子"] * 5, time=now() - 10 * DAY)
    await run(service, "top", "--period", "month", "--json")
    assert json.loads(capsys.readouterr().out)["phrases"] == [{"text": "绝绝子", "count": 5, "speakers": None}]
    await run(service, "top", "--period", "week")
    assert "no message from that period" in capsys.readouterr().out


PIECES = st.lists(st.sampled_from([*"冲鸭绝子，", " yyds ", "😂"]), min_size=1, max_size=4).map("".join)


@settings(max_examples=20)
@given(st.lists(st.tuples(PIECES.map("嘟{}".format), st.sampled_from([None, 1, 2, 3]), st.none()), min_size=20))
def test_counts_agree_with_a_plain_search(messages):
    found = top_of(messages)
    for text, (count, speakers) in found.items():
        holders = [author for typed, author, _time in messages if text.replace(" ", "") in typed.replace(" ", "")]
        assert (count, speakers) == (len(holders), len(set(holders) - {None}) or None)
        assert not any(text in other for other in found if other != text)


@given(st.text(min_size=1, max_size=4).map(lambda text: text * 100))
@example("_" * 400)
@example(EMOJI * 12)
def test_the_list_stays_within_a_message(text):
    answer = Catchphrases([Catchphrase(text, 10**9, 10**6)] * SHOWN, 365, 10**10, 10**9)
    assert DISCORD.size(render.top(answer, DISCORD)) <= 2000
