"""JSON and JSON Lines: finding the messages, and telling whose export each one is."""

from collections.abc import Iterator
from typing import Any

from bot.i18n import _
from bot.importers import discord_exports, telegram
from bot.importers.decoding import Text
from bot.importers.entries import MAX_LINE, Chat, Entry, Format, Skip, Unreadable, too_long
from bot.importers.fields import entry_of, find_fields, is_true, no_text_field, plain_name, scalar
from bot.importers.json_cursor import Cursor
from bot.messages import discord_id

_MESSAGE_LISTS = {"messages", "data", "items", "records", "rows"}
_CHAT_LISTS = {"chats", "leftchats", "list"}
_MOST_KEYS = 1000


class JsonReader:
    def __init__(self, text: Text, column: str | None) -> None:
        self.format = Format.JSON  # until the messages show more
        self._cursor, self._column = Cursor(text.chunks), column
        self._chats: dict[str, Chat] = {}
        self._has_text = self._is_lines = False
        self._unknown: Unreadable | None = None

    def __iter__(self) -> Iterator[Entry]:
        for entry in self._entries():
            if len(entry.text) > MAX_LINE:
                raise too_long(self._cursor.line)
            yield entry

    def _entries(self) -> Iterator[Entry]:
        cursor = self._cursor
        while mark := cursor.peek():
            if mark == "[":
                yield from self._list(None)
            elif mark == "{" and not self._is_lines:
                yield from self._object(is_outermost=True)
            elif mark in '{"':
                yield self._entry(cursor.value(), None)
            else:
                raise cursor.broken()
            cursor.take(",")
        if self._unknown and not self._has_text:
            raise self._unknown

    def _list(self, chat: Chat | None) -> Iterator[Entry]:
        for _step in self._cursor.elements():
            yield self._entry(self._cursor.value(), chat)

    def _object(self, *, is_outermost: bool = False) -> Iterator[Entry]:
        """A chat, a holder of chats, or the first line of JSON Lines. Its keys may come in any order."""
        cursor, chat, holds_messages = self._cursor, Chat(), False
        details: dict[str, Any] = {}
        for key in cursor.members():
            name, mark = plain_name(key), cursor.peek()
            if name in _MESSAGE_LISTS and mark == "[":
                holds_messages = True
                yield from self._list(chat)
            elif name in _CHAT_LISTS and mark in ("[", "{"):
                holds_messages = True
                yield from self._chat_list()
            elif mark == "[" or (mark == "{" and name not in ("channel", "author", "user", "sender")):
                self._pass_over()
            else:
                details[key.lower() if len(details) < _MOST_KEYS else ""] = cursor.value()
                chat.id = telegram.chat_id(details)
        if holds_messages or not is_outermost:
            chat.name = scalar(details.get("name")) or scalar(details.get("type"))
            discord_exports.describe_channel(chat, details.get("channel"))
        else:
            self.format, self._is_lines = Format.JSONL, True
            yield self._entry(details, None)

    def _chat_list(self) -> Iterator[Entry]:
        if self._cursor.peek() == "{":
            yield from self._object()
            return
        for _step in self._cursor.elements():
            if self._cursor.peek() != "{":
                raise Unreadable(_("A chat was expected here: export the file again."), self._cursor.line)
            yield from self._object()

    def _pass_over(self) -> None:
        """A value of any size, such as a list of contacts."""
        mark = self._cursor.peek()
        if mark not in ("[", "{"):
            self._cursor.value()
            return
        for _step in self._cursor.members() if mark == "{" else self._cursor.elements():
            self._pass_over()

    def _entry(self, value: Any, chat: Chat | None) -> Entry:
        if isinstance(value, str):
            self._has_text = True
            return Entry(value)
        if not isinstance(value, dict):
            self._unknown = self._unknown or Unreadable(
                _("A message must be a string or an object: check that this is a chat export."), self._cursor.line
            )
            return Entry("")
        message = {key.lower(): item for key, item in value.items()}
        if self._column is None and discord_exports.is_message(message):
            self.format, self._has_text = Format.DISCORD_JSON, True
            return discord_exports.json_entry(message, chat)
        if self._column is None and telegram.is_message(message):
            self.format, self._has_text = Format.TELEGRAM, True
            return telegram.json_entry(message, chat)
        return self._other_entry(message)

    def _other_entry(self, message: dict[str, Any]) -> Entry:
        fields, row = find_fields(tuple(message), self._column), list(message.values())
        if fields.text is None or isinstance(row[fields.text], dict | list):
            self._unknown = self._unknown or no_text_field(list(message), self._cursor.line)
            return Entry("")
        if not self._has_text and self.format == Format.JSON and message.keys() - {"attachments"} == {"message"}:
            self.format = Format.MARKOV_DISCORD
        self._has_text = True
        entry = entry_of(row, fields, self._chats)
        if fields.author is not None and isinstance(author := row[fields.author], dict):
            name = scalar(author.get("id") or author.get("name") or author.get("username"))
            skip = Skip.BOT if is_true(author.get("bot") or author.get("is_bot")) else entry.skip
            return entry._replace(author=discord_id(name) or name or None, skip=skip)
        return entry
