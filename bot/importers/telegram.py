"""Messages in Telegram Desktop's result.json."""

from typing import Any

from bot.cleaning import GAP
from bot.importers.entries import Chat, Entry, Skip
from bot.importers.fields import plain_name, scalar

_OWN_WORDS = {"plain", "bold", "italic", "underline", "strikethrough", "hashtag", "cashtag", "custom_emoji"}
_BOT_CHAT = "bot "


def chat_id(details: dict[str, Any]) -> str:
    """A chat with a bot has that bot's id, which is the only mark that its messages bear."""
    return (_BOT_CHAT if details.get("type") == "bot_chat" else "") + scalar(details.get("id"))


def is_message(message: dict[str, Any]) -> bool:
    return "date_unixtime" in message or (
        message.get("type") in ("message", "service") and ("from" in message or "actor" in message)
    )


def json_entry(message: dict[str, Any], chat: Chat | None) -> Entry:
    author = scalar(message.get("from_id")) or scalar(message.get("from"))
    skip = None
    if plain_name(scalar(message.get("type", "message"))) != "message":
        skip = Skip.SYSTEM
    elif "forwarded_from" in message:
        skip = Skip.FORWARDED
    elif "via_bot" in message or (chat and chat.id == _BOT_CHAT + author.removeprefix("user")):
        skip = Skip.BOT
    text = message.get("text")
    words = "".join(map(_words, text)) if isinstance(text, list) else scalar(text)
    date = scalar(message.get("date_unixtime")) or scalar(message.get("date"))
    return Entry(words, author or None, date, None, chat, skip, scalar(message.get("id")))


def _words(part: Any) -> str:
    if not isinstance(part, dict):
        return scalar(part)
    kind, text = scalar(part.get("type")), scalar(part.get("text"))
    if kind in _OWN_WORDS or kind == "bot_command":  # the cleaner knows a command by its slash
        return text
    return text + GAP if kind == "text_link" else GAP
