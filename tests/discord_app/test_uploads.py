"""/admin import and /admin imports."""

import pytest

from bot.discord_app import admin_imports
from bot.service import importing

TABLE = "author,text\n小林,周末去爬山\n小周,带上水和面包\n小周,https://example.org\n".encode("gb18030")
AGREE = "Every member may read it: import"


async def upload(world, data, name="chat.csv", **options):
    return (await world.admin.slash(world.general, "admin import", file=(name, data), **options)).response


async def test_an_upload_asks_first_gives_the_terminals_result_and_can_be_undone(world, tmp_path):
    question = await upload(world, TABLE, encoding="gb18030")
    assert question.ephemeral and "2 messages would be" in question.content and "every member" in question.content
    assert await world.texts() == []
    done = (await world.admin.click(question, label=AGREE)).response
    assert "Learned 2 messages" in done.content and "undo:1" in done.content
    assert await world.texts() == ["周末去爬山", "带上水和面包"]

    (path := tmp_path / "chat.csv").write_bytes(TABLE)
    with await importing.check(world.server, [path], importing.Options(encoding="gb18030")) as checked:
        assert (await importing.commit(checked)).learned == 0
    again = await upload(world, TABLE, encoding="gb18030")
    assert "0 messages would be" in again.content and not again.components

    assert "`1` chat.csv · 2 messages" in (await world.admin.slash(world.general, "admin imports")).response.content
    assert "no import 7" in (await world.admin.slash(world.general, "admin imports", undo=7)).response.content
    question = (await world.admin.slash(world.general, "admin imports", undo=1)).response
    assert "Erased 2 messages" in (await world.admin.click(question, label="Erase")).response.content
    assert await world.texts() == []


async def test_a_cancelled_upload_learns_nothing(world):
    await world.admin.click(await upload(world, "周末去爬山\n".encode(), "a.txt"), label="Cancel")
    assert await world.texts() == []


@pytest.mark.parametrize(
    ("data", "cause"), [(b"\x89PNG\r\n\x1a\n" + bytes(200), r"\*a\*.txt"), (b"a\n" * 600_000, "over 1 MB")], ids=len
)
async def test_a_binary_or_oversized_file_is_refused(world, monkeypatch, data, cause):
    monkeypatch.setattr(admin_imports, "MAX_UPLOAD_MB", 1)
    reply = await upload(world, data, "*a*.txt")
    assert reply.ephemeral and cause in reply.content and not reply.components
    assert await world.texts() == []
