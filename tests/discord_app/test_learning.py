"""Enabling a channel, and following its messages live."""

from dataclasses import replace

import discord
import pytest

from bot.messages import Message
from bot.service import learning


async def test_nothing_is_learned_or_stored_before_an_admin_asks(world):
    await world.alice.send(world.general, "今天吃火锅")
    assert not world.server.exists()


async def test_learn_posts_one_notice_and_reads_the_history(world):
    world.seed(world.general, "今天吃火锅", "明天吃烧烤")
    reply = await world.learn()
    await world.learn()
    await world.bob.send(world.general, "后天吃饺子")

    assert reply.response.ephemeral
    assert "Done" in reply.response.content and "2 messages learned" in reply.response.content
    notices = [one.content for one in world.general.history(viewer=world.bob) if one.author.bot]
    assert len(notices) == 1 and "/privacy optout" in notices[0]
    assert await world.texts() == sorted(["今天吃火锅", "明天吃烧烤", "后天吃饺子"])


@pytest.mark.parametrize("live", [True, False])
async def test_only_peoples_own_words_in_the_enabled_channel_are_learned(world, live):
    other = world.guild.create_text_channel("other")
    if live:
        await world.learn()
    elsewhere = await world.alice.send(other, "别的频道")
    await world.alice.forward(elsewhere, world.general)
    await world.guild.add_member(world.env.create_user("robot", bot=True)).send(world.general, "机器人的话")
    await world.guild.create_webhook(world.general).send("网钩的话")
    world.env.backend.create_message(world.general.id, world.alice.id, "话题的名字", message_type=18)
    first = await world.alice.send(world.general, "凶手是||园丁||")
    await world.bob.send(world.general, "我同意", reply_to=first)
    await world.learn()
    assert await world.texts() == sorted(["凶手是", "我同意"])


async def test_a_message_that_opens_with_another_bots_mention_is_a_command(world):
    robot = world.guild.add_member(world.env.create_user("robot", bot=True))
    world.seed(world.general, f"<@{robot.id}> play some jazz")
    await world.learn()
    await world.alice.send(world.general, f"<@{world.bob.id}> 吃饭了")
    await world.alice.send(world.general, f"<@{world.bot.user.id}> 晚上好")
    await world.alice.send(world.general, f"这个真好用 <@{robot.id}>")
    await world.alice.edit(await world.alice.send(world.general, "skip"), f"<@{robot.id}> skip")
    assert await world.texts() == sorted(["吃饭了", "晚上好", "这个真好用"])


async def test_an_edit_and_a_delete_apply_after_a_restart(world):
    await world.learn()
    message = await world.alice.send(world.general, "今天吃火锅")
    await world.restart()
    await world.alice.edit(message, "今天吃烧烤")
    assert await world.texts() == ["今天吃烧烤"]
    await world.alice.delete(message)
    assert await world.texts() == []


async def test_an_edit_outside_the_learned_channels_only_removes_an_imported_copy(world):
    mods = world.private_channel("mods")
    (message,) = world.seed(mods, "导入过的话")
    await learning.learn(world.server, [Message(message.id, "导入过的话", channel=mods.id)], learning.TYPED)
    assert await world.texts() == ["导入过的话"]
    world.env.backend.edit_message(mods.id, message.id, {"content": "暗号是蓝莓"})
    assert await world.texts() == []


async def test_a_purge_restores_the_counts_exactly(world):
    async def ngrams():
        await world.env.settle()
        async with world.server.reading() as database:
            return await database.rows("SELECT * FROM ngram")

    world.seed(world.general, "加群聊天")
    await world.learn()
    before = await ngrams()
    spam = [world.seed(world.general, "加群领皮肤", author=world.join(f"spam{n}"))[0] for n in range(40)]
    assert await ngrams() != before
    world.env.backend.bulk_delete_messages(world.general.id, [message.id for message in spam])
    assert await ngrams() == before


async def test_stop_acts_at_once_and_asks_before_forgetting(world):
    world.seed(world.general, "今天吃火锅", "明天吃烧烤")
    await world.learn()
    question = await world.admin.slash(world.general, "admin stop", channel=world.general)
    await world.alice.send(world.general, "后天吃饺子")
    assert "2 messages" in question.response.content
    assert len(await world.texts()) == 2

    await world.admin.click(question.response, label="Forget")
    assert await world.texts() == []
    await world.learn()
    assert len(await world.texts()) == 3


async def test_text_kept_after_a_stop_still_follows_deletes_and_privacy(world):
    first, _second = world.seed(world.general, "今天吃火锅", "明天吃烧烤")
    await world.learn()
    question = await world.admin.slash(world.general, "admin stop", channel=world.general)
    await world.admin.click(question.response, label="Cancel")
    async with world.offline():
        world.env.backend.delete_message(world.general.id, first.id)
        world.seed(world.general, "后天吃饺子")
    assert await world.texts() == ["明天吃烧烤"]
    world.overwrite(world.general, world.guild.default_role, view_channel=False)
    assert await world.texts() == []


@pytest.mark.parametrize(
    ("permission", "name"), [("read_message_history", "Read Message History"), ("send_messages", "Send Messages")]
)
async def test_a_missing_permission_is_named(world, permission, name):
    denied = {world.bot.user: discord.PermissionOverwrite(**{permission: False})}
    reply = await world.learn(world.guild.create_text_channel("quiet", overwrites=denied))
    assert name in reply.response.content
    assert not world.server.exists()


async def test_a_channel_whose_notice_fails_is_not_learned(world):
    world.seed(world.general, "今天吃火锅")
    world.env.inject_error("POST", "/channels/*/messages", status=403)
    assert "could not post my notice" in (await world.learn()).response.content
    assert await world.texts() == []


async def test_without_listening_nothing_is_read_and_stale_text_leaves(world):
    edited, _kept = world.seed(world.general, "今天吃火锅", "明天吃烧烤")
    await world.learn()
    world.settings = replace(world.settings, listen=False)
    await world.restart()
    await world.alice.send(world.general, f"{world.bot.user.mention} 你好")
    world.env.backend.edit_message(world.general.id, edited.id, {"content": "今天吃面"})

    assert not (world.bot.intents.message_content or world.bot.intents.members or world.bot.intents.presences)
    assert await world.texts() == ["明天吃烧烤"]
    assert f"jiehua learn --server {world.guild.id}" in (await world.learn()).response.content
