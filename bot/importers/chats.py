"""Choosing among the chats of an export, some of which will be private."""

from collections.abc import Iterable, Sequence

from bot.i18n import _
from bot.importers.entries import Chat, Format
from bot.problems import Problem

_MOST_LISTED = 20


def choose_chats(exports: Sequence[Sequence[tuple[Format, Chat]]], names: Sequence[str]) -> set[Chat]:
    """The chats to leave out. An export is one file, folder or archive; it has several if one format has."""
    everything = [found for export in exports for found in export]
    if not names:
        for export in exports:
            if _has_several(export):
                text = _("This export holds several chats, and some may be private. Name one with --chat: {chats}")
                raise Problem(text.format(chats=_listed(export)))
        return set()
    left_out = {chat for _format, chat in everything}
    for name in names:
        wanted = name.strip().removeprefix("#").casefold()
        found = [(format, chat) for format, chat in everything if wanted in _names_of(chat)]
        if not everything:
            raise Problem(_("These files name no chat: leave --chat out."))
        if not found:
            text = _("There is no chat {name}. Name one of these with --chat: {chats}")
            raise Problem(text.format(name=name, chats=_listed(everything)))
        if _has_several(found):
            text = _("Several chats are called {name}. Give --chat the id of one: {chats}")
            raise Problem(text.format(name=name, chats=_listed(found)))
        left_out -= {chat for _format, chat in found}
    return left_out


def _names_of(chat: Chat) -> set[str]:
    return {chat.name.strip().removeprefix("#").casefold(), chat.id.casefold()} - {""}


def _has_several(chats: Sequence[tuple[Format, Chat]]) -> bool:
    return len({(format, chat.id or chat.name) for format, chat in chats}) > len({format for format, _chat in chats})


def _listed(chats: Iterable[tuple[Format, Chat]]) -> str:
    labels = list(
        dict.fromkeys(f"{chat.name[:60]} ({chat.id[:60]})" if chat.id else chat.name[:60] for _format, chat in chats)
    )
    return ", ".join(labels[:_MOST_LISTED]) + (", …" if len(labels) > _MOST_LISTED else "")
