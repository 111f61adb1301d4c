"""Mentions, replies, chiming in, and removing what the bot said."""

import random

import discord
import pytest

from bot.discord_app.cooldowns import Allowance
from bot.service import answers, blocking
from tests.support import teach

NOODLES = ["昨天的螺蛳粉真好吃", "我想吃螺蛳粉了", "螺蛳粉有点辣"]


def said(world, channel):
    return [message for message in channel.history() if message.author.id == world.bot.user.id]


async def mention(world, text, channel=None, member=None):
    channel = channel or world.general
    await (member or world.alice).send(channel, f"{world.bot.user.mention} {text}")
    return channel.last_message


@pytest.fixture
async def lounge(world):
    """A channel that is not learned, on a server that knows one topic."""
    await teach(world.server, *NOODLES)
    channel = world.guild.create_text_channel("lounge")
    await world.env.settle()
    return channel


async def test_a_mention_and_a_reply_are_answered_on_the_topic_and_other_talk_is_not(world, lounge):
    await world.alice.send(lounge, "有人喜欢螺蛳粉吗")
    assert said(world, lounge) == []
    first = await mention(world, "有人喜欢螺蛳粉吗", lounge)
    await world.bob.send(lounge, "哪里有螺蛳粉", reply_to=first)
    assert ["螺蛳粉" in message.content for message in said(world, lounge)] == [True, True]
    assert await world.texts() == sorted(NOODLES)


async def test_the_answer_is_worked_out_before_its_message_is_learned(world, monkeypatch):
    await world.learn()
    real, known = answers.reply, []

    async def reply(server, text):
        known.append((await answers.statistics(server)).messages)
        return await real(server, text)

    monkeypatch.setattr(answers, "reply", reply)
    answer = await mention(world, "my blorptang is purple")
    assert answer.author == world.bot.user and "blorptang" not in answer.content
    assert "background text" in answer.content
    assert known == [0] and await world.texts() == ["my blorptang is purple"]


async def test_a_message_is_learned_even_if_its_answer_fails(world, monkeypatch, caplog):
    await world.learn()
    monkeypatch.setattr(answers, "reply", None)
    await mention(world, "青石巷")
    assert await world.texts() == ["青石巷"] and "TypeError" in caplog.text
    caplog.clear()


async def test_a_bot_is_never_answered(world, lounge):
    await world.admin.slash(lounge, "admin chime", channel=lounge, percent=100)
    await mention(world, "螺蛳粉", lounge, world.guild.add_member(world.env.create_user("other", bot=True)))
    assert said(world, lounge) == []


async def test_a_blocked_phrase_stays_out_of_answers(world, lounge):
    await blocking.block(world.server, "螺蛳粉")
    answer = await mention(world, "螺蛳粉", lounge)
    assert answer.author == world.bot.user and "螺蛳粉" not in answer.content


async def test_mentions_past_the_allowance_are_ignored(world, lounge):
    for _message in range(Allowance.MENTIONS.value + 2):
        await mention(world, "螺蛳粉", lounge)
    assert len(said(world, lounge)) == Allowance.MENTIONS.value
    assert (await mention(world, "螺蛳粉", lounge, world.bob)).author == world.bot.user


async def test_chiming_takes_fractions_keeps_its_cooldown_and_survives_a_restart(world, lounge, monkeypatch):
    async def chimes_at(draw, channel=lounge):
        before = len(said(world, channel))
        monkeypatch.setattr(random, "random", lambda: draw)
        await world.alice.send(channel, "有人喜欢螺蛳粉吗")
        return len(said(world, channel)) > before

    assert not await chimes_at(0)
    reply = await world.admin.slash(lounge, "admin chime", channel=lounge, percent=0.5, cooldown=30)
    assert "0.5%" in reply.response.content
    await world.restart()
    assert not await chimes_at(0.006) and not await chimes_at(0, world.general)
    assert await chimes_at(0.004)
    world.pass_days(29 / 1440)
    assert not await chimes_at(0)
    world.pass_days(2 / 1440)
    assert await chimes_at(0)
    await world.admin.slash(lounge, "admin chime", channel=lounge, percent=0)
    world.pass_days(1)
    assert not await chimes_at(0)


async def test_the_bot_does_not_chime_in_on_a_member_who_opted_out(world, lounge):
    await world.admin.slash(lounge, "admin chime", channel=lounge, percent=100)
    await world.alice.slash(lounge, "privacy optout")
    await world.alice.send(lounge, "有人喜欢螺蛳粉吗")
    assert said(world, lounge) == []


async def test_only_the_asker_removes_a_reply_among_members(world, lounge):
    async def remove(member, message):
        return (await member.context_menu(lounge, "Remove this reply", message)).response.content

    command = (await world.alice.slash(lounge, "continue", text="我想吃")).response
    for reply in (command, await mention(world, "螺蛳粉", lounge)):
        assert "Only the member who asked" in await remove(world.bob, reply)
        assert await remove(world.alice, reply) == "The reply is removed."
    assert said(world, lounge) == []
    assert "only my own" in await remove(world.owner, await world.bob.send(lounge, "你好"))


async def test_a_moderator_removes_a_reply_and_blocks_a_phrase_in_one_step(world, lounge):
    moderator = world.join(
        "mod", world.guild.create_role("mods", permissions=discord.Permissions(manage_messages=True))
    )
    for typed, blocked in (("", []), ("螺蛳粉", ["螺蛳粉"])):
        form = await moderator.context_menu(lounge, "Remove this reply", await mention(world, "螺蛳粉", lounge))
        done = await moderator.submit_modal(form, {"phrase": typed})
        assert done.response.ephemeral and said(world, lounge) == []
        assert await blocking.listed(world.server) == blocked
