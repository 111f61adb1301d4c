"""/admin pause, resume, retention, block, unblock, blocked and filter."""

import io

import discord
from discord import app_commands

from bot.discord_app import erasing, replies, status, views
from bot.discord_app.admin import admin, require_manager
from bot.discord_app.replies import Interaction
from bot.i18n import N_, _, ngettext
from bot.messages import now
from bot.render.styles import DISCORD
from bot.service import blocking, forgetting, moderation
from bot.service.forgetting import Erasure

Phrases = app_commands.Range[str, 1, 6000]


@admin.command(description=N_("Learn nothing new until you resume"))
async def pause(interaction: Interaction) -> None:
    await replies.defer(interaction)
    await moderation.pause(replies.server_of(interaction), replies.time_of(interaction.id))
    text = _(
        "Paused: what is written before `/admin resume` is never learned. "
        "I still answer, follow edits and deletes, and erase on request."
    )
    await replies.send(interaction, text)


@admin.command(description=N_("Go on learning after a pause"))
async def resume(interaction: Interaction) -> None:
    await replies.defer(interaction)
    if await moderation.resume(replies.server_of(interaction), replies.time_of(interaction.id)):
        interaction.client.history.read(replies.guild_of(interaction).id)
        await replies.send(interaction, _("Resumed: I am learning again."))
    else:
        await replies.send(interaction, _("Learning was not paused."))


@admin.command(description=N_("Forget messages once they reach an age"))
@app_commands.describe(days=N_("How many days to keep a message, or 0 for no limit"))
async def retention(interaction: Interaction, days: app_commands.Range[int, 0, 3650]) -> None:
    await replies.defer(interaction)
    server = replies.server_of(interaction)

    async def apply(click: Interaction) -> str:
        removed = await moderation.set_retention(server, days or None, now())
        return erasing.receipt(removed, status.retention_line(days)) if removed else status.retention_line(days)

    if count := days and await forgetting.count(server, Erasure.expired(days, now())):
        confirmation = views.Confirmation(_("Erase"), apply, check=require_manager)
        await replies.send(interaction, erasing.question(count), view=confirmation)
    else:
        await replies.send(interaction, await apply(interaction))


def _listing(heading: str, phrases: list[str]) -> str:
    return "\n".join([heading, *(f"- {DISCORD.text(phrase)}" for phrase in phrases)])


def _list_size(total: int) -> str:
    return ngettext("The list holds {count} phrase.", "The list holds {count} phrases.", total).format(count=total)


async def _block(interaction: Interaction, text: str) -> None:
    await replies.defer(interaction)
    changed, total = await blocking.block(replies.server_of(interaction), text)
    heading = _("Blocked from every answer:") if changed else _("That was blocked already.")
    await replies.send(interaction, _listing(f"{_list_size(total)} {heading}", changed))


class _BlockForm(views.Modal):
    """A command's option cannot hold line breaks, and this can."""

    def __init__(self) -> None:
        super().__init__(title=_("Block phrases"), timeout=30 * 60)
        self.phrases: discord.ui.TextInput[_BlockForm] = discord.ui.TextInput(
            style=discord.TextStyle.paragraph, custom_id="phrases"
        )
        self.add_item(discord.ui.Label(text=_("One phrase a line"), component=self.phrases))

    async def on_submit(self, interaction: Interaction, /) -> None:  # type: ignore[override]
        require_manager(interaction)
        await _block(interaction, self.phrases.value)


@admin.command(description=N_("Keep phrases out of every answer"))
@app_commands.describe(phrase=N_("One phrase, or many with commas between them. Leave it out to paste a list"))
async def block(interaction: Interaction, phrase: Phrases | None = None) -> None:
    if phrase is None:
        await interaction.response.send_modal(_BlockForm())
    else:
        await _block(interaction, phrase)


@admin.command(description=N_("Allow blocked phrases again"))
@app_commands.describe(phrase=N_("One phrase, or many with commas between them"))
async def unblock(interaction: Interaction, phrase: Phrases) -> None:
    await replies.defer(interaction)
    changed, total = await blocking.unblock(replies.server_of(interaction), phrase)
    heading = _("Unblocked:") if changed else _("That is not among them: `/admin blocked` lists them all.")
    await replies.send(interaction, _listing(f"{_list_size(total)} {heading}", changed))


@admin.command(description=N_("List the blocked phrases"))
async def blocked(interaction: Interaction) -> None:
    await replies.defer(interaction)
    phrases = await blocking.listed(replies.server_of(interaction))
    text = _listing(_list_size(len(phrases)), phrases)
    if replies.fit(text) == text:
        await replies.send(interaction, text)
    else:
        file = discord.File(io.BytesIO("\n".join(phrases).encode()), "blocked.txt")
        await replies.send(interaction, _list_size(len(phrases)), files=[file])


@admin.command(name="filter", description=N_("Turn the built-in list of slurs and sexual terms on or off"))
@app_commands.describe(enabled=N_("Whether to keep those words out of what the bot writes"))
async def builtin_filter(interaction: Interaction, enabled: bool) -> None:
    await replies.defer(interaction)
    await blocking.use_builtin_list(replies.server_of(interaction), enabled)
    await replies.send(interaction, status.filter_line(enabled))
