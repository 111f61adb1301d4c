"""`jiehua run` as a process of its own, on the loopback gateway."""

import asyncio
import logging
import signal
import sys
from dataclasses import replace

import discord
import pytest

from bot.discord_app import running
from bot.discord_app.client import Bot
from bot.problems import Problem
from bot.terminal import main
from bot.terminal.run import LogFormatter
from tests.fake_discord import BOB, GUILD, FakeDiscord
from tests.fake_discord.gateway import CONTENT_INTENT
from tests.fake_discord.launcher import refuse_other_hosts
from tests.fake_discord.payloads import TOKEN
from tests.support import jiehua_json

pytest_plugins = ["tests.fake_discord.fixtures"]

FLOOD = 3000


async def stored(service):
    async with service.server(GUILD).reading() as database:
        return await database.value("SELECT count(*) FROM message")


async def test_the_main_job_through_a_flood_two_signals_and_a_terminal(fake, start_bot, service, tmp_path):
    bot = await start_bot().connected()
    assert "https://discord.com/oauth2/authorize?client_id=" in bot.output and "=274878024704" in bot.output
    assert "/setup" in await fake.ask("continue", text="今天早上吃")
    await fake.ask("admin learn", channel=fake.channel)
    for _time in range(3):
        await fake.say("今天早上吃锅包肉", BOB)
    assert (await fake.ask("continue", text="今天早上吃锅")).startswith("今天早上吃锅**包肉")
    assert "“吃锅包肉” is clearly" in await fake.ask("compare", text="吃黑板 | 吃锅包肉")
    assert "1 in " in await fake.ask("prob", text="今天早上吃锅包肉")
    (offer,) = await fake.slash("continue", {"text": "今天早上吃锅"}, focused="text")
    assert offer.status == 200 and offer.data["choices"][1]["value"].startswith("今天早上吃锅包")
    upload = fake.attachment("chat.txt", "周末去爬山".encode())
    assert "1 message would be learned" in await fake.ask("admin import", file=upload)

    (tmp_path / "more.txt").write_text("周末去青石巷\n", encoding="utf-8")
    assert (await asyncio.to_thread(jiehua_json, "learn", "more.txt", "--server", GUILD))["learned"] == 1
    assert "4 messages" in await fake.ask("stats")
    assert await stored(service) == 4

    commands = []
    for number in range(FLOOD):
        await fake.say(f"第{number}条消息说的是青石巷", BOB)
        if number % 300 == 0:
            commands.append(asyncio.create_task(fake.slash("prob", {"text": "青石巷"}, responses=2)))
            await asyncio.sleep(0)
    assert await bot.stop(signal.SIGTERM) == 0  # with events still in the socket
    assert await stored(service) == 4 + FLOOD
    for calls in await asyncio.gather(*commands):  # the fake, like Discord, refuses a late acknowledgement
        assert [call.status for call in calls] == [200, 200]

    again = await start_bot().connected()
    assert f"{4 + FLOOD:,} messages" in await fake.ask("stats")
    await fake.say("最后一句")
    assert await again.stop(signal.SIGINT) == 0
    assert await stored(service) == 5 + FLOOD
    for output in (bot.output, again.output):
        assert not any(secret in output for secret in (TOKEN, "青石巷", "锅包肉", "Traceback", "ERROR", "WARNING"))


async def test_two_shard_processes_share_nothing(fake, start_bot, tmp_path):
    home = (int(GUILD) >> 22) % 2
    folders = [tmp_path / f"shard{shard}" for shard in range(2)]
    bots = [
        start_bot(
            JIEHUA_SHARD_COUNT="2",
            JIEHUA_SHARD_IDS=str(shard),
            JIEHUA_DATA=str(folder),
            JIEHUA_LISTEN=str(shard == home),
        )
        for shard, folder in enumerate(folders)
    ]
    await asyncio.gather(*(bot.connected() for bot in bots))
    assert not fake.gateway.sessions[1 - home].intents & CONTENT_INTENT
    await fake.ask("admin learn", channel=fake.channel)
    await fake.say("周末去爬山")
    assert "1 message" in await fake.ask("stats")
    assert await asyncio.gather(*(bot.stop() for bot in bots)) == [0, 0]
    assert [len(list(folder.glob("servers/*.db"))) for folder in folders] == [shard == home for shard in range(2)]


async def test_a_missing_intent_ends_start_up_with_one_sentence_before_warming_up(fake, start_bot):
    fake.app_flags = 0
    bot = start_bot()
    assert await bot.exit_status() == 1
    assert len(bot.output.splitlines()) == 1 and "Turn on Message Content Intent" in bot.output


@pytest.mark.parametrize(
    ("changes", "remedy"),
    [
        ({"DISCORD_TOKEN": ""}, "Set DISCORD_TOKEN"),
        ({"DISCORD_TOKEN": "“abc”"}, "paste it again"),
        ({"JIEHUA_ORDER": "9"}, "Set JIEHUA_ORDER"),
        ({"JIEHUA_DATA": "a-file/data"}, "set JIEHUA_DATA"),
    ],
)
def test_a_bad_setting_ends_start_up_before_any_connection(monkeypatch, tmp_path, capsys, changes, remedy):
    monkeypatch.setattr(running, "run", None)
    (tmp_path / "a-file").touch()
    for name, value in {"DISCORD_TOKEN": TOKEN, **changes}.items():
        monkeypatch.setenv(name, value)
    assert main(["run"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert remedy in line


async def test_a_wrong_token_and_a_dead_network_name_their_remedies(service, monkeypatch):
    service.settings = replace(service.settings, token="wrong")

    async def log_in():
        async with Bot(service) as bot:
            await running.log_in(bot)

    async with FakeDiscord() as fake:
        monkeypatch.setattr(discord.http.Route, "BASE", f"http://127.0.0.1:{fake.port}/api/v10")
        with pytest.raises(Problem, match="reset the token"):
            await log_in()
    with pytest.raises(Problem, match="check this machine's network"):
        await log_in()


def test_a_logged_exception_shows_its_kind_and_not_its_text():
    words = "青石巷"
    try:
        raise KeyError(words)
    except KeyError:
        line = LogFormatter().format(logging.makeLogRecord({"msg": "Failed", "exc_info": sys.exc_info()}))
    assert "KeyError" in line and words not in line


def test_the_launcher_refuses_every_host_but_loopback():
    """The hook is only called: nothing connects."""
    refuse_other_hosts("socket.connect", (None, ("127.0.0.1", 80)))
    for event, arguments in (
        ("socket.getaddrinfo", ("example.invalid",)),
        ("socket.connect", (None, ("192.0.2.1", 1))),
    ):
        with pytest.raises(PermissionError):
            refuse_other_hosts(event, arguments)
