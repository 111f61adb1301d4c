"""/help."""

from discord import app_commands

from bot.discord_app import replies
from bot.discord_app.client import Bot
from bot.discord_app.replies import Interaction
from bot.i18n import N_, _
from bot.render.styles import DISCORD


def _operator(bot: Bot) -> str:
    """Whoever owns the application in Discord's developer portal."""
    assert bot.application is not None  # known since logging in
    team = bot.application.team
    return DISCORD.text(((team and team.owner) or bot.application.owner).name)


@app_commands.command(name="help", description=N_("Show what the bot can do"))
async def show_help(interaction: Interaction) -> None:
    bot = interaction.client
    if bot.service.settings.listen:
        source = _("I learn only from channels that an admin has chosen with `/setup`.")
    else:
        source = _("I do not learn from messages here, only from text that an admin or my operator loads.")
    lines = [
        DISCORD.bold(_("I learn how this server talks. Try:")),
        _("`/continue 今天早上吃` finishes a sentence"),
        _("`/next 今天早上吃` lists the likeliest next words"),
        _("`/compare 吃火锅 | 吃黑板` tells which is more common"),
        _("`/prob 今天早上吃锅包肉` tells how usual a text is"),
        _("`/trend 火锅 | 烧烤` draws their use over time"),
        _("`/top` lists this server's catchphrases"),
        _("`/stats` shows how much I have learned"),
        "",
        _("Mention me or reply to me, and I answer. Under Apps in a message's menu, I can score it."),
        "",
        DISCORD.bold(_("Your words")),
        source,
        _("`/privacy` shows what is kept of yours, and lets you download it, erase it or opt out."),
        "",
        DISCORD.bold(_("Something wrong?")),
        _("To remove an answer that you asked for, open its menu and choose Apps, then “Remove this reply”."),
        _("Report a problem to this server's moderators, or to my operator, {name}.").format(name=_operator(bot)),
    ]
    await replies.send(interaction, "\n".join(lines))


async def setup(bot: Bot) -> None:
    bot.tree.add_command(show_help)
