"""The life of the bot's process: logging in, warming up, and stopping without a loss."""

import asyncio
import gc
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import aiohttp
import discord

from bot.discord_app import replies
from bot.discord_app.client import Bot
from bot.i18n import _
from bot.problems import Problem
from bot.service import Service, answers

PERMISSIONS = discord.Permissions(
    view_channel=True,
    read_message_history=True,
    send_messages=True,
    send_messages_in_threads=True,
    embed_links=True,
    attach_files=True,
)
QUIET_SECONDS = 0.2  # without an event, after which none is taken to be under way
GRACE_SECONDS = 4  # for events under way, and again for commands; `docker stop` kills after 10
YOUNG_OBJECTS = 50_000  # between two collections

_WRONG_TOKEN, _INVALID_SHARD, _SHARDING_REQUIRED = 4004, 4010, 4011  # the gateway's close codes
_HANDLERS = (
    "CommandTree-invoker",
    "discord.py: ",
    "discord-ui-view-dispatch",
    "discord-ui-modal",
    "discord-ui-dynamic",
)


def _wrong_token() -> Problem:
    return Problem(_("Discord refused DISCORD_TOKEN: reset the token on the developer portal's Bot page, and copy it."))


def _missing_intent() -> Problem:
    return Problem(
        _("Turn on Message Content Intent on the developer portal's Bot page, or set JIEHUA_LISTEN to false.")
    )


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except discord.LoginFailure:
        raise _wrong_token() from None
    except discord.PrivilegedIntentsRequired:
        raise _missing_intent() from None
    except discord.ConnectionClosed as error:
        if error.code == _WRONG_TOKEN:
            raise _wrong_token() from None
        if error.code in (_INVALID_SHARD, _SHARDING_REQUIRED):
            raise Problem(_("Discord refused these shards: raise JIEHUA_SHARD_COUNT, or remove it.")) from None
        text = _("Discord closed the connection with code {code}: start again, and upgrade jiehua if it recurs.")
        raise Problem(text.format(code=error.code)) from None
    except discord.HTTPException as error:
        text = _("Discord answered with status {status}: wait a few minutes, then start again.")
        raise Problem(text.format(status=error.status)) from None
    except (OSError, aiohttp.ClientError, discord.GatewayNotFound):
        raise Problem(_("Discord cannot be reached: check this machine's network, then start again.")) from None


def _log_stray_failure(_loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """asyncio's own report quotes the exception."""
    if error := context.get("exception"):
        replies.log_failure("a background task", error)


async def log_in(bot: Bot) -> None:
    """The application's flags tell of a missing intent long before the gateway would."""
    settings = bot.service.settings
    with _explained():
        await bot.login(settings.token)
    flags = bot.application_flags
    if settings.listen and not (flags.gateway_message_content or flags.gateway_message_content_limited):
        raise _missing_intent()


async def run(service: Service, show: Callable[[str], None]) -> None:
    """Returns after SIGINT or SIGTERM, once all that was heard is on disk."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # nothing is heard yet, and Ctrl-C should not wait for the compiler
    asyncio.get_running_loop().set_exception_handler(_log_stray_failure)
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
    try:
        async with Bot(service) as bot:
            await log_in(bot)
            link = discord.utils.oauth_url(bot.application_id or 0, permissions=PERMISSIONS)
            show(_("Invite the bot to a server: {link}").format(link=link))
            show(_("Warming up, which takes a minute or so the first time…"))
            await answers.warm_up(service)
            _calm_the_collector()
            await _serve(bot, show)
    finally:
        await service.close()
        await _cancel_other_tasks()  # such as an import, which undoes itself while the files can still be opened


def _calm_the_collector() -> None:
    """In a flood it would walk all that start-up loaded, again and again, while commands wait."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)


def _on_stop_signals(handler: Callable[..., object] | signal.Handlers) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)  # not the loop's add_signal_handler, which Windows lacks


async def _serve(bot: Bot, show: Callable[[str], None]) -> None:
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()
    _on_stop_signals(lambda *_details: loop.call_soon_threadsafe(stopping.set))

    @bot.listen()
    async def on_ready() -> None:
        show(
            _("Connected as {name}. Servers: {count}. Ctrl-C stops the bot.").format(
                name=bot.user, count=len(bot.guilds)
            )
        )

    connection, signalled = asyncio.create_task(bot.connect()), asyncio.create_task(stopping.wait())
    await asyncio.wait([connection, signalled], return_when=asyncio.FIRST_COMPLETED)
    _on_stop_signals(signal.SIG_IGN)  # a second Ctrl-C must not cut the last write short
    if connection.done():
        with _explained():
            connection.result()
    else:
        await _finish_what_is_under_way(bot)


async def _finish_what_is_under_way(bot: Bot) -> None:
    """Closing the socket would drop the events that wait in it."""
    with suppress(TimeoutError):
        async with asyncio.timeout(GRACE_SECONDS):
            while True:
                await bot.wait_for("socket_event_type", timeout=QUIET_SECONDS)
    if handlers := [task for task in asyncio.all_tasks() if task.get_name().startswith(_HANDLERS)]:
        await asyncio.wait(handlers, timeout=GRACE_SECONDS)


async def _cancel_other_tasks() -> None:
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)
