"""/continue, with its buttons and its autocomplete."""

import asyncio
import dataclasses
import re
from contextlib import suppress
from typing import Any, Literal, NamedTuple, Self, cast

import discord
from discord import app_commands
from discord.app_commands import Choice

from bot.discord_app import answering, audience, replies, shown
from bot.discord_app.audience import Reach
from bot.discord_app.client import Bot
from bot.discord_app.cooldowns import Allowance
from bot.discord_app.replies import Interaction
from bot.i18n import N_, _
from bot.language.options import LENGTHS, WILDNESSES, Length, Wildness
from bot.problems import Problem
from bot.render import answers as render
from bot.render.styles import DISCORD, printable
from bot.service import answers

Action = Literal["another", "more"]

CHOICE_LIMIT = 100  # characters
SUGGESTIONS = 10
SUGGESTION_SECONDS = 2.0  # autocomplete cannot be deferred, and Discord waits 3 s
TRIES_FOR_ANOTHER = 4

_LENGTHS: dict[Length, str] = {"short": N_("short"), "medium": N_("medium"), "long": N_("long")}
_WILDNESSES: dict[Wildness, str] = {"tame": N_("tame"), "normal": N_("normal"), "wild": N_("wild")}


class Request(NamedTuple):
    """All that a button remembers. The text itself is read back from the reply."""

    asker: int
    length: Length
    wildness: Wildness
    spaces: int


class Button(
    discord.ui.DynamicItem[discord.ui.Button[Any]],
    template=rf"continue:(another|more):(\d+):({'|'.join(LENGTHS)}):({'|'.join(WILDNESSES)}):(\d+)",
):
    def __init__(self, action: Action, request: Request, *, disabled: bool = False) -> None:
        label = _("Another") if action == "another" else _("Keep going")
        custom_id = ":".join(map(str, ("continue", action, *request)))
        super().__init__(discord.ui.Button(label=label, custom_id=custom_id, disabled=disabled))
        self.action, self.request = action, request

    @classmethod
    async def from_custom_id(
        cls, interaction: discord.Interaction[Any], item: discord.ui.Item[Any], match: re.Match[str], /
    ) -> Self:
        action, asker, length, wildness, spaces = cast(tuple[Action, str, Length, Wildness, str], match.groups())
        return cls(action, Request(int(asker), length, wildness, int(spaces)))

    async def callback(self, interaction: discord.Interaction[Any]) -> None:
        async with replies.handling(interaction):
            assert interaction.message is not None
            if not (parts := shown.read_back(interaction.message.content, self.request.spaces)):
                raise Problem(_("I cannot read that answer any more: run `/continue` again."))
            await self._acknowledge(interaction, is_private=interaction.message.flags.ephemeral)
            await _answer(interaction, self.request._replace(asker=interaction.user.id), *parts, self.action)

    async def _acknowledge(self, interaction: Interaction, *, is_private: bool) -> None:
        """Edit in place where that is allowed, and else answer in a private copy."""
        reach = None
        with suppress(TimeoutError):
            reach = await asyncio.wait_for(asyncio.shield(audience.reach_of(interaction)), audience.PATIENCE_SECONDS)
        if is_private:
            in_place = reach in (Reach.PRIVATE, Reach.PUBLIC)
        else:
            is_theirs = reach is Reach.PUBLIC and interaction.user.id == self.request.asker
            in_place = is_theirs and answering.may_be_public(interaction, Allowance.BUTTONS)
        await (interaction.response.defer() if in_place else audience.begin_answer(interaction, private=True))


def _is_shown_whole(prompt: str) -> bool:
    return DISCORD.size(DISCORD.text(prompt)) <= min(render.LONGEST_PROMPT, answers.MAX_TEXT)


async def _answer(
    interaction: Interaction, request: Request, prompt: str, earlier: str = "", action: Action = "another"
) -> None:
    """`earlier` is what the bot has added so far. All of the bot's words stay bold, and the member's plain."""
    server, kept = replies.server_of(interaction), earlier if action == "more" else ""
    for _try in range(TRIES_FOR_ANOTHER):
        answer = await answers.continue_text(server, prompt + kept, length=request.length, wildness=request.wildness)
        if kept or answer.added != earlier:
            break
    answer = dataclasses.replace(answer, prompt=prompt, added=kept + answer.added)
    view = discord.ui.View(timeout=None)
    view.add_item(Button("another", request))
    view.add_item(Button("more", request, disabled=not _is_shown_whole(answer.text)))
    view.stop()  # or discord.py would keep it for good; clicks find the buttons by their ids
    await answering.send(interaction, render.continuation(answer, DISCORD), is_untaught=not answer.messages, view=view)


@app_commands.command(name="continue", description=N_("Continue a text as people here would"))
@app_commands.describe(
    text=N_("The beginning of a sentence"),
    length=N_("How much to add"),
    wildness=N_("How far to stray from what is usual"),
    private=N_("Show the answer only to you"),
)
@app_commands.choices(
    length=answering.choices(_LENGTHS),
    wildness=answering.choices(_WILDNESSES),
)
async def continue_text(
    interaction: Interaction, text: str, length: Length = "medium", wildness: Wildness = "normal", private: bool = False
) -> None:
    prompt = answers.checked(text).lstrip()  # as Discord would trim the reply
    if not _is_shown_whole(prompt):
        raise Problem(_("That text leaves no room for an answer in one message: shorten it."))
    await answering.begin(interaction, prompt, private=private)
    await _answer(interaction, Request(interaction.user.id, length, wildness, shown.trailing_spaces(prompt)), prompt)


def _fits_a_choice(text: str) -> bool:
    return bool(text.strip()) and printable(text) == text and DISCORD.size(text) <= CHOICE_LIMIT


async def _endings(interaction: Interaction, typed: str) -> list[str]:
    if await audience.reach_of(interaction) is Reach.NOBODY:  # a command's checks do not run for autocomplete
        return []
    answer = await answers.suggest(replies.server_of(interaction), typed, SUGGESTIONS, typing=True)
    return [suggestion.text for suggestion in answer.suggestions]


@continue_text.autocomplete("text")
async def suggest(interaction: Interaction, typed: str) -> list[Choice[str]]:
    """What was typed comes first, since Enter picks the first. A name is its value: the client may submit either."""
    if not _fits_a_choice(typed):
        return []
    endings: list[str] = []
    async with replies.handling(interaction):
        with suppress(TimeoutError, Problem):
            endings = await asyncio.wait_for(_endings(interaction, typed), SUGGESTION_SECONDS)
    texts = dict.fromkeys(typed + ending for ending in ["", *endings])
    return [Choice(name=text, value=text) for text in texts if _fits_a_choice(text)]


async def setup(bot: Bot) -> None:
    bot.tree.add_command(continue_text)
    bot.add_dynamic_items(Button)
