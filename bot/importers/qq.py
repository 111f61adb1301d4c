"""The text export of QQ for Windows."""

import re
from collections.abc import Iterator

from bot.importers.decoding import Text
from bot.importers.entries import MAX_LINE, Chat, Entry, Skip, too_long

_TITLE = "消息记录（此消息记录为文本格式"
_HEADER = re.compile(
    r"(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4} (?:[上下]午 ?)?\d{1,2}:\d\d:\d\d(?: [AP]M)?)(?: (?:【[^】]{0,20}】)?(.{0,100}))?"
)
_ACCOUNT = re.compile(r"(?:\((\d+)\)|<([^<>]+@[^<>]+)>)$")
_RULE = re.compile("={20,}")
_CHAT = re.compile(r"消息(分组|对象)[:：](.*)")
_SYSTEM_ACCOUNTS = {"10000", "1000000", "系统消息"}
_NOTICE = re.compile(
    r".{0,60}撤回了一条(?:成员)?消息.{0,30}|\[(?:QQ红包|自动回复|闪照|文件|分享|转账)\](?s:.*)|对方已成功接收了你发送的.*"
)


def is_export(text: Text) -> bool:
    """By its title; or, for a part cut from an export, by headers that each follow an empty line."""
    lines = [line.strip() for line in text.head_lines]
    if any(line.startswith(_TITLE) for line in lines[:5]):
        return True
    headers = [number for number, line in enumerate(lines) if _HEADER.fullmatch(line)]
    if not headers or headers[0] > 8 or any(lines[number - 1] for number in headers[1:]):
        return False
    has_accounts = all(_ACCOUNT.search(lines[number]) for number in headers)
    has_content = 2 * sum(any(lines[number + 1 : number + 2]) for number in headers) > len(headers)
    return has_content and (
        (has_accounts and len(headers) > 1) or (not any(lines[: headers[0]]) and (has_accounts or len(headers) > 1))
    )


def read(text: Text) -> Iterator[Entry]:
    chat: Chat | None = None
    header: re.Match[str] | None = None
    content: list[str] = []
    previous, size = "", 0
    for number, line in enumerate(map(str.strip, text.lines()), 1):
        found = _HEADER.fullmatch(line)
        if found or (_RULE.fullmatch(previous) and _CHAT.fullmatch(line)):
            if header:
                yield _entry(header, content, chat)
            header, content, size = found, [], 0
            if line.startswith("消息对象"):
                chat = Chat(line[5:].strip())
        elif header and not _RULE.fullmatch(line):
            content.append(line)
            if (size := size + len(line) + 1) > MAX_LINE:
                raise too_long(number)
        previous = line
    if header:
        yield _entry(header, content, chat)


def _entry(header: re.Match[str], content: list[str], chat: Chat | None) -> Entry:
    name, words = header[2] or "", "\n".join(content).strip()
    account = _ACCOUNT.search(name)
    author = (account[1] or account[2]) if account else name
    skip = Skip.SYSTEM if author in _SYSTEM_ACCOUNTS or _NOTICE.fullmatch(words) else None
    return Entry(words, author or None, header[1], chat=chat, skip=skip)
