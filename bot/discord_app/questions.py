"""/next, /compare, /prob and /stats, and the menu entry that scores a message."""

from typing import Any

import discord
from discord import app_commands

from bot.cleaning import clean
from bot.discord_app import answering, replies
from bot.discord_app.client import Bot
from bot.discord_app.replies import Interaction
from bot.i18n import N_, _
from bot.language.options import Method
from bot.problems import Problem
from bot.render import answers as render
from bot.render.probability import probability as render_probability
from bot.render.styles import DISCORD
from bot.service import answers

_METHODS: dict[Method, str] = {
    "smoothed": N_("smoothed (never zero)"),
    "count": N_("count (whole prefixes)"),
    "1-gram": N_("1-gram"),
    "2-gram": N_("2-gram"),
    "3-gram": N_("3-gram"),
}


@app_commands.command(name="next", description=N_("List the likeliest next words"))
@app_commands.describe(text=N_("The beginning of a sentence"))
async def next_words(interaction: Interaction, text: str) -> None:
    await answering.begin(interaction, answers.checked(text))
    answer = await answers.suggest(replies.server_of(interaction), text)
    await answering.send(interaction, render.suggestions(answer, DISCORD), is_untaught=not answer.messages)


@app_commands.command(description=N_("Tell which phrase is more common here"))
@app_commands.describe(text=N_("Two to five phrases with | between them"))
async def compare(interaction: Interaction, text: str) -> None:
    answers.candidates(text)
    await answering.begin(interaction, text)
    answer = await answers.compare(replies.server_of(interaction), text)
    await answering.send(interaction, render.comparison(answer, DISCORD), is_untaught=not answer.messages)


async def _score(interaction: Interaction, text: str, method: Method = "smoothed", *, private: bool = False) -> None:
    await answering.begin(interaction, answers.checked(text), private=private)
    answer = await answers.probability(replies.server_of(interaction), text, method)
    await answering.send(interaction, render_probability(answer, DISCORD), is_untaught=not answer.messages)


@app_commands.command(description=N_("Tell how usual a text is here, word by word"))
@app_commands.describe(text=N_("The text to score"), method=N_("The model to use; all but the first are unsmoothed"))
@app_commands.choices(method=answering.choices(_METHODS))
async def prob(interaction: Interaction, text: str, method: Method = "smoothed") -> None:
    await _score(interaction, text, method)


@app_commands.context_menu(name=N_("Score this message"))
async def score_message(interaction: Interaction, message: discord.Message) -> None:
    """Always private: the bot should not repeat, for all to see, what its author may yet delete."""
    words = " ".join(clean(message.content))
    if not words:
        raise Problem(_("That message has no words to score: I leave out spoilers, code, quotes and links."))
    await _score(interaction, words, private=True)


@app_commands.command(description=N_("Show how much the bot has learned here"))
async def stats(interaction: Interaction) -> None:
    await answering.begin(interaction)
    answer = await answers.statistics(replies.server_of(interaction))
    await answering.send(interaction, render.statistics(answer, DISCORD), is_untaught=not answer.messages)


async def setup(bot: Bot) -> None:
    commands: list[app_commands.Command[Any, ..., None]] = [next_words, compare, prob, stats]
    for command in commands:
        bot.tree.add_command(command)
    bot.tree.add_command(score_message)
