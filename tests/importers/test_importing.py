import asyncio
import signal
import subprocess
import sys
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.importers import staging
from bot.importers.entries import Options, Skip
from bot.problems import Problem
from bot.service import Service, importing
from bot.store.ngrams import longest_ngrams
from tests.importers.helpers import SAID, bring, contents, sample, upload
from tests.support import bytes_on_disk, environment, teach

MANY = "".join(f"zebra number {number}\n" for number in range(40))


@pytest.fixture
def short_batches(monkeypatch):
    monkeypatch.setattr(staging, "_BLOCK_CHARACTERS", 100)
    monkeypatch.setattr(importing, "BATCH_SIZE", 200)
    monkeypatch.setattr(importing, "UNDO_BATCH", 7)


@given(st.lists(st.lists(st.sampled_from(["a", "好", '"', "\\", "😀"]), min_size=1)), st.integers(1, 6))
def test_the_longest_ngram_ends_at_each_token(pieces, order):
    padded = [["<s>", *piece, "</s>"] for piece in pieces]
    expected = [" ".join(words[:end][-order:]) for words in padded for end in range(2, len(words) + 1)]
    assert Counter(longest_ngrams(map(" ".join, pieces), order)) == Counter(expected)


async def test_batches_give_the_model_that_typing_gives(service, server, short_batches):
    steps = []
    await bring(server, MANY, progress=lambda done, total: steps.append((done, total)))
    await teach(service.server("typed"), *MANY.splitlines())
    assert await contents(server) == await contents(service.server("typed"))
    assert len(steps) > 2
    assert steps[-1] == (40, 40)


async def test_a_preview_foretells_the_import_and_changes_nothing(server):
    with await importing.check(server, [upload(sample("qq.txt"))], Options()) as checked:
        preview = await importing.preview(checked)
        assert not server.exists()
        assert (preview.sample, preview.without_member) == (SAID, 5)
        assert await importing.commit(checked) == preview._replace(sample=(), import_id=1)
        assert (await importing.preview(checked)).skipped[Skip.KNOWN] == 5


async def test_one_bad_file_keeps_all_out(server):
    with pytest.raises(Problem, match=r"b\.json, line"):
        await importing.check(server, [upload(MANY), upload(sample("discord.json")[:-20], "b.json")], Options())
    assert not server.exists()


async def test_undo_restores_the_model_and_leaves_no_byte(server, settings, short_batches):
    await bring(server, sample("qq.txt"), "qq.txt")
    before = await contents(server)
    summary = await bring(server, MANY, "many.txt")
    assert [(found.name, found.messages) for found in await importing.listed(server)] == [
        ("qq.txt", 5),
        ("many.txt", 40),
    ]
    assert b"zebra" in bytes_on_disk(settings.data)
    assert await importing.undo(server, summary.import_id) == 40
    assert await contents(server) == before
    assert b"zebra" not in bytes_on_disk(settings.data)
    with pytest.raises(Problem, match="no import 2"):
        await importing.undo(server, 2)
    assert (await bring(server, MANY)).learned == 40


async def test_a_cancelled_import_is_undone(server, short_batches):
    await teach(server, "好的")
    before = await contents(server)
    task = asyncio.create_task(bring(server, MANY, progress=lambda done, _total: done > 20 and task.cancel()))
    with pytest.raises(asyncio.CancelledError):
        await task
    assert await contents(server) == before
    assert await importing.listed(server) == []


async def test_others_write_during_an_import_and_leave_it_alone(server, settings, short_batches, monkeypatch):
    monkeypatch.setattr(importing, "PAUSE_SECONDS", 0)
    is_midway, may_go_on, one_ahead = asyncio.Event(), asyncio.Event(), importing._one_ahead

    async def with_a_stop(items):
        async for item in one_ahead(items):
            yield item
            is_midway.set()
            await may_go_on.wait()

    monkeypatch.setattr(importing, "_one_ahead", with_a_stop)
    task = asyncio.create_task(bring(server, MANY))
    await is_midway.wait()
    async with Service(settings) as bot:
        await teach(bot.server("local"), "好的")
        assert await importing.undo_abandoned(bot.server("local")) == 0
        with pytest.raises(Problem, match="Another import"):
            await bring(bot.server("local"), "别的\n")
    may_go_on.set()
    assert (await task).learned == 40
    assert len((await contents(server))[0]) == 41


INTERRUPTED_MIDWAY = """
import os, sys
from bot.importers import staging
from bot.service import importing
from bot.terminal import learn, main
staging._BLOCK_CHARACTERS = importing.BATCH_SIZE = 100
importing.BULK_BATCHES = 1
learn._move = lambda bar, done: 10 < done <= 15 and os.kill(os.getpid(), int(sys.argv[1]))
sys.exit(main(["learn", "-"]))
"""


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
async def test_an_interrupted_process_leaves_no_text_anywhere(server, settings, tmp_path, how):
    await teach(server, "好的")
    before = await contents(server)
    command = [sys.executable, "-c", INTERRUPTED_MIDWAY, str(int(how))]
    options = {"input": MANY, "text": True, "capture_output": True, "env": environment(TMPDIR=str(tmp_path))}
    result = await asyncio.to_thread(subprocess.run, command, **options)
    if how == signal.SIGKILL:
        assert await importing.undo_abandoned(server) == 15
    else:
        assert result.returncode == 130
        assert "after 15 of 40 messages" in result.stderr
    assert await contents(server) == before
    assert b"zebra" not in bytes_on_disk(tmp_path)
    assert not list(settings.data.rglob("*.lock"))
