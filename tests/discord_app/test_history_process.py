"""History over real sockets, where discord.py's own retries run and the process can be killed."""

import signal
import sqlite3
from collections import Counter
from contextlib import closing

from bot.store.ngrams import longest_ngrams
from tests.fake_discord import GUILD, until

pytest_plugins = ["tests.fake_discord.fixtures"]


def query(settings, sql):
    with closing(sqlite3.connect(settings.data / "servers" / f"{GUILD}.db")) as connection:
        return connection.execute(sql).fetchall()


def pages(fake):
    return [call for call in fake.rest.calls if call.page is not None]


def said(fake):
    return sorted(one["content"] for one in fake.messages.values() if not one["author"]["bot"])


def stored(settings):
    return sorted(text for (text,) in query(settings, "SELECT text FROM message"))


async def test_reading_survives_errors_a_kill_and_a_lost_session(fake, start_bot, settings):
    messages = [fake.message(f"good night {number}") for number in range(1500)]
    for number in range(3):
        fake.message(f"archived {number}", channel_id=fake.thread("old", archived=True)["id"])
    fake.rest.faults, fake.rest.lag = [429, 500, 503], 0.05
    first = await start_bot().connected()
    await fake.slash("admin learn", {"channel": fake.channel})
    await until(lambda: len(pages(fake)) >= 3)
    acknowledgement = (await fake.slash("admin status"))[0]
    await until(lambda: len(pages(fake)) >= 5)
    await first.stop(signal.SIGKILL)
    assert acknowledgement.status == 200
    assert 400 <= len(before_kill := stored(settings)) < 1500

    fetched, fake.rest.lag = len(pages(fake)), 0
    second = await start_bot().connected()
    await until(lambda: any("finished reading" in one["content"] for one in fake.messages.values()))
    assert pages(fake)[fetched].query["after"] == messages[len(before_kill) - 1]["id"]
    assert stored(settings) == said(fake)

    await fake.gateway.drop(resumable=False)
    await fake.edit(messages[-2], "edited in the gap")
    await fake.delete(messages[-1])
    await fake.say("said in the gap")
    await until(lambda: stored(settings) == said(fake))
    assert await second.stop() == 0
    assert dict(query(settings, "SELECT * FROM ngram")) == Counter(longest_ngrams(said(fake), settings.order))
