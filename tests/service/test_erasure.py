"""After an erasure, no byte of the text and no word that only it held is in the data folder."""

import random
import re
import sqlite3
import string
from contextlib import closing

import pytest

from bot.messages import Deletion, Message, now
from bot.problems import StorageProblem
from bot.service import Service, channels, forgetting
from bot.service.forgetting import Erasure
from tests.support import bytes_on_disk

SECRET_WORD = re.compile(rb"(?i)qz[a-z]{8}")
ALICE, BOB, LOBBY, CORNER = 10, 11, 1, 2
MESSAGES = 1000


@pytest.fixture
async def secrets(server):
    """Alice's messages in one channel hold 2,000 words of their own, and lie between Bob's in another."""
    rng = random.Random(1)
    words = ["Qz" + "".join(rng.choices(string.ascii_lowercase, k=8)) for _word in range(2 * MESSAGES)]
    for channel in (LOBBY, CORNER):
        await channels.enable(server, channel, 0)
    for number in range(MESSAGES):
        secret = f"psst {words[2 * number]} and 青石巷 {words[2 * number + 1]}"
        server.post(Message(2 * number + 1, secret, ALICE, now(), CORNER))
        server.post(Message(2 * number + 2, f"plain words number {number} and more", BOB, now(), LOBBY))
        if number % 100 == 0:
            await server.flush()
    await server.ask(lambda knowledge: None)  # whatever an answer caches is there too
    assert len({word.lower() for word in leftovers(server)}) == len(words)


def leftovers(server):
    return SECRET_WORD.findall(bytes_on_disk(server.service.settings.data))


ERASURES = {
    "opt-out": lambda: Erasure.opt_out(ALICE),
    "channel": lambda: Erasure.channel(CORNER, now()),
    "phrase": lambda: Erasure.phrase("青石"),
    "everything": lambda: Erasure.everything(now()),
}


@pytest.mark.parametrize("kind", ERASURES)
async def test_no_word_is_left_when_the_call_returns(server, secrets, kind):
    removed = await forgetting.erase(server, ERASURES[kind]())
    assert leftovers(server) == []
    assert "青石".encode() not in bytes_on_disk(server.service.settings.data)
    assert removed + await forgetting.count(server, Erasure.everything(0)) == 2 * MESSAGES
    assert removed == (2 * MESSAGES if kind == "everything" else MESSAGES)
    async with server.reading() as database:
        assert (await server.models.current(database)).words.count(["psst"]) == 0


async def test_an_erasure_also_scrubs_what_the_member_had_deleted_or_edited(server, secrets):
    for key in range(1, 2 * MESSAGES, 4):
        server.post(Deletion(key))
        server.post(Message(key + 2, "", ALICE, now(), CORNER, edited=now()))
    assert await forgetting.erase(server, Erasure.opt_out(ALICE)) == 0
    assert leftovers(server) == []


async def test_a_reader_that_blocks_the_scrub_is_reported_and_upkeep_finishes_it(server, secrets, monkeypatch):
    monkeypatch.setattr("bot.store.database.LOCK_WAIT_SECONDS", 0.05)
    with closing(sqlite3.connect(server.path, isolation_level=None)) as reader:
        reader.execute("BEGIN").execute("SELECT count(*) FROM message").fetchall()
        with pytest.raises(StorageProblem, match="bytes go later"):
            await forgetting.erase(server, Erasure.opt_out(ALICE))
    async with Service(server.service.settings) as restarted:
        await forgetting.expire(restarted.server(server.id), now())
        assert leftovers(server) == []
