"""Which channels qualify, and who is shown learned text where."""

import discord
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from simcord.backend.serializers import channel_payload

from bot.discord_app import permissions
from bot.discord_app.audience import Reach


async def reach(world, actor, channel):
    await world.env.settle()
    cached = world.bot.get_guild(world.guild.id)
    roles = world.env.backend.get_member(world.guild.id, actor.id).role_ids
    member = fake_member(cached, actor.id, roles)
    return await world.bot.audiences.reach(world.guild.id, channel.id, member)


def fake_member(guild, id, roles):
    user = {"id": id, "username": "member", "discriminator": "0", "avatar": None}
    return discord.Member(data={"user": user, "roles": list(roles), "flags": 0}, guild=guild, state=guild._state)


async def status(world):
    return (await world.admin.slash(world.general, "admin status")).response.content


CLOSINGS = {
    "hidden from everyone": lambda world: (world.guild.default_role, {"view_channel": False}),
    "no history": lambda world: (world.guild.default_role, {"read_message_history": False}),
    "hidden from a role": lambda world: (world.guild.create_role("jailed"), {"view_channel": False}),
    "hidden from a member": lambda world: (world.bob, {"view_channel": False}),
    "hidden from the bot": lambda world: (world.bot.user, {"view_channel": False}),
}


@pytest.mark.parametrize("closing", CLOSINGS)
async def test_a_channel_that_closes_loses_its_text_until_it_opens_again(world, closing):
    channel = world.guild.create_text_channel("lobby")
    world.seed(channel, "暗号是蓝莓")
    await world.learn(channel)
    target, denied = CLOSINGS[closing](world)
    world.overwrite(channel, target, **denied)
    world.seed(channel, "关门后的话")
    assert await world.texts() == []
    assert "suspended" in (report := await status(world))
    assert (target.mention if closing.startswith("hidden from a ") else "View Channel") in report
    assert "I cannot learn" in (await world.learn(channel)).response.content

    world.env.backend.delete_overwrite(channel.id, target.id)
    assert await world.texts() == sorted(["暗号是蓝莓", "关门后的话"])


@pytest.mark.parametrize("way_out", ["closed", "blocked", "opted out"])
async def test_text_leaves_answers_and_autocomplete_at_once(world, way_out):
    async def shown():
        reply = await world.bob.slash(world.general, "continue", text="暗号是")
        choices = await world.bob.autocomplete(world.general, "continue", "text", "暗号是")
        return ["蓝莓" in reply.response.content, any("蓝莓" in choice["name"] for choice in choices)]

    lobby = world.guild.create_text_channel("lobby")
    world.seed(lobby, *["暗号是蓝莓"] * 3)
    world.seed(world.general, "今天吃火锅", author=world.bob)
    await world.learn()
    await world.learn(lobby)
    assert await shown() == [True, True]
    if way_out == "closed":
        world.overwrite(lobby, world.guild.default_role, view_channel=False)
    elif way_out == "blocked":
        await world.admin.slash(world.general, "admin block", phrase="蓝莓")
    else:
        await world.alice.slash(world.general, "privacy optout")
    assert await shown() == [False, False]


async def test_a_role_change_closes_channels_too(world):
    world.seed(world.general, "暗号是蓝莓")
    await world.learn()
    world.env.backend.edit_role(world.guild.id, world.guild.id, {"permissions": 0})
    assert await world.texts() == []


async def test_an_age_restricted_or_deleted_channel_leaves_and_the_admin_sees_why(world):
    adult, doomed = world.guild.create_text_channel("adult"), world.guild.create_text_channel("doomed")
    for channel in (adult, doomed):
        world.seed(channel, "暗号是蓝莓")
        await world.learn(channel)
    async with world.offline():
        world.env.backend.delete_channel(doomed.id)
    assert await world.texts() == ["暗号是蓝莓"]
    payload = channel_payload(world.env.backend, world.env.backend.get_channel(adult.id))
    world.env.backend.emit("CHANNEL_UPDATE", {**payload, "nsfw": True})
    assert await world.texts() == []
    assert "age-restricted" in (report := await status(world)) and "deleted" in report


async def test_an_answer_checks_the_channels_even_if_the_event_is_still_on_its_way(world):
    world.seed(world.general, "暗号是蓝莓")
    await world.learn()
    world.bot.get_channel(world.general.id).nsfw = True
    await reach(world, world.alice, world.general)
    assert await world.texts() == []


