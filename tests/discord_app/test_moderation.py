"""What moderators can do, and that nobody else can."""

import discord
import pytest
from discord import app_commands

from bot.discord_app.admin import admin
from bot.service import blocking
from bot.store import rules
from tests.support import bytes_on_disk

ALL = sorted(["我住在青石巷", "今天吃火锅", "别处的话"])


@pytest.fixture(autouse=True)
async def learned(world):
    world.other = world.guild.create_text_channel("other")
    world.secret = await world.alice.send(world.general, "我住在青石巷")
    world.seed(world.general, "今天吃火锅", author=world.bob)
    world.seed(world.other, "别处的话", author=world.bob)
    await world.learn()
    await world.learn(world.other)
    world.pass_days(1)


async def run(world, command, **options):
    reply = await world.admin.slash(world.general, f"admin {command}", **options)
    assert reply.modal or reply.response.ephemeral
    return reply


@pytest.mark.parametrize(
    ("command", "options", "left"),
    [
        ("member", lambda world: {"member": world.alice}, ["今天吃火锅", "别处的话"]),
        ("channel", lambda world: {"channel": world.general}, ["别处的话"]),
        ("phrase", lambda world: {"phrase": "青石"}, ["今天吃火锅", "别处的话"]),
        ("everything", lambda world: {}, []),
    ],
)
async def test_forgetting_asks_erases_the_bytes_and_holds_against_a_resync(world, command, options, left):
    question = await run(world, f"forget {command}", **options(world))
    assert f"erases {len(ALL) - len(left)} message" in question.response.content
    assert await world.texts() == ALL
    await world.admin.click(question.response, label="Erase")
    assert "青石".encode() not in bytes_on_disk(world.settings.data)

    world.pass_days(1)
    await world.alice.send(world.general, "新的话")
    report = (await run(world, "resync")).response.content
    assert ("forgotten for good" in report) == (command in ("channel", "everything"))
    assert await world.texts() == sorted([*left, "新的话"])


async def test_the_menu_forgets_a_message_for_its_author_or_a_moderator_only(world):
    refusal = await world.bob.context_menu(world.general, "Forget this message", world.secret)
    assert "Manage Messages" in refusal.response.content and await world.texts() == ALL
    await world.alice.context_menu(world.general, "Forget this message", world.secret)
    moderator = world.join(
        "mod", world.guild.create_role("mods", permissions=discord.Permissions(manage_messages=True))
    )
    await moderator.context_menu(world.other, "Forget this message", world.other.history()[0])
    await run(world, "resync")
    assert await world.texts() == ["今天吃火锅"]


async def test_a_button_checks_the_permission_again(world):
    question = await run(world, "forget everything")
    world.env.backend.remove_member_role(world.guild.id, world.admin.id, world.managers.id)
    refusal = await world.admin.click(question.response, label="Erase")
    assert "Manage Server" in refusal.response.content and refusal.response.ephemeral
    assert await world.texts() == ALL


async def test_every_admin_command_refuses_a_member_whom_the_server_let_see_it(world):
    for synced in await world.bot.tree.fetch_commands():
        world.guild.set_command_permissions(synced.id, {world.alice: True})
    kinds = discord.AppCommandOptionType
    values = {kinds.channel: world.general, kinds.role: world.managers, kinds.user: world.bob, kinds.string: "火锅"}
    values |= {kinds.integer: 1, kinds.number: 1.0, kinds.boolean: False, kinds.attachment: ("chat.txt", b"hello")}
    commands = [one for one in admin.walk_commands() if isinstance(one, app_commands.Command)]
    for command in [*commands, world.bot.tree.get_command("setup")]:
        options = {one.display_name: values[one.type] for one in command.parameters if one.required}
        reply = await world.alice.slash(world.general, command.qualified_name, **options)
        assert "Manage Server" in reply.response.content, command.qualified_name


async def test_a_pause_survives_a_restart_and_its_messages_stay_out(world):
    await run(world, "pause")
    await world.restart()
    await world.alice.send(world.general, "暂停时的话")
    await world.alice.delete(world.secret)
    assert "paused" in (await run(world, "status")).response.content
    await run(world, "resume")
    world.pass_days(1)
    await world.alice.send(world.general, "恢复后的话")
    await run(world, "resync")
    assert await world.texts() == sorted(["今天吃火锅", "别处的话", "恢复后的话"])


async def test_retention_asks_then_keeps_expiring_and_nothing_returns(world):
    world.pass_days(40)
    await world.alice.send(world.general, "较新的话")
    question = await run(world, "retention", days=30)
    assert "3 messages" in question.response.content
    await world.admin.click(question.response, label="Erase")
    assert await world.texts() == ["较新的话"]
    world.pass_days(31)
    await world.upkeep_hour()
    assert await world.texts() == []
    await run(world, "retention", days=0)
    await run(world, "resync")
    assert await world.texts() == []


async def test_many_phrases_are_blocked_at_once_and_unblocked_in_any_spelling(world):
    reply = await run(world, "block", phrase="臭豆腐，坏蛋 笨蛋, Bad Word; @everyone **x**")
    assert "5 phrases" in reply.response.content and "@everyone" not in reply.response.content
    await world.admin.submit_modal(await run(world, "block"), {"phrases": "first line\nsecond line"})
    await run(world, "unblock", phrase="壞蛋、bad word、@everyone **x**")
    assert sorted(await blocking.listed(world.server)) == sorted(["臭豆腐", "笨蛋", "first line", "second line"])


async def test_a_long_block_list_comes_as_a_file_and_has_a_limit(world, monkeypatch):
    monkeypatch.setattr(blocking, "MAX_PHRASES", 400)
    phrases = [f"phrase {number}" for number in range(400)]
    assert len((await run(world, "block", phrase=",".join(phrases))).response.content) <= 2000
    assert "400 phrases at most" in (await run(world, "block", phrase="one more")).response.content
    assert "100 characters at most" in (await run(world, "block", phrase="长" * 101)).response.content
    listed = await (await run(world, "blocked")).response.attachments[0].read()
    assert sorted(listed.decode().splitlines()) == sorted(phrases)


async def test_the_builtin_list_is_on_until_an_admin_turns_it_off(world):
    assert "terms is on" in (await run(world, "status")).response.content
    await run(world, "filter", enabled=False)
    async with world.server.reading() as database:
        assert not (await rules.options(database)).builtin_filter
