import os
import shutil
import sqlite3
import subprocess
import sys

import pytest

from bot.messages import Deletion, now
from bot.problems import StorageProblem
from bot.service import Service, history, learning, maintenance
from bot.store import database, ngrams
from tests.store.files import counts, listening, said, sql, texts
from tests.support import environment, teach


async def test_a_message_and_its_counts_commit_together(server, monkeypatch):
    await teach(server, "tea")
    before, count = sql(server.path, "SELECT * FROM ngram"), ngrams.count

    async def count_then_fail(*arguments):
        await count(*arguments)
        raise RuntimeError

    monkeypatch.setattr(ngrams, "count", count_then_fail)
    with pytest.raises(RuntimeError):
        await teach(server, "more tea")
    assert (texts(server.path), sql(server.path, "SELECT * FROM ngram")) == (["tea"], before)


async def test_the_same_id_counts_once_however_it_arrives(server):
    await listening(server, "tea")
    again = said(1, "tea")
    server.post(again)
    await learning.learn(server, [again, again], learning.TYPED)
    await history.plan(server, again.channel, [history.Source(again.channel)])
    await history.commit(server, await history.next_request(server), history.Page([again], 1, True))
    assert await counts(server, "tea") == [1]
    server.post(said(2, "tea"))
    assert await counts(server, "tea") == [2]
    assert sql(server.path, "SELECT DISTINCT count FROM ngram") == [(2,)]


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
@pytest.mark.parametrize(
    ("change", "cause"), [("user_version = 999", "newer release"), ("application_id = 1", "not a jiehua database")]
)
async def test_a_newer_or_foreign_file_is_refused_untouched(settings, journal, change, cause):
    async with Service(settings) as service:
        await teach(server := service.server("local"), "tea")
    sql(server.path, f"PRAGMA {change}")
    sql(server.path, f"PRAGMA journal_mode = {journal}")
    before = server.path.read_bytes()
    async with Service(settings) as service:
        with pytest.raises(StorageProblem, match=cause):
            await teach(service.server("local"), "coffee")
    assert server.path.read_bytes() == before
    assert list(server.path.parent.iterdir()) == [server.path]


async def test_a_failed_migration_rolls_back(settings, tmp_path, monkeypatch):
    async with Service(settings) as service:
        await teach(server := service.server("local"), "tea")
    version, script = len(database.MIGRATIONS), tmp_path / "next.sql"
    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, script])
    script.write_text("CREATE TABLE extra (a);\nDELETE FROM message;\nDROP TABLE missing;\n")
    async with Service(settings) as service:
        with pytest.raises(sqlite3.OperationalError):
            await maintenance.describe(service.server("local"))
        assert (sql(server.path, "PRAGMA user_version"), texts(server.path)) == ([(version,)], ["tea"])
        script.write_text("CREATE TABLE extra (a);\n")
        assert (await maintenance.describe(service.server("local"))).messages == 1
    assert sql(server.path, "PRAGMA user_version") == [(version + 1,)]


async def test_files_and_folders_are_for_their_owner_only(server, settings):
    usual = os.umask(0)
    try:
        await teach(server, "tea")
    finally:
        os.umask(usual)
    modes = {path.name: path.stat().st_mode & 0o777 for path in [settings.data, *settings.data.rglob("*")]}
    assert modes == {"data": 0o700, "servers": 0o700, "local.db": 0o600, "local.db-wal": 0o600, "local.db-shm": 0o600}


OTHER_PROCESS = """
import asyncio
from bot.messages import Deletion, now
from bot.service import Service
from bot.settings import Settings
from tests.store.files import said

async def main():
    async with Service(Settings.load()) as service:
        server = service.server("local")
        for event in (said(3, "milk"), said(1, "juice", edited=now()), Deletion(2)):
            input()
            server.post(event)
            async with server.reading() as database:
                print(await database.value("SELECT group_concat(text) FROM message"), flush=True)

asyncio.run(main())
"""


async def test_two_processes_see_each_others_adds_edits_and_removals(server):
    await listening(server, "tea", "coffee")
    words = "tea", "coffee", "milk", "juice"
    assert await counts(server, *words) == [1, 1, 0, 0]
    command = [sys.executable, "-c", OTHER_PROCESS]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True, env=environment()) as other:  # noqa: ASYNC220
        for ours, seen_there, seen_here in [
            (said(4, "water"), {"tea", "coffee", "water", "milk"}, [1, 1, 1, 0]),
            (said(4, "soda", edited=now()), {"juice", "coffee", "soda", "milk"}, [0, 1, 1, 1]),
            (Deletion(4), {"juice", "milk"}, [0, 0, 1, 1]),
        ]:
            server.post(ours)
            await server.flush()
            print(file=other.stdin, flush=True)
            assert set(other.stdout.readline().strip().split(",")) == seen_there
            assert await counts(server, *words) == seen_here


async def test_a_delete_removes_the_tokens_originally_learned(server, monkeypatch):
    await listening(server, "今天天气很好")
    assert await counts(server, "今天天气") == [1]
    monkeypatch.setattr("lm.text._word_cutter", lambda: list)
    server.post(said(2, "今天天气很好"))
    server.post(Deletion(1))
    assert await counts(server, "今天天气", "天") == [0, 2]
    assert await maintenance.check(server) == (1, [])


async def test_a_file_replaced_under_a_connection_meets_neither_its_log_nor_its_model(settings, tmp_path):
    async with Service(settings) as service:
        await teach(server := service.server("local"), "tea")
    shutil.copy(server.path, copy := tmp_path / "copy")
    async with Service(settings) as service:
        await teach(server := service.server("local"), "coffee")
        assert await counts(server, "tea", "coffee") == [1, 1]
        copy.replace(server.path)
        await teach(server, "milk")
        assert await counts(server, "tea", "coffee", "milk") == [1, 0, 1]
        assert await maintenance.check(server) == (2, [])
