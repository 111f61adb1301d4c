"""/trend and /top."""

import io

import discord
from discord import app_commands

from bot.discord_app import answering, replies
from bot.discord_app.client import Bot
from bot.discord_app.replies import Interaction
from bot.i18n import N_
from bot.render import trends as render
from bot.render.styles import DISCORD
from bot.service import answers, trends
from bot.service.trends import Period

_PERIODS: dict[Period, str] = {
    "all": N_("all time"),
    "day": N_("the last day"),
    "week": N_("the last 7 days"),
    "month": N_("the last 30 days"),
    "year": N_("the last 365 days"),
}


@app_commands.command(description=N_("Draw how often phrases were used over time"))
@app_commands.describe(text=N_("One to five phrases with | between them"))
async def trend(interaction: Interaction, text: str) -> None:
    answers.candidates(text, at_least=1)
    await answering.begin(interaction, text)
    answer = await trends.trend(replies.server_of(interaction), text)
    picture = await render.picture(answer) if interaction.app_permissions.attach_files else None
    files = [discord.File(io.BytesIO(picture.png), "trend.png", description=picture.alt_text)] if picture else []
    await answering.send(
        interaction,
        render.trend(answer, DISCORD, with_picture=bool(files)),
        is_untaught=not answer.messages,
        files=files,
    )


@app_commands.command(description=N_("List this server's catchphrases"))
@app_commands.describe(period=N_("How far back to look (default: all time)"))
@app_commands.choices(period=answering.choices(_PERIODS))
async def top(interaction: Interaction, period: Period = "all") -> None:
    await answering.begin(interaction)
    answer = await trends.top(replies.server_of(interaction), period)
    await answering.send(interaction, render.top(answer, DISCORD), is_untaught=period == "all" and not answer.messages)


async def setup(bot: Bot) -> None:
    bot.tree.add_command(trend)
    bot.tree.add_command(top)
