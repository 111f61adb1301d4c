import shutil

import pytest

from bot.messages import Deletion, now
from bot.problems import Problem, StorageProblem
from bot.service import Service, backups, forgetting, maintenance
from bot.service.forgetting import Erasure
from bot.settings import Settings
from bot.store import recount
from bot.store.database import files_of
from tests.store.files import counts, listening, said, sql, texts, write_lock
from tests.support import bytes_on_disk, teach

CHAT = "今天早上吃包子", "Hello 這個 world\nsecond line", "tea tea tea", "tea"


def contents(path):
    return sql(path, "SELECT text, tokens, spellings FROM message ORDER BY seq"), sql(path, "SELECT * FROM ngram")


@pytest.mark.parametrize(
    ("damage", "finding"),
    [
        ("UPDATE ngram SET count = count + 1 WHERE words = '<s> tea'", "counts differ"),
        ("UPDATE ngram SET count = 3 - count WHERE words IN ('<s> tea', '<s> hello')", "counts differ"),
        ("UPDATE ngram SET words = '<s> milk' WHERE words = '<s> tea'", "counts differ"),
        ("UPDATE ngram SET count = 'two' WHERE words = '<s> tea'", "counts differ"),
        ("DELETE FROM ngram WHERE words = '<s> tea'", "counts differ"),
        ("INSERT INTO ngram VALUES ('stray', 0)", "counts differ"),
        ("UPDATE message SET tokens = 'milk' WHERE text = 'tea'", "tokens of 1 message"),
        ("UPDATE message SET spellings = ''", "tokens of 1 message"),
        ("UPDATE model SET tokenizer = 0", "another release"),
    ],
)
async def test_check_finds_damage_and_reindex_repairs_it(server, damage, finding):
    await teach(server, *CHAT)
    sound = contents(server.path)
    assert await maintenance.check(server) == (4, [])
    sql(server.path, damage)
    assert finding in " ".join((await maintenance.check(server)).problems)
    await maintenance.reindex(server)
    assert (await maintenance.check(server), contents(server.path)) == ((4, []), sound)


@pytest.mark.parametrize(
    ("damage", "finding"),
    [
        ("DELETE FROM message WHERE text = 'tea'", "counts differ"),
        ("UPDATE message SET text = 'milk' WHERE text = 'tea'", "tokens of 1 message"),
        ("UPDATE message SET text = CAST(x'ff' AS TEXT)", "is damaged"),
        ('UPDATE model SET "order" = 3', "counts differ"),
        ("UPDATE model SET unit = 'line'", "is damaged"),
        ("DELETE FROM model", "is damaged"),
        ("DROP TABLE ngram", "is damaged"),
    ],
)
async def test_check_finds_other_changes(server, damage, finding):
    await teach(server, *CHAT)
    sql(server.path, damage)
    assert finding in " ".join((await maintenance.check(server)).problems)


async def test_check_finds_a_broken_page_that_no_answer_reads_and_a_loose_mode(service, server):
    await listening(server, *CHAT)
    await service.close()
    server.path.chmod(0o644)
    assert "chmod 600" in (await maintenance.check(server)).problems[0]
    await service.close()
    ((page,),) = sql(server.path, "SELECT rootpage FROM sqlite_master WHERE name = 'message_by_channel'")
    with server.path.open("r+b") as file:
        file.seek(page * 4096 - 8)
        file.write(b"\x07" * 8)
    assert "is damaged" in (await maintenance.check(server)).problems[0]


async def test_reindex_equals_learning_afresh_and_a_running_bot_notices(server, settings, tmp_path, monkeypatch):
    monkeypatch.setattr(recount, "_PAGE", 1)
    monkeypatch.setattr(recount, "_CHUNK_CHARACTERS", 1)
    await listening(server, *CHAT)
    assert await counts(server, "包子", "包") == [1, 0]
    async with Service(settings) as terminal, Service(Settings(tmp_path / "new", order=2, unit="char")) as new:
        await maintenance.reindex(terminal.server("local"), 2, "char")
        await teach(new.server("local"), *CHAT)
    assert contents(server.path) == contents(new.server("local").path)
    server.post(said(5, "包子"))
    assert await counts(server, "包子", "包") == [0, 2]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "backup"


