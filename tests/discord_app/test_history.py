"""Reading history, catching up after a gap, and resync."""

from types import SimpleNamespace

import discord
import pytest

from bot.discord_app import history, status
from bot.service import history as places


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(history, "RETRY_SECONDS", (0, 0))


def lines(count, word="line"):
    return [f"{word} {number}" for number in range(count)]


def pages_fetched(world):
    return sum(one.method == "GET" and one.path.endswith("/messages") for one in world.env.http_requests)


def fail_after(world, pages):
    """Discord answers that many more history requests, then 503."""
    real, left = world.bot.http.logs_from, iter(range(pages))

    async def logs_from(*arguments, **keywords):
        if next(left, None) is None:
            raise discord.DiscordServerError(SimpleNamespace(status=503, reason=""), "")
        return await real(*arguments, **keywords)

    world.bot.http.logs_from = logs_from


async def test_every_page_is_read_once(world):
    world.seed(world.general, *lines(250))
    await world.learn()
    assert await world.texts() == sorted(lines(250))
    assert pages_fetched(world) == 3


async def test_the_admin_chooses_how_far_back(world):
    world.seed(world.general, "last month")
    world.pass_days(20)
    world.seed(world.general, "yesterday")
    world.pass_days(1)
    await world.learn(history="week")
    assert await world.texts() == ["yesterday"]
    await world.learn()
    assert await world.texts() == ["last month", "yesterday"]


async def test_public_threads_are_learned_and_private_ones_never(world):
    live, archived, private = (world.thread(world.general, private=secret) for secret in (False, False, True))
    for thread, text in ((live, "live"), (archived, "archived"), (private, "private")):
        world.seed(thread, text)
    world.archive(archived)
    await world.learn()
    world.seed(live, "live again")
    (secret,) = world.seed(private, "private again")
    world.env.backend.edit_message(private.id, secret.id, {"content": "private and edited"})
    assert await world.texts() == ["archived", "live", "live again"]
    world.env.backend.delete_channel(live.id)
    assert await world.texts() == ["archived"]


async def test_a_forum_is_learned_with_its_archived_posts(world):
    forum = world.guild.create_forum_channel("forum")
    live, archived = world.thread(forum), world.thread(forum)
    world.seed(live, "live post")
    world.seed(archived, "archived post")
    world.archive(archived)
    await world.learn(forum)
    assert await world.texts() == ["archived post", "live post"]
    assert "This forum is being learned" in [post.name for post in forum.threads]
    world.env.backend.delete_channel(forum.id)
    assert await world.texts() == []


async def test_a_forum_that_refuses_a_new_post_gets_the_notice_in_its_latest_one(world):
    forum = world.guild.create_forum_channel("forum")
    world.env.inject_error("POST", "/channels/*/threads", status=400, code=40067, times=None)
    assert "could not post my notice" in (await world.learn(forum)).response.content
    older, latest = world.thread(forum), world.thread(forum)
    world.seed(older, "older post")
    world.seed(latest, "latest post")
    await world.learn(forum)
    assert await world.texts() == ["latest post", "older post"]
    (notice,) = [one async for one in world.bot.get_channel(latest.id).history() if one.author.bot]
    assert "/privacy optout" in notice.content


async def test_a_resync_finds_an_open_thread_that_no_event_announced(world):
    await world.learn()
    thread = world.thread(world.general)
    await world.env.settle()
    world.bot.get_guild(world.guild.id)._remove_thread(thread)
    world.seed(thread, "missed")
    assert await world.texts() == []
    await world.owner.slash(world.general, "admin resync")
    assert await world.texts() == ["missed"]


async def test_an_update_in_an_archived_thread_keeps_the_message_with_its_channel(world):
    thread = world.thread(world.general)
    (message,) = world.seed(thread, "before")
    await world.learn()
    world.archive(thread)
    world.env.backend.edit_message(thread.id, message.id, {"content": "after"})
    assert await world.texts() == ["after"]
    world.overwrite(world.general, world.guild.default_role, view_channel=False)
    assert await world.texts() == []


async def test_a_passing_503_is_retried(world):
    world.seed(world.general, *lines(120))
    world.env.inject_error("GET", "/channels/*/messages", status=503, times=2)
    assert "Done" in (await world.learn()).response.content
    assert len(await world.texts()) == 120


