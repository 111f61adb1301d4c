import shutil
import stat

import pytest

from bot.messages import Deletion, now
from bot.service import Service, answers, forgetting, models, snapshots
from bot.service.forgetting import Erasure
from bot.store.database import snapshot_of
from bot.store.messages import read_rows
from tests.support import bytes_on_disk, teach

SECRETS = [f"secret{number}x" for number in range(2000)]


@pytest.fixture(autouse=True)
def every_server_is_large(monkeypatch):
    monkeypatch.setattr(snapshots, "WORTH_KEEPING", 5)
    monkeypatch.setattr(models, "QUICK_LOAD", 5)


@pytest.fixture
def rows_read(monkeypatch):
    seqs = []

    async def counted(*arguments):
        rows = await read_rows(*arguments)
        seqs.extend(row.seq for row in rows)
        return rows

    monkeypatch.setattr(models, "read_rows", counted)
    return seqs


async def ask_all(server):
    return [
        await answers.statistics(server),
        await answers.compare(server, "吃火鍋 | secret7x | 紫薯拿铁"),
        await answers.continue_text(server, "今天", seed=1),
        await answers.probability(server, "今天吃火锅"),
    ]


async def after_restart(settings):
    async with Service(settings) as service:
        return await ask_all(service.server("local"))


@pytest.fixture
async def snapshot(settings):
    async with Service(settings) as service:
        server = service.server("local")
        await teach(server, *[f"今天吃火鍋 Pot{number}" for number in range(7000)], author=1)
        await teach(server, *SECRETS, author=2)
        await ask_all(server)
    return snapshot_of(server.path)


async def test_a_restart_reads_only_newer_messages_and_answers_the_same(settings, snapshot, rows_read):
    assert stat.S_IMODE(snapshot.stat().st_mode) & 0o077 == 0
    async with Service(settings) as service:
        await teach(service.server("local"), "紫薯拿铁")
    restored = await after_restart(settings)
    assert rows_read == [9001]
    snapshot.unlink()
    assert restored == await after_restart(settings)


async def test_an_erasure_takes_the_snapshot_and_the_next_one_holds_nothing_erased(settings, snapshot, rows_read):
    assert b"secret1999x" in bytes_on_disk(settings.data)
    async with Service(settings) as service:
        server = service.server("local")
        await ask_all(server)
        await forgetting.erase(server, Erasure.member(2, now()))
        assert b"secret" not in bytes_on_disk(settings.data)
        expected = await ask_all(server)
    assert b"secret" not in bytes_on_disk(settings.data)
    assert await after_restart(settings) == expected
    assert rows_read == []


async def test_a_process_that_missed_an_erasure_writes_no_snapshot(settings, snapshot):
    snapshot.unlink()
    async with Service(settings) as unaware:
        await ask_all(unaware.server("local"))
        async with Service(settings) as other:
            await forgetting.erase(other.server("local"), Erasure.member(2, now()))
    assert b"secret" not in bytes_on_disk(settings.data)


async def test_a_delete_makes_it_void(settings, snapshot):
    async with Service(settings) as service:
        server = service.server("local")
        (message,) = await teach(server, "紫薯拿铁")
        await ask_all(server)
    snapshot.unlink()
    await after_restart(settings)
    async with Service(settings) as service:
        service.server("local").post(Deletion(message.key))
    assert (await after_restart(settings))[1].candidates[2].count == 0


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: data.replace(b"secret7", b"x" * 7)]
)
async def test_a_damaged_one_is_passed_over(settings, snapshot, damage):
    expected = await after_restart(settings)
    snapshot.write_bytes(damage(snapshot.read_bytes()))
    assert await after_restart(settings) == expected


async def test_one_from_another_copy_of_the_file_is_passed_over(settings, snapshot, tmp_path):
    file = snapshot.with_name("local.db")
    shutil.copy(file, tmp_path / "copy.db")
    for text in ("紫薯拿铁", "别的"):
        shutil.copy(tmp_path / "copy.db", file)
        async with Service(settings) as service:
            await teach(service.server("local"), *[text] * 10)
        assert (await after_restart(settings))[1].candidates[2].count == (10 if text == "紫薯拿铁" else 0)


async def test_the_operators_background_has_one_too(settings, rows_read):
    async with Service(settings) as service:
        await teach(service.background.store, *["紫薯拿铁"] * 10)
    first = await after_restart(settings)
    assert await after_restart(settings) == first
    assert len(rows_read) == 10
