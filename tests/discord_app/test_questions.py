"""/next, /compare, /prob, /trend, /top, /stats and /help, and what holds for every answer."""

import asyncio
import re
from dataclasses import replace

import pytest
from hypothesis import example, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from bot.discord_app import cooldowns
from bot.discord_app.cooldowns import Allowance
from bot.messages import DAY, now
from bot.render.styles import DISCORD
from tests.support import teach

TEXT_COMMANDS = ["continue", "next", "compare", "prob", "trend"]
HOSTILE = [
    *"*_`|\\[]<>#吃😀 \u202e\n",
    *["@everyone", "@here", "<@42>", "<@&42>", "https://example.org/a", "discord.gg/abc", "[x](https://a.b)", " | "],
    *["*" * 400, "😀" * 400, "a" * 400, "火锅" * 200, "<:" + "e" * 32 + ":" + "1" * 19 + ">"],
]
LIVE_MARKUP = re.compile(r"@everyone|@here|(?<!\\)<@|https?://|discord\.gg/")


async def say(world, command, **options):
    return (await world.alice.slash(world.general, command, **options)).response


async def test_each_question_is_answered_from_the_servers_counts(world):
    await teach(world.server, *["早饭吃包子"] * 6, *["早饭吃饺子"] * 3, "早饭吃油条")
    assert re.search("包子 ×6.*饺子 ×3.*油条 ×1", (await say(world, "next", text="早饭吃")).content, re.DOTALL)
    assert "“吃包子” is clearly" in (await say(world, "compare", text="吃黑板｜吃包子")).content
    assert "1 in " in (await say(world, "prob", text="早饭吃包子")).content
    assert "**包子** `6/" in (await say(world, "prob", text="早饭吃包子", method="2-gram")).content
    stats = await say(world, "stats")
    assert "10 messages" in stats.content and not stats.ephemeral


async def test_trend_attaches_a_chart_or_draws_bars_and_top_lists_catchphrases(world):
    for day in range(6):
        await teach(
            world.server,
            *["今晚吃火锅"] * day,
            *["冲鸭冲鸭"] * 2,
            *["好的"] * 30,
            author=day + 1,
            time=now() - (day + 2) * DAY,
        )
    (chart,) = (await say(world, "trend", text="火锅 | 烧烤")).attachments
    assert (await chart.read()).startswith(b"\x89PNG") and "火锅 · 15 messages" in chart.description
    world.overwrite(world.general, world.guild.default_role, attach_files=False)
    without = await say(world, "trend", text="火锅")
    assert not without.attachments and "█" in without.content
    assert "冲鸭" in (await say(world, "top")).content
    recent = (await say(world, "top", period="day")).content
    assert "冲鸭" not in recent and "/setup" not in recent


@pytest.mark.parametrize(
    ("command", "text", "remedy"),
    [
        *((command, " ", "Give some text") for command in TEXT_COMMANDS),
        ("prob", "好" * 3000, "too long"),
        ("continue", "*" * 1000, "shorten it"),
        ("compare", "火锅 烧烤", "Put a |"),
        ("compare", "a|b|c|d|e|f", "at most 5"),
    ],
    ids=lambda value: value[:12],
)
async def test_bad_input_gets_a_private_reply_at_once(world, command, text, remedy):
    result = await world.alice.slash(world.general, command, text=text)
    assert not result.deferred and result.response.ephemeral and remedy in result.response.content


async def test_an_empty_server_answers_from_the_background_and_points_to_setup(world):
    for command in TEXT_COMMANDS:
        content = (await say(world, command, text="今天早上吃 | 今天晚上吃")).content
        assert ("background text" in content) == (command != "trend") and "/setup" in content
    assert not world.server.exists()


class TestWithoutListening:
    @pytest.fixture
    def settings(self, settings):
        return replace(settings, listen=False)

    async def test_an_empty_server_gives_the_command_that_fills_it(self, world):
        assert f"`jiehua learn --server {world.guild.id} FILE`" in (await say(world, "continue", text="周末")).content
        await teach(world.server, "周末去爬山")
        content = (await say(world, "continue", text="周末去爬")).content
        assert content.startswith("周末去爬**山") and "jiehua learn" not in content


async def test_no_text_makes_a_reply_ping_link_or_pass_a_limit(world):
    loop = asyncio.get_running_loop()
    await teach(world.server, "吃火锅", "大家好 @everyone https://example.org/a")

    async def check(text):
        for command in TEXT_COMMANDS:
            result = await world.alice.slash(world.general, command, text=text)
            reply = (result.followups or [result.response])[-1]
            assert DISCORD.size(reply.content) <= 2000 and "went wrong" not in reply.content
            assert not LIVE_MARKUP.search(reply.content)

    @hypothesis_settings(max_examples=15)
    @given(st.lists(st.sampled_from(HOSTILE), min_size=1, max_size=7).map("".join))
    @example("@everyone <@&42> | https://example.org/a discord.gg/abc")
    @example(" | ".join(mark * 290 for mark in "*_`😀["))
    def law(text):
        asyncio.run_coroutine_threadsafe(check(text), loop).result()

    await asyncio.to_thread(law)
    bodies = [
        request.json.get("data", request.json) for request in world.env.http_requests if type(request.json) is dict
    ]
    sent = [body for body in bodies if body.get("content")]
    assert sent and all(body["allowed_mentions"]["parse"] == [] for body in sent)


async def test_a_typed_spoiler_is_not_repeated_in_public(world):
    assert (await say(world, "compare", text="凶手是||园丁|| | 凶手是管家")).ephemeral
    assert not (await say(world, "compare", text="火锅 || 烧烤")).ephemeral


async def test_scoring_a_message_is_private_and_leaves_out_its_spoiler(world):
    async def score(text):
        message = await world.bob.send(world.general, text)
        return (await world.alice.context_menu(world.general, "Score this message", message)).response

    reply = await score("凶手是||园丁||")
    assert reply.ephemeral and "凶手" in reply.content and "园" not in reply.content
    assert "no words to score" in (await score("||园丁||")).content


async def test_past_the_allowance_answers_turn_private_for_that_member_for_a_minute(world):
    allowed = Allowance.COMMANDS.value
    replies = [await say(world, "next", text="今天") for _command in range(12)]
    assert [reply.ephemeral for reply in replies] == [False] * allowed + [True] * (12 - allowed)
    assert "After “今天”" in replies[-1].content and "Only you see this" in replies[-1].content
    assert not (await world.bob.slash(world.general, "stats")).response.ephemeral
    world.pass_days((cooldowns.WINDOW_SECONDS + 1) / 86_400)
    assert not (await say(world, "stats")).ephemeral


async def test_help_is_private_and_names_real_commands(world):
    reply = await say(world, "help")
    named = set(re.findall(r"`/(\w+)", reply.content))
    assert named == {command.name for command in world.bot.tree.walk_commands() if not command.parent} - {
        "help",
        "admin",
    }
    assert reply.ephemeral and "Report a problem" in reply.content
