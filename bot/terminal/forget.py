"""`forget`."""

import argparse
import re

from bot.i18n import _, ngettext
from bot.messages import discord_id, now
from bot.service import Service, forgetting
from bot.service.forgetting import Erasure
from bot.terminal.console import Commands, as_typed, report
from bot.terminal.interaction import add_yes, confirm
from bot.terminal.targets import add_operation, chosen

# A bare id, a mention, or the link that Discord copies.
_ID = re.compile(r"<[@#]!?(\d+)>|(?:https://[\w.]+/channels/[\d/]+/)?(\d+)/?")


def _id(typed: str) -> int:
    match = _ID.fullmatch(typed.strip())
    if not (match and (id := discord_id(match[1] or match[2], shortest=1))):
        raise argparse.ArgumentTypeError(_("give the id from Discord, a number such as 112233445566778899"))
    return id


def register(commands: Commands) -> None:
    parser = add_operation(commands, "forget", _("erase learned messages for good"), _forget)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--member", type=_id, metavar="ID", help=_("all that this member has written so far"))
    what.add_argument("--channel", type=_id, metavar="ID", help=_("all from this channel and its threads"))
    what.add_argument("--message", type=_id, metavar="ID", help=_("one message, by its id or link"))
    what.add_argument("--phrase", metavar="TEXT", help=_("every message that contains this"))
    what.add_argument("--all", action="store_true", help=_("every message"))
    add_yes(parser)


def _erasure(arguments: argparse.Namespace, time: int) -> Erasure:
    if arguments.member:
        return Erasure.member(arguments.member, time)
    if arguments.channel:
        return Erasure.channel(arguments.channel, time)
    if arguments.message:
        return Erasure.message(arguments.message)
    return Erasure.everything(time) if arguments.all else Erasure.phrase(as_typed(arguments.phrase))


async def _forget(service: Service, arguments: argparse.Namespace) -> None:
    (server,) = chosen(service, arguments)
    if not arguments.yes:
        count = await forgetting.count(server, _erasure(arguments, now()))
        text = ngettext(
            "This erases {count:,} message from {server}.", "This erases {count:,} messages from {server}.", count
        )
        await confirm(arguments, text.format(count=count, server=server.id))
    removed = await forgetting.erase(server, _erasure(arguments, now()))
    text = ngettext("Forgot {count} message.", "Forgot {count} messages.", removed)
    report(arguments, {"removed": removed}, text.format(count=f"{removed:,}"))
