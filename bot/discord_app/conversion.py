"""From discord.py's message to the service's."""

import discord

from bot.discord_app.replies import time_of
from bot.messages import Message

_SPOKEN = (discord.MessageType.default, discord.MessageType.reply)


def is_own_words(message: discord.Message) -> bool:
    """Whether a person wrote it here. A forward's text is not in `content`, so it is never seen."""
    return (
        message.type in _SPOKEN
        and not (message.author.bot or message.author.system or message.webhook_id)
        and not message.flags.is_crossposted
    )


def _commands_another_bot(message: discord.Message) -> bool:
    """Many bots take their own mention as the prefix of a command."""
    me = message.guild and message.guild.me
    return any(
        user.bot and user != me and message.content.startswith((f"<@{user.id}>", f"<@!{user.id}>"))
        for user in message.mentions
    )


def stored_form(message: discord.Message, parent: int | None) -> Message:
    """A command has no text, so that an edit into one removes what was learned."""
    text = "" if message.mentions and _commands_another_bot(message) else message.content
    edited = round(message.edited_at.timestamp() * 1000) if message.edited_at else 0
    return Message(message.id, text, message.author.id, time_of(message.id), message.channel.id, parent, edited)
