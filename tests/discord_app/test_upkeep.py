"""Removal from a server, outages, and the daily scrub."""

from dataclasses import replace

import pytest
from simcord.backend.serializers import guild_create_payload, user_payload

from tests.support import bytes_on_disk, teach


@pytest.fixture(autouse=True)
async def learned(world):
    (world.message,) = world.seed(world.general, "我住在青石巷")
    await world.learn()


async def wait_days(world, days):
    world.pass_days(days)
    await world.upkeep_hour()


def lose_guild(world, **fields):
    world.env.backend.emit("GUILD_DELETE", {"id": str(world.guild.id), **fields})


def regain_guild(world):
    backend = world.env.backend
    backend.emit("GUILD_CREATE", guild_create_payload(backend, backend.get_guild(world.guild.id)))


@pytest.mark.parametrize("while_offline", [False, True])
async def test_data_goes_seven_days_after_a_removal(world, while_offline):
    if while_offline:
        async with world.offline():
            world.env.backend.remove_guild(world.guild.id)
    else:
        world.env.backend.remove_guild(world.guild.id)
        await world.env.settle()
    await wait_days(world, 6)
    await world.restart()
    assert await world.texts() == ["我住在青石巷"]
    await wait_days(world, 1)
    assert list((world.settings.data / "servers").iterdir()) == []


async def test_an_invitation_back_cancels_the_deletion(world):
    lose_guild(world)
    await world.env.settle()
    await wait_days(world, 6)
    regain_guild(world)
    await wait_days(world, 2)
    async with world.offline():
        world.env.backend.remove_guild(world.guild.id)
    await wait_days(world, 6)
    assert await world.texts() == ["我住在青石巷"]


async def test_an_outage_deletes_nothing_and_is_caught_up(world):
    lose_guild(world, unavailable=True)
    await world.env.settle()
    world.env.backend.create_message(world.general.id, world.alice.id, "停机时的话", broadcast=False)
    await wait_days(world, 1)
    await wait_days(world, 30)
    assert await world.texts() == ["我住在青石巷"]
    regain_guild(world)
    assert len(await world.texts()) == 2


@pytest.mark.parametrize("listed_as_unavailable", [True, False])
async def test_a_new_session_tells_an_outage_from_a_removal(world, listed_as_unavailable):
    ready = {
        "user": user_payload(world.env.backend.bot_user),
        "shard": [0, 1],
        "guilds": [{"id": str(world.guild.id), "unavailable": True}] * listed_as_unavailable,
    }
    world.bot._connection.parse_ready(ready)
    await world.bot.wait_for("shard_ready")
    await wait_days(world, 1)
    await wait_days(world, 7)
    assert world.server.path.exists() == listed_as_unavailable


async def test_the_operators_own_servers_are_never_deleted(world):
    servers = [world.bot.service.server(name) for name in ("local", "123456789012345678")]
    for server in servers:
        await teach(server, "导入的话")
    await wait_days(world, 1)
    await wait_days(world, 30)
    assert all(server.path.exists() for server in servers)


async def test_a_server_on_another_process_shard_is_left_alone(world):
    async with world.offline():
        world.env.requested_shard_count = 2
        world.settings = replace(world.settings, shard_count=2, shard_ids=(1 - (world.guild.id >> 22) % 2,))
    assert world.bot.get_guild(world.guild.id) is None
    await wait_days(world, 1)
    await wait_days(world, 30)
    assert await world.texts() == ["我住在青石巷"]


async def test_an_ordinary_delete_is_scrubbed_within_a_day(world):
    world.env.backend.delete_message(world.general.id, world.message.id)
    assert await world.texts() == []
    assert "青石".encode() in bytes_on_disk(world.settings.data)
    await wait_days(world, 22 / 24)
    assert "青石".encode() not in bytes_on_disk(world.settings.data)
