import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.importers.entries import Options, Skip
from bot.importers.staging import Stage
from bot.messages import Deletion, now
from bot.service import forgetting, importing
from bot.store import rules
from tests.importers.helpers import SAID, SAMPLES, bring, contents, read, sample, upload

CHANNEL = 344444444444444444


def lines(*texts):
    return "".join(f"{text}\n" for text in texts)


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.iterdir()))
async def test_the_same_file_twice_counts_once(server, name):
    assert (await bring(server, sample(name))).learned == 5
    before = await contents(server)
    again = await bring(server, sample(name), "a copy")
    assert (again.learned, again.skipped[Skip.KNOWN], again.import_id) == (0, 5, None)
    assert await contents(server) == before


@pytest.mark.parametrize("name", ["discord.json", "telegram.json"])
async def test_a_longer_export_adds_only_what_is_new(server, name):
    export = json.loads(sample(name))
    await bring(server, export | {"messages": export["messages"][1:3]})
    assert (await bring(server, export)).learned == 3


async def test_equal_messages_in_one_second_are_separate(server):
    row = "2024-03-15 09:30:00,a,好的"
    assert (await bring(server, lines("date,user,text", row, "2024-03-16 09:30:00,a,行", row))).learned == 3
    assert (await bring(server, lines("date,user,text", row, row, row))).learned == 1


@pytest.mark.parametrize(
    ("first", "second", "added"),
    [
        ("a 好的 好的 b", "x 好的 a 好的 好的 b y", 3),
        ("x a b c y", "a b c", 0),
        ("a b c d e", "c d e f g", 2),
        ("好的 a b", "好的 c d", 3),
        ("a 好的 好的 b", "c 好的 好的 d", 4),
        ("好的", "好的 c d", 3),
        ("a" + " 哈" * 9 + " b", "c" + " 哈" * 9 + " d", 11),
        ("哈 哈 哈", "哈 哈 哈 哈 哈 哈 哈", 4),
        (" ".join("abcdefghij_klmnopqrst"), " ".join("abcdefghijXYklmnopqrst"), 2),
    ],
)
async def test_plain_files_share_lines_only_when_they_are_related(server, first, second, added):
    assert (await bring(server, lines(*first.split()), "one")).learned == len(first.split())
    assert (await bring(server, lines(*second.split()), "two")).learned == added


async def test_a_file_of_one_line_can_grow_too(server):
    await bring(server, lines("好的"))
    assert (await bring(server, lines("好的", "走吧"))).learned == 1


CHAT = st.lists(st.sampled_from(["好的", "哈哈", "走吧", "ok"]), max_size=40)


@given(CHAT.filter(lambda chat: len(chat) > 1), st.lists(st.tuples(CHAT, CHAT), min_size=1, max_size=3))
def test_a_file_that_keeps_growing_at_both_ends_counts_each_line_once(chat, growths):
    versions = [chat]
    for before, after in growths:
        versions.append(before + versions[-1] + after)
    stage = Stage(Options(encoding="utf-8"), io.BytesIO())
    stage.read([upload(lines(*version)) for version in versions], [], lambda _done: None)
    learned = {message.key: message.text for block in stage.blocks() for message in block}
    assert sorted(learned.values()) == sorted(versions[-1])


async def arrive(server, source):
    if source != "live":
        await bring(server, sample(source))
        return
    async with server.writing() as change:
        await rules.set_channel(change.database, rules.Channel(CHANNEL, 0, None))
    for message in read(sample("discord.json")):
        server.post(message)


@pytest.mark.parametrize("first", ["live", "discord.json", "discord.csv"])
@pytest.mark.parametrize("second", ["live", "discord.json", "discord.csv"])
async def test_a_discord_message_counts_once_however_it_arrives(server, first, second):
    await arrive(server, first)
    once = await contents(server)
    await arrive(server, second)
    await arrive(server, first)
    assert await contents(server) == once
    assert once[0] == sorted(SAID)


async def test_csv_and_json_in_one_import_count_once(server):
    files = [upload(sample("discord.csv")), upload(sample("discord.json"))]
    with await importing.check(server, files, Options()) as checked:
        assert (await importing.preview(checked)).learned == (await importing.commit(checked)).learned == 5


@pytest.mark.parametrize("source", ["live", "discord.json", "discord.csv"])
async def test_a_deleted_message_goes_and_no_file_brings_it_back(server, source):
    await arrive(server, source)
    server.post(Deletion(read(sample("discord.json"))[0].key))
    for again in ("discord.csv", "discord.json"):
        await arrive(server, again)
        assert (await contents(server))[0] == sorted(SAID[1:])


async def test_an_erased_phrase_does_not_return_in_another_format(server):
    await arrive(server, "discord.csv")
    await forgetting.erase(server, forgetting.Erasure.phrase("锅包肉"))
    await arrive(server, "discord.json")
    assert (await contents(server))[0] == sorted(SAID[1:])


@pytest.mark.parametrize("name", ["discord.json", "discord.csv"])
async def test_an_opt_out_binds_imports(server, name):
    await forgetting.erase(server, forgetting.Erasure.member(322222222222222222, now()))
    summary = await bring(server, sample(name))
    assert (summary.learned, summary.skipped[Skip.BARRED], summary.without_member) == (3, 2, 0)


async def test_undoing_an_import_keeps_what_was_seen_on_discord_since(server):
    summary = await bring(server, sample("discord.csv"))
    await arrive(server, "live")
    assert await importing.undo(server, summary.import_id) == 0
    assert (await contents(server))[0] == sorted(SAID)
