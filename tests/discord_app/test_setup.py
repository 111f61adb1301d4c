"""The /setup panel."""

import discord


async def test_the_panel_shows_obstacles_then_learns_what_is_ready(world):
    denied = {world.bot.user: discord.PermissionOverwrite(read_message_history=False)}
    blind, mods = world.guild.create_text_channel("blind", overwrites=denied), world.private_channel("mods")
    world.seed(mods, "暗号是蓝莓")
    world.seed(world.general, "很久以前")
    world.pass_days(10)
    world.seed(world.general, "今天吃火锅")

    panel = await world.owner.slash(world.general, "setup")
    await world.owner.select(panel.response, [world.general, blind, mods], custom_id="setup:channels")
    await world.owner.select(panel.response, ["week"], custom_id="setup:depth")
    lines = panel.response.content.splitlines()
    assert panel.response.ephemeral and not world.server.exists()
    assert any(line.startswith(f"✅ {world.general.mention} Ready") for line in lines)
    assert any(line.startswith(f"❌ {blind.mention} I lack") and "Read Message History" in line for line in lines)
    assert any(line.startswith(f"❌ {mods.mention} Not everyone") for line in lines)

    await world.owner.click(panel.response, label="Start learning")
    assert "Done" in panel.response.content and "1 message learned" in panel.response.content
    assert await world.texts() == ["今天吃火锅"]


async def test_the_panel_sets_up_a_gated_server(world):
    members = world.guild.create_role("members")
    lounge = world.private_channel("lounge", members)
    world.seed(lounge, "今天吃火锅")
    panel = await world.owner.slash(world.general, "setup")
    await world.owner.select(panel.response, [lounge], custom_id="setup:channels")
    assert "❌" in panel.response.content
    await world.owner.select(panel.response, [members], custom_id="setup:audience")
    assert "❌" not in panel.response.content
    await world.owner.click(panel.response, label="Start learning")
    assert await world.texts() == ["今天吃火锅"]

    await world.owner.select(panel.response, [], custom_id="setup:audience")
    assert "would go" in panel.response.content
    assert await world.texts() == ["今天吃火锅"]
