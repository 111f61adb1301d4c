"""Answering an interaction within Discord's limits, and wording what went wrong."""

import logging
import traceback
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeAlias

import discord
from discord import app_commands

from bot.i18n import _, set_language
from bot.problems import Problem, StorageProblem
from bot.service import Server

if TYPE_CHECKING:
    from bot.discord_app.client import Bot

    Interaction: TypeAlias = discord.Interaction[Bot]
else:
    Interaction = discord.Interaction

log = logging.getLogger(__name__)

MESSAGE_LIMIT = 2000


def guild_of(interaction: Interaction) -> discord.Guild:
    assert interaction.guild is not None  # every command is for servers only
    return interaction.guild


def server_of(interaction: Interaction) -> Server:
    return interaction.client.service.server(guild_of(interaction).id)


def time_of(snowflake: int) -> int:
    """When a message or an interaction was made, by Discord's clock."""
    return (snowflake >> 22) + discord.utils.DISCORD_EPOCH


def fit(text: str, limit: int = MESSAGE_LIMIT) -> str:
    """Cut an overlong text, at a line's end where one is near, so that no markup is left open."""
    units = text.encode("utf-16-le", "replace")  # the stricter of the two ways to count an emoji
    if len(units) <= 2 * limit:
        return text
    kept = units[: 2 * (limit - 1)].decode("utf-16-le", "ignore")
    line_end = kept.rfind("\n")
    return (kept[: line_end + 1] if line_end > len(kept) // 2 else kept) + "…"


async def defer(interaction: Interaction, *, private: bool = True) -> None:
    """Promise a new message. Call it before touching the server, whose lock may be held past Discord's 3 s."""
    if not interaction.response.is_done():
        await interaction.response.defer(ephemeral=private, thinking=True)
        interaction.extras["placeholder"] = "private" if private else "public"


async def send(
    interaction: Interaction,
    text: str | None,
    *,
    private: bool = True,
    view: discord.ui.View | None = None,
    embed: discord.Embed | None = None,
    files: Sequence[discord.File] = (),
) -> None:
    """Reply, or replace the reply so far. After `defer`, who can see it is already fixed.

    After a button's `interaction.response.defer()`, this replaces the message that holds the button.
    """
    content = fit(text) if text else None
    if interaction.response.is_done():
        await interaction.edit_original_response(content=content, view=view, embed=embed, attachments=files)
        interaction.extras.pop("placeholder", None)
    else:
        given: dict[str, Any] = {"view": view, "embed": embed, "files": files}
        await interaction.response.send_message(
            content, ephemeral=private, **{name: value for name, value in given.items() if value}
        )


async def whisper(interaction: Interaction, text: str) -> None:
    """Tell only the member who asked, whatever was sent or promised before."""
    placeholder = interaction.extras.pop("placeholder", None)
    if not interaction.response.is_done() or placeholder == "private":
        await send(interaction, text)
        return
    if placeholder == "public":
        await interaction.delete_original_response()  # or the follow-up would take its place, in public
    await interaction.followup.send(fit(text), ephemeral=True)


async def report(interaction: Interaction, error: BaseException) -> None:
    """The one error handler of commands, autocomplete, buttons and modals."""
    if isinstance(error, app_commands.CommandInvokeError | app_commands.CheckFailure):
        error = error.__cause__ or error
    if isinstance(error, Problem):
        text = str(error)
    elif isinstance(error, app_commands.TransformerError):
        text = _("I cannot use that value: pick one from the list that Discord offers.")
    elif isinstance(error, app_commands.CommandNotFound | app_commands.CommandSignatureMismatch):
        text = _("That command has changed: restart Discord, then try again.")
    else:
        text = _("Something went wrong on my side: try again, and tell the bot's operator if it goes on.")
    if isinstance(error, StorageProblem) or not isinstance(error, Problem):
        log_failure(f"an interaction in server {interaction.guild_id}", error)
    with suppress(discord.HTTPException):  # the interaction has expired, so nobody can be told
        if interaction.type is not discord.InteractionType.autocomplete:
            await whisper(interaction, text)


@asynccontextmanager
async def handling(interaction: Interaction) -> AsyncIterator[None]:
    """For a DynamicItem's callback and for autocomplete, whose errors discord.py would only log, text and all."""
    set_language(interaction.locale.value)
    try:
        yield
    except Exception as error:
        await report(interaction, error)


def log_failure(during: str, error: BaseException) -> None:
    """An exception's own message may quote a member, so only its kind and place are logged."""
    if isinstance(error, StorageProblem):
        log.error("Failure in %s: %s", during, error)
    elif isinstance(error, discord.HTTPException):
        log.warning("Failure in %s: Discord answered %d, code %d", during, error.status, error.code)
    else:
        frames = "".join(traceback.format_tb(error.__traceback__))
        log.error("Failure in %s: %s\n%s", during, type(error).__name__, frames)
