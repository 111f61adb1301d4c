"""Syncing commands, Discord's limits, and the error handler."""

import asyncio
import logging

import discord
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.discord_app import replies, syncing
from tests.fake_discord import until


def syncs(world):
    return sum(request.method == "PUT" and request.path.endswith("/commands") for request in world.env.http_requests)


async def test_commands_are_synced_only_when_they_or_discords_list_changed(world, monkeypatch):
    await world.restart()
    assert syncs(world) == 1
    monkeypatch.setattr(
        syncing, "catalogue", lambda name: {"List the blocked phrases": "列出屏蔽的词语"} if name == "zh_CN" else {}
    )
    await world.restart()
    assert syncs(world) == 2
    admin = next(one for one in await world.bot.tree.fetch_commands() if one.name == "admin")
    blocked = next(option for option in admin.options if option.name == "blocked")
    assert blocked.description_localizations == {discord.Locale.chinese: "列出屏蔽的词语"}
    await world.bot.http.bulk_upsert_global_commands(world.bot.application_id, [])
    await world.restart()
    assert syncs(world) == 4


async def test_commands_fit_discords_limits_and_are_for_servers_only(world):
    def check(node):
        descriptions = [node.get("description", ""), *node.get("description_localizations", {}).values()]
        assert all(len(text) <= 100 and not text.endswith("…") for text in descriptions), node["name"]
        assert len(node.get("options", [])) <= 25
        for option in node.get("options", []):
            check(option)

    for command in world.bot.tree.get_commands():
        payload = await command.get_translated_payload(world.bot.tree, world.bot.tree.translator)
        check(payload)
        assert (payload["contexts"], payload["integration_types"]) == ([0], [0])


async def test_a_failure_is_told_privately_and_logged_without_its_text(world, monkeypatch, caplog):
    async def fail(server, text):
        raise KeyError(text)

    monkeypatch.setattr("bot.service.blocking.block", fail)
    reply = await world.admin.slash(world.general, "admin block", phrase="青石巷")
    assert reply.response.ephemeral and "Something went wrong" in reply.response.content
    assert [record.levelno for record in caplog.records] == [logging.ERROR]
    assert "KeyError" in caplog.text and "青石巷" not in caplog.text
    caplog.clear()


@given(st.text("a\n字😀", max_size=60), st.integers(2, 40))
def test_fit_keeps_the_start_of_a_text_within_the_limit(text, limit):
    fitted = replies.fit(text, limit)
    assert len(fitted.encode("utf-16-le")) <= 2 * limit
    assert text.startswith(fitted.removesuffix("…"))
    assert fitted == text or len(text.encode("utf-16-le")) > 2 * limit


@pytest.mark.parametrize("command", ["admin status", "privacy optout", "setup"])
async def test_a_command_is_acknowledged_while_the_server_is_busy(world, command):
    await world.learn()
    async with world.server.exclusive():
        asked = len(world.env.http_requests)
        reply = asyncio.create_task(world.admin.slash(world.general, command))
        await until(lambda: any(one.path.endswith("/callback") for one in world.env.http_requests[asked:]))
    assert (await reply).response.content


async def test_commands_and_buttons_each_speak_their_readers_language(world, monkeypatch):
    translated = {"zh_CN": {"Cancel": "取消"}, "zh_TW": {"Cancelled.": "已取消。"}}
    monkeypatch.setattr("bot.i18n.catalogue", lambda name: translated.get(name, {}))
    emit, locales = world.env.backend.emit, iter(["zh-CN", "zh-TW"])

    def with_locale(event, payload, *rest, **keywords):
        added = {"locale": next(locales)} if event == "INTERACTION_CREATE" else {}
        return emit(event, {**payload, **added}, *rest, **keywords)

    monkeypatch.setattr(world.env.backend, "emit", with_locale)
    question = await world.alice.slash(world.general, "privacy erase")
    await world.alice.click(question.response, label="取消")
    assert question.response.content == "已取消。"
