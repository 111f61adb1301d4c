import asyncio
import threading

from bot.messages import Deletion
from bot.service import Service, events, maintenance
from tests.store.files import counts, listening, said, texts, write_lock
from tests.support import teach


async def test_flush_waits_for_events_that_are_being_written(server):
    await listening(server)
    server.post(said(1, "tea"))
    await asyncio.sleep(0)  # the writer has begun
    await server.flush()
    assert texts(server.path) == ["tea"]


async def test_closing_writes_what_was_posted_and_leaves_no_thread_or_log(settings):
    before = set(threading.enumerate())
    async with Service(settings) as service:
        server = await listening(service.server("local"))
        server.post(said(1, "tea"))
    for thread in set(threading.enumerate()) - before:
        if not thread.name.startswith("asyncio"):
            thread.join(10)
            assert not thread.is_alive()
    assert list(server.path.parent.iterdir()) == [server.path]
    assert texts(server.path) == ["tea"]


async def test_an_event_that_fails_costs_no_other_and_logs_no_text(server, monkeypatch, caplog):
    await listening(server, "tea")
    analyse = events.analyse

    def fussy(messages, unit):
        if any(message.text == "poison" for message in messages):
            raise ValueError("poison")
        return analyse(messages, unit)

    monkeypatch.setattr(events, "analyse", fussy)
    for event in (said(2, "milk"), said(3, "poison"), Deletion(1), said(4, "juice")):
        server.post(event)
    await server.flush()
    assert texts(server.path) == ["milk", "juice"]
    assert "dropped event 3" in caplog.text and "poison" not in caplog.text


async def test_waiting_events_are_bounded_and_deletes_go_first(service, server, monkeypatch):
    monkeypatch.setattr("bot.service.server.MAX_WAITING_EVENTS", 3)
    await listening(server, "tea")
    for key in range(2, 100):
        server.post(said(key, "milk"))
    for key in (1, *range(100, 200)):
        server.post(Deletion(key))
    assert (service.waiting_events, server.has_lost_events) == (6, True)
    await server.flush()
    assert (service.waiting_events, texts(server.path)) == (0, ["milk"] * 3)


async def test_cancelling_at_any_point_leaves_file_and_model_in_step(server):
    await listening(server, *["tea"] * 40)
    for key in range(1, 41):
        server.post(Deletion(key))
        tasks = [asyncio.create_task(work) for work in (teach(server, "milk"), counts(server, "tea"), server.flush())]
        await asyncio.sleep(key / 4000)
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        assert await counts(server, "tea", "milk") == [40 - key, texts(server.path).count("milk")]
    assert (await maintenance.check(server)).problems == []


async def test_a_question_whose_asker_has_gone_is_not_worked_out(server):
    await teach(server, "tea")
    asked = []
    async with server.exclusive():
        task = asyncio.create_task(server.ask(asked.append))
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
    assert (await counts(server, "tea"), asked) == ([1], [])


async def test_deleting_a_server_with_waiting_events_leaves_no_file(service, server):
    await listening(server, "tea")
    with write_lock(server.path):
        server.post(said(2, "milk"))
        await asyncio.sleep(0)
        await server.delete()
    await service.close()
    assert list(server.path.parent.iterdir()) == []


async def test_asking_creates_no_file_and_keeps_no_model(service, server, settings):
    assert await counts(server, "tea") == [0]
    assert (settings.data.exists(), service.memory.used) == (False, 0)


async def test_the_background_follows_its_file(service, server):
    def count(knowledge):
        return knowledge.background.words.count(["zyzzyva"])

    assert await server.ask(count) == 0
    await teach(service.background.store, "zyzzyva")
    assert await server.ask(count) == 1
    await service.background.store.delete()
    assert await server.ask(count) == 0