async def test_a_lasting_failure_is_shown_and_upkeep_finishes_and_says_so(world):
    world.seed(world.general, *lines(120))
    world.env.inject_error("GET", "/channels/*/messages", status=503, times=3)
    assert "interrupted" in (await world.learn()).response.content
    await world.env.advance_time(61)
    assert len(await world.texts()) == 120
    assert "finished reading" in world.general.last_message.content


async def test_refusals_end_an_attempt_early(world):
    for _thread in range(3 * history.FAILURES_AN_ATTEMPT):
        world.thread(world.general)
    world.env.inject_error("GET", "/channels/*/messages", status=403, times=None)
    assert "interrupted" in (await world.learn()).response.content
    assert pages_fetched(world) == history.FAILURES_AN_ATTEMPT


async def test_a_restart_resumes_and_then_rechecks_what_was_read_before(world):
    messages = world.seed(world.general, *lines(350))
    fail_after(world, 2)
    await world.learn()
    assert len(await world.texts()) == 200
    async with world.offline():
        world.env.backend.delete_message(world.general.id, messages[0].id)
        before = len(world.env.http_requests)
    first_page = next(one for one in world.env.http_requests[before:] if one.path.endswith("/messages"))
    assert int(first_page.params["after"]) == messages[199].id
    assert await world.texts() == sorted(lines(350)[1:])


async def test_a_reading_that_outlives_its_reply_ends_with_a_message(world, monkeypatch):
    monkeypatch.setattr(status, "FOLLOW_SECONDS", -1)
    world.seed(world.general, *lines(450))
    assert "Reading the history" in (await world.learn()).response.content
    assert "finished reading" in world.general.last_message.content


async def test_downtime_is_caught_up_with_edits_deletes_and_threads(world):
    doomed, archived = world.thread(world.general), world.thread(world.general)
    world.seed(doomed, "in a deleted thread")
    world.archive(doomed)
    await world.learn()
    edited, _kept, deleted = world.seed(world.general, "old wording", "kept", "the newest, deleted")
    async with world.offline():
        world.pass_days(30)
        world.env.backend.edit_message(world.general.id, edited.id, {"content": "new wording"})
        world.env.backend.delete_message(world.general.id, deleted.id)
        world.env.backend.delete_channel(doomed.id)
        world.seed(archived, "missed in a thread")
        world.archive(archived)
        world.seed(world.thread(world.general), "missed in a new thread")
        world.pass_days(30)
    assert await world.texts() == ["kept", "missed in a new thread", "missed in a thread", "new wording"]


async def test_catching_up_is_short_and_resync_checks_everything(world, monkeypatch):
    monkeypatch.setattr(places, "RECHECK_MOST", 60)
    await world.learn()
    messages = world.seed(world.general, *lines(400))
    await world.upkeep_hour()
    async with world.offline():
        world.env.backend.delete_message(world.general.id, messages[0].id)
        before = pages_fetched(world)
    assert pages_fetched(world) - before == 1
    assert len(await world.texts()) == 400

    assert "Done" in (await world.admin.slash(world.general, "admin resync")).response.content
    assert await world.texts() == sorted(lines(400)[1:])


async def test_upkeep_never_skips_a_gap_that_is_still_unread(world):
    world.seed(world.general, "before")
    await world.learn()
    async with world.offline():
        world.seed(world.general, "missed")
        world.env.inject_error("GET", "/channels/*/threads/archived/public", status=503, times=None)
    world.pass_days(10)
    world.seed(world.general, *lines(60))
    await world.upkeep_hour()
    assert "missed" not in await world.texts()
    world.env.backend.faults.clear()
    await world.upkeep_hour()
    assert "missed" in await world.texts()


async def test_events_lost_to_a_full_queue_are_read_from_history(world, monkeypatch):
    await world.learn()
    monkeypatch.setattr("bot.service.server.MAX_WAITING_EVENTS", 5)
    world.seed(world.general, *lines(30))
    assert len(await world.texts()) < 30
    await world.env.advance_time(61)
    assert len(await world.texts()) == 30
