"""/privacy, as a member uses it."""

import json

import pytest

from bot.discord_app import privacy
from tests.support import bytes_on_disk, teach


@pytest.fixture(autouse=True)
async def learned(world):
    world.seed(world.general, "紫薯拿铁真好喝", "我住在青石巷")
    world.seed(world.general, "今天吃火锅", author=world.bob)
    await world.learn()


async def run(world, command):
    world.pass_days(1)
    reply = await world.alice.slash(world.general, f"privacy {command}")
    world.pass_days(1)
    assert reply.response.ephemeral
    return reply


async def test_show_counts_only_the_members_own_messages(world):
    assert "2 messages of yours" in (await run(world, "show")).response.content


@pytest.mark.parametrize(("limit", "files"), [(10_000, 1), (200, 2)])
async def test_download_holds_the_members_text_within_the_file_limit(world, monkeypatch, limit, files):
    monkeypatch.setattr(privacy, "MAX_FILE_BYTES", limit)
    reply = await run(world, "download")
    messages = [reply.response, *reply.followups]
    parts = [await message.attachments[0].read() for message in messages]
    assert len(parts) == files and max(map(len, parts)) <= limit and all(one.ephemeral for one in messages)
    assert [row["text"] for part in parts for row in json.loads(part)] == ["紫薯拿铁真好喝", "我住在青石巷"]


async def test_an_opt_out_erases_at_once_and_holds_against_every_source(world):
    assert "青石巷".encode() in bytes_on_disk(world.settings.data)
    receipt = (await run(world, "optout")).response.content
    assert "Erased 2 messages" in receipt and "backup" in receipt
    assert "青石".encode() not in bytes_on_disk(world.settings.data)

    await world.alice.send(world.general, "新的话")
    await world.admin.slash(world.general, "admin resync")
    await world.restart()
    await teach(world.server, "导入的话", author=world.alice.id)
    assert await world.texts() == ["今天吃火锅"]
    assert "opted out" in (await run(world, "show")).response.content


async def test_opting_back_in_brings_nothing_old_back(world):
    await run(world, "optout")
    await world.alice.send(world.general, "退出时的话")
    await run(world, "optin")
    await world.alice.send(world.general, "回来后的话")
    await world.admin.slash(world.general, "admin resync")
    assert await world.texts() == sorted(["今天吃火锅", "回来后的话"])


async def test_erase_asks_first_works_in_a_pause_and_leaves_new_messages_alone(world):
    await world.admin.slash(world.general, "admin pause")
    question = await run(world, "erase")
    assert "2 messages" in question.response.content and len(await world.texts()) == 3
    await world.alice.click(question.response, label="Erase")
    assert "Erased 2 messages" in question.response.content
    await world.admin.slash(world.general, "admin resume")
    world.pass_days(1)
    await world.alice.send(world.general, "新的话")
    await world.admin.slash(world.general, "admin resync")
    assert await world.texts() == sorted(["今天吃火锅", "新的话"])
