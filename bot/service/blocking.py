"""The phrases that a server keeps out of every answer."""

import asyncio
from typing import NamedTuple

import regex

from bot.i18n import _
from bot.problems import Problem
from bot.service.server import Server
from bot.store import rules
from lm.text import tokenize

MAX_PHRASES = 2000
MAX_LENGTH = 100

# Discord turns the lines of a pasted list into spaces, and no Chinese phrase has a space between its words.
_SEPARATOR = regex.compile(r"[\n\r\t,，、;；|｜]|(?<=\p{Han}{2})\s+(?=\p{Han}{2})")


class Blocked(NamedTuple):
    changed: list[str]  # as typed
    total: int  # on the list afterwards


def _phrases(text: str) -> dict[str, str]:
    typed = [" ".join(part.split()) for part in _SEPARATOR.split(text)]
    if any(len(phrase) > MAX_LENGTH for phrase in typed):
        remedy = _("A phrase can have {limit} characters at most: put a comma between phrases.")
        raise Problem(remedy.format(limit=MAX_LENGTH))
    phrases = {folded: phrase for phrase in typed if (folded := " ".join(tokenize(phrase, "char")))}
    if not phrases:
        raise Problem(_("Give a phrase with at least one word or character."))
    return phrases


async def block(server: Server, text: str) -> Blocked:
    """`text` is one phrase, or many with commas or line breaks between them."""
    phrases = await asyncio.to_thread(_phrases, text)
    async with server.writing() as change:
        known = await rules.blocked(change.database)
        new = {folded: typed for folded, typed in phrases.items() if folded not in known}
        if len(known) + len(new) > MAX_PHRASES:
            raise Problem(_("The list holds {limit} phrases at most: unblock some first.").format(limit=MAX_PHRASES))
        await rules.block(change.database, new)
    return Blocked(list(new.values()), len(known) + len(new))


async def unblock(server: Server, text: str) -> Blocked:
    phrases = await asyncio.to_thread(_phrases, text)
    async with server.writing() as change:
        known = await rules.blocked(change.database)
        found = [folded for folded in phrases if folded in known]
        await rules.unblock(change.database, found)
    return Blocked([known[folded] for folded in found], len(known) - len(found))


async def listed(server: Server) -> list[str]:
    async with server.reading() as database:
        return list((await rules.blocked(database)).values())


async def use_builtin_list(server: Server, enabled: bool) -> None:
    async with server.writing() as change:
        await rules.set_options(change.database, builtin_filter=enabled)
