"""DiscordChatExporter's JSON, CSV and TXT. It writes mentions as names, and custom emoji as :name:."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from bot.cleaning import GAP
from bot.importers.decoding import Text
from bot.importers.entries import MAX_LINE, Chat, Entry, Skip, cut_short, too_long
from bot.importers.fields import is_true, plain_name, scalar
from bot.messages import discord_id

_EMOJI_OR_CHANNEL = re.compile(
    r"""(?P<kept> <a?:\w{1,32}:\d{1,20}> | <\#\d++> | https?://\S++ )
      | :(?!\d++:) (?P<emoji>\w{2,32}) :
      | (?<![A-Za-z0-9&/]) \# (?![\d\#]) [^\s|`*~()<>\[\],.!?，。！？]++""",
    re.ASCII | re.VERBOSE,
)
_HUMAN_KINDS = {"default", "reply", "0", "19"}
# CSV and TXT have no kinds, only the words that the exporter puts in place of an event.
_NOTICE = re.compile(
    r"(?:Pinned a message|Joined the server|Started a thread|Left the group|Changed the channel icon"
    r"|(?:Added|Removed) .{1,80} (?:to|from) the group|(?:Added|Removed) a recipient|Changed the channel name"
    r"|Started a call(?: that lasted [\d,]+ minutes)?)\.|Changed the channel name: .*"
)
_FILE_NAME = re.compile(r"(.*) \[(\d{17,19})\]")
_RULE = "=" * 62
_HEADER = re.compile(r"\[(?=[^\]]{0,40}\d:\d\d)(\d[^\]]{8,40})\] (.+?)(?: \(pinned\))?")
_BLOCKS = {"{Attachments}", "{Embed}", "{Stickers}", "{Reactions}", "{Forwarded Message}"}
_FOOTER = re.compile(r"Exported [\d\W]+ message\(s\)")
_MOST_NAMES = 100


def _own_words(content: str, names: Iterable[str] = (), emoji: dict[str, str] | None = None) -> str:
    """The cleaner takes a mention to end at a space, so the names that are known go here."""
    if "@" in content:
        for name in sorted(filter(None, names), key=len, reverse=True):
            if f"@{name}" in content:
                content = re.sub(f"(?<![A-Za-z0-9])@{re.escape(name)}", GAP, content)
    return _EMOJI_OR_CHANNEL.sub(lambda m: m["kept"] or (emoji or {}).get(m["emoji"], GAP), content)


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value[:_MOST_NAMES] if isinstance(item, dict)] if isinstance(value, list) else []


def is_message(message: dict[str, Any]) -> bool:
    return isinstance(message.get("author"), dict) and {"content", "timestamp", "id"} <= message.keys()


def describe_channel(chat: Chat, channel: Any) -> None:
    if isinstance(channel, dict):
        chat.name, chat.id = scalar(channel.get("name")), scalar(channel.get("id"))
        chat.channel = discord_id(chat.id)
        if "Thread" in scalar(channel.get("type")):
            chat.parent = discord_id(scalar(channel.get("categoryId")))


def json_entry(message: dict[str, Any], chat: Chat | None) -> Entry:
    author = {key.lower(): value for key, value in message["author"].items()}
    skip = None
    if plain_name(scalar(message.get("type", "0"))) not in _HUMAN_KINDS:
        skip = Skip.SYSTEM
    elif is_true(author.get("isbot") or author.get("bot")) or message.get("webhook_id"):
        skip = Skip.BOT
    elif message.get("forwardedmessage"):
        skip = Skip.FORWARDED
    names = (scalar(user.get(field)) for user in _objects(message.get("mentions")) for field in ("nickname", "name"))
    emoji = {
        scalar(used.get("name")): f"<{'a' * is_true(used.get('isAnimated'))}:{used.get('name')}:{used['id']}>"
        for used in _objects(message.get("inlineemojis"))
        if discord_id(scalar(used.get("id")))
    }
    who = scalar(author.get("id")) or scalar(author.get("name"))
    return Entry(
        _own_words(scalar(message["content"]), names, emoji),
        discord_id(who, shortest=1) or who or None,
        scalar(message["timestamp"]),
        discord_id(scalar(message["id"]), shortest=1),
        chat,
        skip,
    )


class _Speakers:
    """Without a list of mentions, the names with spaces that can be known are those of recent speakers."""

    def __init__(self) -> None:
        self._names: dict[str, None] = {}

    def tidy(self, entry: Entry, name: str) -> Entry:
        if " " in name:
            self._names[re.sub(r"#\d{4}$", "", name)] = None
            if len(self._names) > _MOST_NAMES:
                del self._names[next(iter(self._names))]
        skip = Skip.SYSTEM if _NOTICE.fullmatch(entry.text) else entry.skip
        return entry._replace(text=_own_words(entry.text, self._names), skip=skip)


def read_csv(text: Text, rows: Iterable[Entry]) -> Iterator[Entry]:
    """Only the file's name tells the channel."""
    named = _FILE_NAME.match(text.file)
    chat = Chat(named[1].rpartition(" - ")[2], named[2], discord_id(named[2])) if named else None
    speakers = _Speakers()
    return (speakers.tidy(entry._replace(chat=chat), entry.name) for entry in rows)


def is_txt(text: Text) -> bool:
    lines = [line.strip() for line in text.head_lines[:12] if line.strip()]
    return any(line == _RULE and below.startswith("Guild:") for line, below in pairwise(lines))


def read_txt(text: Text) -> Iterator[Entry]:
    chat, speakers = Chat(), _Speakers()
    header: re.Match[str] | None = None
    content: list[str] = []
    previous, is_content, is_whole, number, size = "", False, False, 0, 0

    def finished() -> Iterator[Entry]:
        if header:
            yield speakers.tidy(Entry("\n".join(content).strip(), header[2], header[1], chat=chat), header[2])

    for number, line in enumerate(map(str.rstrip, text.lines()), 1):
        if not previous and (found := _HEADER.fullmatch(line)):
            yield from finished()
            header, content, is_content, is_whole, size = found, [], True, False, 0
        elif line == _RULE or line in _BLOCKS:
            is_content = False
        elif previous == _RULE and _FOOTER.fullmatch(line):
            is_whole = True
        elif is_content:
            content.append(line)
            if (size := size + len(line) + 1) > MAX_LINE:
                raise too_long(number)
        elif line.startswith("Channel:") and previous.startswith("Guild:"):
            yield from finished()
            channel = line.removeprefix("Channel:").strip()
            header, chat = None, Chat(channel.rpartition(" / ")[2], channel)
        previous = line
    if not is_whole:
        raise cut_short(number)
    yield from finished()
