"""`jiehua chat`, a prompt that acts like a channel, and `jiehua demo`, which shows one on the sample chat."""

import argparse
import contextlib
import re
import sys
from pathlib import Path
from typing import NoReturn

from bot.i18n import _
from bot.problems import Problem
from bot.render.styles import TERMINAL
from bot.service import Service, answers, learning
from bot.terminal import answers as questions
from bot.terminal import trends
from bot.terminal.console import Commands, add_command, read_lines, show, warn

SAMPLE = Path(__file__).parent.parent / "sample-chat.csv"
_DEMO_SERVER = "demo"
_DEMO = ("/continue 今天早上吃", "/compare 今天早上吃锅包肉 | 今天早上吃黑板", "/prob 今天早上吃锅包肉")
_OPTION = re.compile(r"(?:^|\s+)(length|wildness|seed|method|period):\s*(\S+)\s*$")  # as Discord shows them


def register(commands: Commands) -> None:
    add_command(commands, "chat", _("talk at a prompt, with the same slash commands"), _chat, as_json=False)
    add_command(commands, "demo", _("learn the sample chat and show three answers"), _demo, server=False, as_json=False)


class _SlashParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Problem(_("That is not a command or option that I know: /help lists them."))


async def _slash(service: Service, server: str, line: str) -> None:
    """Run a slash command as the terminal command of the same name."""
    name, text = [*line[1:].split(maxsplit=1), "", ""][:2]
    flags = []
    while option := _OPTION.search(text[-80:]):
        flags.append(f"--{option[1]}={option[2]}")
        text = text.removesuffix(option[0])
    parser = _SlashParser()
    commands = parser.add_subparsers(required=True)
    for module in (questions, trends):
        module.register(commands)
    if name not in commands.choices:
        parser.error(name)
    # Parsed in place of the text, which could look like an option.
    takes_text = any(action.dest == "text" for action in commands.choices[name]._actions)
    arguments = parser.parse_args([name, *flags, f"--server={server}", *["text"] * takes_text])
    arguments.text = [answers.checked(text.removeprefix("text:") if text != "-" else "")] if takes_text else None
    await arguments.handler(service, arguments)


def _help() -> str:
    return _(
        "/continue TEXT [length:short|long] [wildness:tame|wild]\n"
        "/next TEXT\n"
        "/compare A | B\n"
        "/prob TEXT [method:count|1-gram|2-gram|3-gram]\n"
        "/trend A | B\n"
        "/top, /stats, /help, /quit\n"
        "Any other line is learned and answered."
    )


async def _chat(service: Service, arguments: argparse.Namespace) -> None:
    server, at_keyboard = service.server(arguments.server), sys.stdin.isatty()
    if at_keyboard:
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401  (importing it gives input() line editing)
        show(_help())
    async for _number, typed in read_lines("> " if at_keyboard else ""):
        line = re.sub("^／", "/", typed.strip())
        try:
            if line in ("/quit", "/exit"):
                return
            if line == "/help":
                show(_help())
            elif line.startswith("/"):
                await _slash(service, server.id, line)
            elif line:
                try:
                    reply = await answers.reply(server, line)  # first, or it would be built from the line itself
                finally:
                    await learning.learn_line(server, line)
                if reply:
                    show(TERMINAL.text(reply.text))
        except Problem as problem:
            warn(str(problem))


async def _demo(service: Service, _arguments: argparse.Namespace) -> None:
    from bot.service import importing

    server = service.server(_DEMO_SERVER)
    show(_("Learning the model-written sample chat. The first run also compiles, which takes a little while."))
    with await importing.check(server, [SAMPLE], importing.Options()) as checked:
        await importing.commit(checked)
    for line in _DEMO:
        show(f"\n> {line}")
        await _slash(service, server.id, line)
    show("\n" + _("Go on yourself with: {command}").format(command=f"jiehua chat --server {_DEMO_SERVER}"))
