"""Which column of a table, or key of an object, holds what."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from bot.i18n import _
from bot.importers.entries import Chat, Entry, Skip, Unreadable
from bot.messages import discord_id

# For each field, its names without case, spaces or punctuation, best first.
_NAMES = {
    "text": "content contents text message messagetext messagecontent msg strcontent body sentence utterance comment"
    " 消息内容 消息內容 訊息內容 聊天内容 内容 內容 消息 訊息 文本 正文 句子",
    "author_id": "authorid userid senderid fromid",
    "author": "author sender user username from talker speaker nickname name authorname sendername"
    " 发送者 發送者 发送人 发言人 作者 用户 用戶 用户名 昵称 暱稱",
    "date": "timestamp datetime createdat createtime sentat date time strtime ts 发送时间 时间 時間 日期",
    "clock": "time 时间 時間",
    "day": "date 日期",
    "id": "messageid msgid id",
    "bot": "isbot bot",
    "kind": "typename type",
    "chat": "roomname talkerid",
}
_WECHAT_TEXT = {"1", "文本", "text"}


class Fields(NamedTuple):
    """Positions in a row."""

    text: int | None
    author_id: int | None
    author: int | None
    date: int | None
    clock: int | None
    day: int | None
    id: int | None
    bot: int | None
    kind: int | None
    chat: int | None


@lru_cache(maxsize=64)
def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


@lru_cache(maxsize=64)
def find_fields(names: tuple[str, ...], column: str | None) -> Fields:
    positions = {plain_name(name): position for position, name in reversed(list(enumerate(names)))}
    wanted = {field: listed.split() for field, listed in _NAMES.items()}
    if column is not None:
        wanted["text"] = [plain_name(column)]
    if not {"strcontent", "msgsvrid"} & positions.keys():
        wanted["kind"] = []  # only WeChat's kinds are known
    found = {field: next((positions[n] for n in listed if n in positions), None) for field, listed in wanted.items()}
    if found["day"] is None or found["date"] != found["day"]:
        found["clock"] = None  # it adds to a column of days only
    return Fields(**{field: None if field != "text" and at == found["text"] else at for field, at in found.items()})


def no_text_field(names: Sequence[str], line: int | None) -> Unreadable:
    text = _("It is not clear which of these holds the text: {names}. Name it with --column, or use --format text.")
    listed = ", ".join(f"{number} ({name[:20]})" for number, name in enumerate(names[:12], 1))
    return Unreadable(text.format(names=listed), line)


def scalar(value: Any) -> str:
    """A cell or a JSON value as text. Anything but a string or a number is empty."""
    return value if isinstance(value, str) else str(value) if type(value) in (int, float) else ""


def is_true(value: Any) -> bool:
    return str(value).strip().lower() in ("true", "1", "yes")


def entry_of(row: Sequence[Any], fields: Fields, chats: dict[str, Chat]) -> Entry:
    def cell(position: int | None) -> str:
        return "" if position is None or position >= len(row) else scalar(row[position]).strip()

    author = cell(fields.author_id) or cell(fields.author)
    skip = None
    if fields.bot is not None and fields.bot < len(row) and is_true(row[fields.bot]):
        skip = Skip.BOT
    elif fields.kind is not None and cell(fields.kind) not in _WECHAT_TEXT:
        skip = Skip.NO_WORDS
    if (chat := cell(fields.chat)) and chat not in chats:
        chats[chat] = Chat(chat)
    date = f"{cell(fields.date)} {cell(fields.clock)}".strip()
    who, key = discord_id(author) or author or None, discord_id(cell(fields.id))
    return Entry(cell(fields.text), who, date, key, chats.get(chat), skip, name=cell(fields.author))