async def test_a_backup_is_one_private_file_without_deleted_text_and_needs_no_write_lock(server, folder):
    await listening(server, "tea", "zyzzyva")
    server.post(Deletion(2))
    await server.flush()
    with write_lock(server.path):
        copy = await backups.back_up(server, folder)
    assert {path: path.stat().st_mode & 0o777 for path in folder.rglob("*")} == {copy.parent: 0o700, copy: 0o600}
    assert texts(copy) == ["tea"]
    assert b"zyzzyva" not in bytes_on_disk(folder)


async def test_restoring_under_a_running_bot_replaces_its_model_each_time(server, settings, folder):
    await teach(server, "tea")
    before = (await backups.back_up(server, folder)).read_bytes()
    for word in ("zyzzyva", "milk"):
        await teach(server, word)
        assert await counts(server, word) == [1]
        async with Service(settings) as terminal:
            assert await backups.restore(terminal.server("local"), folder) == (1, 0, None)
        await teach(server, "juice")
        assert await counts(server, "tea", word, "juice") == [1, 0, 1]
    assert await maintenance.check(server) == (2, [])
    assert b"zyzzyva" not in bytes_on_disk(settings.data)
    assert backups.place_in(folder, server).read_bytes() == before


async def test_restoring_undoes_no_delete_opt_out_or_erasure(server, settings, folder):
    await listening(server, "tea", "zyzzyva")
    await teach(server, "quokka", author=8, time=now())
    await teach(server, "wombat", channel=11, time=now())
    await backups.back_up(server, folder)
    server.post(Deletion(2))
    await forgetting.erase(server, Erasure.opt_out(8))
    await forgetting.erase(server, Erasure.channel(11, now()))
    assert await backups.restore(server, folder) == (1, 3, None)
    server.post(said(9, "quokka", author=8))
    assert await counts(server, "tea", "zyzzyva", "quokka") == [1, 0, 0]
    assert not any(word in bytes_on_disk(settings.data) for word in (b"zyzzyva", b"quokka", b"wombat"))
    await forgetting.erase(server, Erasure.everything(now()))
    assert await backups.restore(server, folder) == (0, 4, None)
    await server.delete()
    assert await backups.restore(server, folder) == (4, 0, None)


async def test_restoring_sets_a_damaged_file_aside(service, server, settings, folder):
    await teach(server, "tea")
    await backups.back_up(server, folder)
    await service.close()
    server.path.write_bytes(b"garbage" * 1000)
    restored = await backups.restore(server, folder)
    assert [path.name for path in backups.leftovers(settings.data)] == [restored.set_aside]
    assert await counts(server, "tea") == [1]


@pytest.mark.parametrize("length", [0, 10_000])
async def test_a_truncated_backup_changes_nothing(server, settings, folder, length):
    await teach(server, "tea")
    copy = await backups.back_up(server, folder)
    copy.write_bytes(copy.read_bytes()[:length])
    with pytest.raises(Problem, match="restore another"):
        await backups.restore(server, folder)
    assert (texts(server.path), backups.leftovers(settings.data)) == (["tea"], [])


async def test_restoring_gives_up_on_a_locked_file(server, folder, monkeypatch):
    monkeypatch.setattr("bot.store.database.LOCK_WAIT_SECONDS", 0.05)
    await teach(server, "tea")
    await backups.back_up(server, folder)
    with write_lock(server.path), pytest.raises(StorageProblem, match="locked"):
        await backups.restore(server, folder)


async def test_a_backup_copied_by_hand_is_never_mixed_with_a_stale_log(service, server, folder, tmp_path):
    await teach(server, "tea")
    copy = await backups.back_up(server, folder)
    await teach(server, "milk")
    log = files_of(server.path)[1]
    stale = log.read_bytes()  # what a kill would leave
    await service.close()
    log.write_bytes(stale)
    shutil.copy(copy, server.path)
    with pytest.raises(StorageProblem, match=r"delete local\.db-wal"):
        await counts(server, "tea")
    log.unlink()
    assert await counts(server, "tea", "milk") == [1, 0]
