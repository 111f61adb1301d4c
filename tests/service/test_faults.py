import asyncio
import resource
import signal
from contextlib import contextmanager
from random import Random

import pytest

from benchmarks import faults
from bot.messages import DISCORD_EPOCH, Deletion, now, stand_in_key
from bot.problems import StorageProblem
from bot.service import Service, learning, maintenance
from tests.store.files import counts, listening, said, texts, write_lock
from tests.support import teach


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    asyncio.run(faults.prepare(folder := tmp_path_factory.mktemp("faults") / "base"))
    return folder


@pytest.mark.parametrize("kind", faults.WORKS)
async def test_a_kill_loses_nothing_committed(kind, base, settings):
    assert await faults.kill_once(kind, base, settings.data, Random(kind).uniform(0.02, 0.2)) == []


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("bot.store.database.LOCK_WAIT_SECONDS", 0.1)


async def test_a_locked_file_is_named_harms_no_other_and_recovers(service, server, impatient):
    await listening(server, "tea")
    with write_lock(server.path):
        server.post(said(2, "milk"))
        with pytest.raises(StorageProblem, match=r"local\.db is locked"):
            await server.flush()
        await teach(service.server("other"), "coffee")
    await service.tidy()
    assert texts(server.path) == ["tea", "milk"]


async def test_answers_pass_writers_that_wait_for_a_lock_and_hold_no_deleted_text(server):
    await listening(server, "tea", "coffee", "milk", "water")
    with write_lock(server.path):
        server.post(Deletion(1))
        server.post(said(2, "juice", edited=now()))
        server.post(said(3, "milk https://example.org", edited=1))
        writers = [asyncio.create_task(teach(server, text)) for text in ("first", "second")]
        assert await counts(server, "tea", "coffee", "milk", "water") == [0, 0, 1, 1]
        server.post(Deletion(4))
        assert await counts(server, "tea", "coffee", "milk", "water") == [0, 0, 1, 0]
        assert not any(writer.done() for writer in writers)
    await asyncio.gather(*writers)
    assert await counts(server, "tea", "coffee", "milk", "water", "juice") == [0, 0, 1, 0, 1]
    assert texts(server.path) == ["milk", "juice", "first", "second"]


async def test_an_edit_that_turns_out_to_be_stale_hides_its_message_only_meanwhile(server):
    await listening(server)
    server.post(said(1, "tea", edited=now()))
    await server.flush()
    with write_lock(server.path):
        server.post(said(1, "older", edited=5))
        assert await counts(server, "tea") == [0]
    assert await counts(server, "tea", "older") == [1, 0]


async def test_a_waiting_delete_also_hides_a_message_imported_without_its_id(server):
    time = now()
    await learning.learn(server, [said(stand_in_key(7, time), "tea", time=time)], learning.TYPED)
    assert await counts(server, "tea") == [1]
    with write_lock(server.path):
        server.post(Deletion((time - DISCORD_EPOCH) << 22))
        assert await counts(server, "tea") == [0]


async def test_a_full_disk_is_named_and_loses_no_event(service, server):
    await listening(server, "tea", "coffee")
    async with server.connected() as database:
        await database.run("PRAGMA max_page_count = 1")  # SQLite takes that for the present size
    for key in range(3, 500):
        server.post(said(key, f"milk number{key}"))
    server.post(Deletion(2))
    with pytest.raises(StorageProblem, match=r"no disk space left for local\.db"):
        await server.flush()
    assert await counts(server, "tea", "coffee", "milk") == [1, 0, 0]
    await teach(service.server("other"), "water")
    await database.run("PRAGMA max_page_count = 1000000")
    assert await counts(server, "tea", "coffee", "milk") == [1, 0, 497]
    assert await maintenance.check(server) == (498, [])


@contextmanager
def file_size_limit(size):
    before, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


async def test_a_write_that_the_system_refuses_changes_nothing(server):
    await teach(server, "tea")
    lines = [f"milk number{number}" for number in range(3000)]
    with file_size_limit(300_000), pytest.raises(StorageProblem, match="not full"):
        await teach(server, *lines)
    assert await maintenance.check(server) == (1, [])
    await teach(server, *lines)
    assert await maintenance.check(server) == (3001, [])


async def test_a_damaged_file_is_named_harms_no_other_and_recovers(settings):
    async with Service(settings) as service:
        await listening(server := service.server("local"), "tea")
    sound = server.path.read_bytes()
    server.path.write_bytes(sound[:4096] + Random(1).randbytes(len(sound) - 4096))
    async with Service(settings) as service:
        server, other = service.server("local"), await listening(service.server("other"), "coffee")
        server.post(said(2, "milk"))
        with pytest.raises(StorageProblem, match=r"local\.db is damaged"):
            await counts(server, "tea")
        await service.tidy()
        assert await counts(other, "coffee") == [1]
        server.path.write_bytes(sound)
        assert await counts(server, "tea", "milk") == [1, 1]


async def test_a_damaged_background_is_logged_once_and_stops_no_server(service, server, caplog):
    await teach(server, "tea")
    service.background.store.path.write_bytes(b"not a database" * 100)
    assert await counts(server, "tea") == await counts(server, "tea") == [1]
    assert caplog.text.count("background.db is damaged") == 1