async def test_nothing_crosses_between_servers(world):
    await world.learn()
    await world.alice.send(world.general, "暗号是蓝莓")
    other = world.env.create_guild("other")
    await other.add_member(world.env.create_user("carol")).send(other.create_text_channel("general"), "别处的话")
    assert await world.texts() == ["暗号是蓝莓"]
    assert not world.bot.service.server(other.id).exists()


@pytest.fixture
async def gated(world):
    world.members, world.staff = world.guild.create_role("members"), world.guild.create_role("staff")
    world.lounge = world.private_channel("lounge", world.members, world.staff)
    world.insider = world.join("insider", world.members)
    world.seed(world.lounge, "暗号是蓝莓", author=world.insider)
    assert "/admin audience" in (await world.learn(world.lounge)).response.content
    await world.admin.slash(world.general, "admin audience", role=world.members)
    await world.learn(world.lounge)
    assert await world.texts() == ["暗号是蓝莓"]
    return world


async def test_a_gated_server_answers_in_public_only_behind_the_gate(gated):
    guests = gated.private_channel("guests", gated.members, gated.guild.create_role("guest"))
    ticket = gated.private_channel("ticket", gated.members, gated.bob)
    expected = [
        (gated.insider, gated.lounge, Reach.PUBLIC),
        (gated.insider, gated.thread(gated.lounge), Reach.PUBLIC),
        (gated.join("moderator", gated.staff), gated.lounge, Reach.PUBLIC),
        (gated.insider, gated.general, Reach.PRIVATE),
        (gated.insider, gated.thread(gated.general), Reach.PRIVATE),
        (gated.insider, guests, Reach.PRIVATE),
        (gated.insider, ticket, Reach.PRIVATE),
        (gated.insider, discord.Object(12345), Reach.PRIVATE),
        (gated.alice, gated.general, Reach.NOBODY),
        (gated.admin, gated.general, Reach.NOBODY),
    ]
    assert [await reach(gated, member, place) for member, place, _reach in expected] == [one[2] for one in expected]


async def test_a_staff_channel_does_not_qualify_on_a_gated_server(gated):
    assert "I cannot learn" in (await gated.learn(gated.private_channel("mods", gated.staff))).response.content


async def test_widening_the_audience_asks_and_then_takes_the_gated_text_out(gated):
    question = await gated.admin.slash(gated.general, "admin audience", role=gated.guild.default_role)
    assert await reach(gated, gated.alice, gated.general) is Reach.NOBODY
    await gated.admin.click(question.response, label="Change the audience")
    assert await reach(gated, gated.alice, gated.general) is Reach.PUBLIC
    assert await gated.texts() == []


async def test_deleting_the_audience_role_opens_nothing(gated):
    gated.env.backend.delete_role(gated.guild.id, gated.members.id)
    assert await gated.texts() == []
    assert await reach(gated, gated.alice, gated.general) is Reach.NOBODY
    assert "audience role has been deleted" in await status(gated)


VIEW, HISTORY = discord.Permissions(view_channel=True).value, discord.Permissions(read_message_history=True).value
BITS = st.sampled_from([VIEW | HISTORY, 0, VIEW, HISTORY])
OVERWRITE = st.none() | st.tuples(BITS, BITS)


@settings(max_examples=150)
@given(st.tuples(BITS, BITS, BITS), st.tuples(OVERWRITE, OVERWRITE, OVERWRITE), st.sampled_from([1, 2]))
def test_all_can_read_agrees_with_discord_py_for_every_mix_of_roles(granted, overwrites, audience):
    client = discord.Client(intents=discord.Intents(guilds=True))
    client._connection.user = discord.Object(8)
    roles = [{"id": id, "name": "role", "permissions": bits} for id, bits in enumerate(granted, 1)]
    listed = [
        {"id": id, "type": 0, "allow": pair[0], "deny": pair[1] & ~pair[0]}
        for id, pair in enumerate(overwrites, 1)
        if pair
    ]
    channel = {"id": 9, "type": 0, "name": "channel", "position": 0, "permission_overwrites": listed}
    guild = discord.Guild(data={"id": 1, "roles": roles, "channels": [channel]}, state=client._connection)
    guild._add_member(fake_member(guild, 8, []))  # the bot
    mixes = [[2], [2, 3]] if audience == 2 else [[], [2], [3], [2, 3]]
    held = [guild.get_channel(9).permissions_for(fake_member(guild, 7, mix)) for mix in mixes]
    expected = all(one.view_channel and one.read_message_history for one in held)
    assert permissions.all_can_read(guild.get_channel(9), guild.get_role(audience)) == expected
