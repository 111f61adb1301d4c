"""/continue, its buttons and its autocomplete."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bot.discord_app import continuing, shown
from bot.discord_app.cooldowns import Allowance
from bot.render.styles import DISCORD
from bot.service import answers
from tests.support import bytes_on_disk, teach

PIECES = [
    *"*_~`|\\<>[]#-+@:./1a吃😀 \u3000\u200b",
    "**",
    "://",
    "https://a.b",
    "discord.gg/",
    "@everyone",
    "<:a_b:12>",
    "1. ",
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).filter(str.strip)


def parts(message, spaces=0):
    return shown.read_back(message.content, spaces)


async def ask(world, text, member=None, **options):
    return (await (member or world.alice).slash(world.general, "continue", text=text, **options)).response


@given(texts, texts)
@example("https:", "//a.b")
@example("a\\", " *b")
def test_a_reply_gives_back_its_prompt_and_what_was_added(prompt, added):
    def reply(prompt, added):
        return DISCORD.marked(prompt + added, len(prompt), len(prompt + added))

    prompt, added = prompt.lstrip(), added.rstrip()
    again = shown.read_back(reply(prompt, added) + "\n-# a note", shown.trailing_spaces(prompt))
    assert reply(*again) == reply(prompt, added)
    if "\u200b" not in prompt + added:  # else one that was typed can pass for one that the reply inserts
        assert again == (prompt, added)


async def test_the_first_message_learned_is_continued_in_public(world):
    await world.learn()
    await world.alice.send(world.general, "周末去爬山")
    reply = await ask(world, "周末")
    assert not reply.ephemeral and reply.content.startswith("周末**去") and "/setup" not in reply.content
    assert (await ask(world, "周末", private=True, length="long", wildness="wild")).ephemeral


async def test_buttons_edit_in_place_after_a_restart_and_no_prompt_is_stored(world):
    await teach(world.server, "今天天气很好")
    prompt = "*青石巷* https://example.org/a_b " + "很长的开头，" * 30 + "今天早上吃"
    first = await ask(world, prompt, length="short")
    _prompt, added = parts(first)
    ids = [button["custom_id"] for button in first.components[0]["components"]]
    assert len(ids) == 2 and all(len(id) <= 100 and id.isascii() for id in ids)
    await world.restart()

    longer = (await world.alice.click(first, label="Keep going")).response
    assert longer.id == first.id and parts(longer)[0] == prompt
    assert parts(longer)[1].startswith(added) and len(parts(longer)[1]) > len(added)
    before = longer.content
    other = (await world.alice.click(first, label="Another")).response
    assert other.id == first.id and parts(other)[0] == prompt and other.content != before
    assert "青石巷".encode() not in bytes_on_disk(world.settings.data)


async def test_someone_elses_click_gets_a_private_copy_with_buttons_of_its_own(world):
    first = await ask(world, "I think ")
    before = first.content
    copy = (await world.bob.click(first, label="Another")).response
    assert copy.ephemeral and parts(copy, 1)[0] == "I think "
    assert first.content == before
    assert (await world.bob.click(copy, label="Keep going")).response.id == copy.id


async def test_clicks_past_the_allowance_turn_private(world):
    first = await ask(world, "今天")
    clicks = [await world.alice.click(first, label="Another") for _click in range(Allowance.BUTTONS.value + 1)]
    assert [click.response.ephemeral for click in clicks] == [False] * Allowance.BUTTONS.value + [True]


async def test_keep_going_ends_where_a_message_is_full(world):
    reply = await ask(world, "好" * (answers.MAX_TEXT - 1) + "吃")
    assert [bool(button.get("disabled")) for button in reply.components[0]["components"]] == [False, True]


async def test_autocomplete_offers_the_typed_text_then_the_likeliest_endings(world):
    await teach(world.server, *["早饭吃包子"] * 6, *["早饭吃饺子"] * 3, "早饭吃油条")
    choices = await world.alice.autocomplete(world.general, "continue", "text", "早饭吃")
    assert [choice["name"] for choice in choices[:3]] == ["早饭吃", "早饭吃包子", "早饭吃饺子"]
    assert all(choice["name"] == choice["value"] for choice in choices)
    near_limit = await world.alice.autocomplete(world.general, "continue", "text", "好" * 96 + "早饭吃")
    assert near_limit and max(len(choice["name"]) for choice in near_limit) <= 100
    for typed in ("", "  ", "好" * 101):
        assert await world.alice.autocomplete(world.general, "continue", "text", typed) == []


async def test_autocomplete_offers_only_the_typed_text_once_its_time_is_up(world, monkeypatch):
    await teach(world.server, "早饭吃包子")
    monkeypatch.setattr(continuing, "SUGGESTION_SECONDS", 0)
    choices = await world.alice.autocomplete(world.general, "continue", "text", "早饭吃")
    assert [choice["name"] for choice in choices] == ["早饭吃"]


@pytest.fixture
async def gated(world):
    """Alice is in the audience and Bob is not. Both can read #general, but only she can read what is learned."""
    role = world.guild.create_role("members")
    world.alice = world.join("insider", role)
    world.inside = world.private_channel("inside", role)
    await world.env.settle()
    await world.owner.slash(world.general, "admin audience", role=role)
    await world.learn(world.inside)
    await world.alice.send(world.inside, "暗号是蓝莓")
    return world


async def test_autocomplete_and_buttons_keep_to_the_audience(gated):
    world = gated
    assert "暗号是蓝莓" in str(await world.alice.autocomplete(world.general, "continue", "text", "暗号是"))
    assert "蓝莓" not in str(await world.bob.autocomplete(world.general, "continue", "text", "暗号是"))
    assert (await ask(world, "暗号是")).ephemeral
    public = (await world.alice.slash(world.inside, "continue", text="今天")).response
    assert not public.ephemeral

    world.overwrite(world.inside, world.bob, view_channel=True)
    await world.env.settle()
    assert "I answer only members" in (await world.bob.click(public, label="Another")).response.content
    assert (await world.alice.click(public, label="Another")).response.ephemeral


async def test_a_mention_where_outsiders_read_shows_no_learned_text(gated):
    world = gated
    for channel, is_answered in ((world.general, False), (world.inside, True)):
        await world.alice.send(channel, f"{world.bot.user.mention} 蓝莓")
        reply = channel.last_message
        assert reply.author == world.bot.user and ("蓝莓" in reply.content) == is_answered
