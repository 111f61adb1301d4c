import asyncio
import gc
import shutil
import tracemalloc
from dataclasses import replace

import pytest

from benchmarks.chatter import message
from bot.language.corpus import Corpus
from bot.messages import Deletion, now
from bot.problems import Problem
from bot.service import Service, forgetting, learning, models
from tests.store.files import counts
from tests.support import teach


@pytest.fixture
def settings(settings):
    return replace(settings, memory_mb=1)


async def copies(settings, number):
    async with Service(settings) as service:
        await teach(first := service.server(0), "tea")
    for id in range(1, number):
        shutil.copy(first.path, first.path.with_stem(str(id)))


async def fill(server, size):
    await learning.learn(server, list(map(message, range(1, size + 1))), learning.TYPED)


@pytest.fixture
def learned(monkeypatch):
    """The size of each chunk that any model learns."""
    sizes, learn = [], Corpus.learn
    monkeypatch.setattr(Corpus, "learn", lambda corpus, rows: (sizes.append(len(rows)), learn(corpus, rows)))
    return sizes


async def test_many_servers_stay_within_connections_and_memory(settings, monkeypatch):
    monkeypatch.setattr("bot.service.registry.MAX_CONNECTIONS", 8)
    await copies(settings, 80)
    async with Service(settings) as service:

        async def use(server):
            await teach(server, f"only{server.id}")
            assert await counts(server, "tea", f"only{server.id}", f"only{int(server.id) + 1}") == [1, 1, 0]
            return len(list(server.path.parent.glob("*-wal")))

        servers = service.stored_servers()
        assert max(await asyncio.gather(*map(use, servers))) <= 12  # a few are closing while others open
        await service.tidy()
        assert 0.8 < sum(server.models.nbytes for server in servers) / 2**20 <= 1
        monkeypatch.setattr("bot.service.registry.IDLE_SECONDS", 0)
        await service.tidy()
        assert not list(settings.data.rglob("*-wal"))


async def test_nbytes_covers_what_a_tiny_model_really_takes(service, settings):
    await copies(settings, 11)
    first, *servers = service.stored_servers()
    await counts(first, "tea")
    tracemalloc.start()
    try:
        for server in servers:
            await counts(server, "tea")
        counted, _ = sum(server.models.nbytes for server in servers), gc.collect()
        held = tracemalloc.get_traced_memory()[0]
        for server in servers:
            server.models.unload()
        freed = held - tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert freed <= counted <= 2 * freed


async def test_a_server_far_too_large_is_refused_before_it_loads(service, server, learned):
    await teach(other := service.server("other"), "tea")
    await counts(other, "tea")
    await fill(server, 4000)
    learned.clear()
    with pytest.raises(Problem, match="JIEHUA_MEMORY_MB"):
        await counts(server, "tea")
    assert (await counts(other, "tea"), learned) == ([1], [])


async def test_a_load_that_fails_spares_others_and_is_not_tried_again_until_it_can_fit(
    service, server, learned, monkeypatch
):
    monkeypatch.setattr(models, "_NGRAM_BYTES", 1)  # so that only loading can tell
    await teach(other := service.server("other"), "tea")
    await counts(other, "tea")
    await fill(server, 4000)
    with pytest.raises(Problem, match="JIEHUA_MEMORY_MB"):
        await counts(server, "tea")
    assert other.models.nbytes and not server.models.nbytes
    learned.clear()
    server.post(Deletion(1))
    with pytest.raises(Problem, match="JIEHUA_MEMORY_MB"):
        await counts(server, "tea")
    assert learned == []
    await forgetting.erase(server, forgetting.Erasure.everything(now()))
    await teach(server, "tea")
    assert await counts(server, "tea") == [1]


async def test_a_long_load_waits_for_its_turn_and_holds_up_nothing_else(service, server, monkeypatch):
    monkeypatch.setattr(models, "QUICK_LOAD", 2)
    await teach(server, "tea", "tea", "tea")
    await teach(small := service.server("small"), "tea")
    async with service.long_loads, service.long_loads:
        waiting = asyncio.create_task(counts(server, "tea"))
        assert await counts(small, "tea") == [1]
        await teach(server, "tea")
        assert not waiting.done()
    assert await waiting == [4]
