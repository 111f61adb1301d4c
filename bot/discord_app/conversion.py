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


def stored_form(message: discord.Message, parent: int | None) -> Message:
    edited = round(message.edited_at.timestamp() * 1000) if message.edited_at else 0
    return Message(
        message.id, message.content, message.author.id, time_of(message.id), message.channel.id, parent, edited
    )
