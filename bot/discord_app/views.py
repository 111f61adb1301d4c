"""Buttons and forms that speak the reader's language and report errors, and the question before a removal."""

from collections.abc import Awaitable, Callable
from typing import Any

import discord

from bot.discord_app import replies
from bot.discord_app.replies import Interaction
from bot.i18n import _, set_language

Check = Callable[[Interaction], None]  # raises a Problem


class View(discord.ui.View):
    """`check` runs on every click, since a member's permissions can change while the buttons show."""

    def __init__(self, *, check: Check | None = None, timeout: float | None = 14 * 60) -> None:
        super().__init__(timeout=timeout)
        self._check = check

    async def interaction_check(self, interaction: Interaction, /) -> bool:  # type: ignore[override]
        set_language(interaction.locale.value)
        if self._check:
            self._check(interaction)
        return True

    async def on_error(self, interaction: Interaction, error: Exception, item: discord.ui.Item[Any], /) -> None:  # type: ignore[override]
        await replies.report(interaction, error)


class Modal(discord.ui.Modal):
    async def interaction_check(self, interaction: Interaction, /) -> bool:  # type: ignore[override]
        set_language(interaction.locale.value)
        return True

    async def on_error(self, interaction: Interaction, error: Exception, /) -> None:  # type: ignore[override]
        await replies.report(interaction, error)


class Confirmation(View):
    """Send it in a private reply. `action` returns the text that replaces the question."""

    def __init__(
        self, label: str, action: Callable[[Interaction], Awaitable[str]], *, check: Check | None = None
    ) -> None:
        super().__init__(check=check)
        self._action = action
        self.agree.label, self.decline.label = label, _("Cancel")

    @discord.ui.button(style=discord.ButtonStyle.danger)
    async def agree(self, interaction: Interaction, button: discord.ui.Button["Confirmation"]) -> None:
        self.stop()
        await interaction.response.edit_message(content=_("Working on it…"), view=None)
        interaction.extras["placeholder"] = "private"  # so that an error replaces it too
        await replies.send(interaction, await self._action(interaction))

    @discord.ui.button()
    async def decline(self, interaction: Interaction, button: discord.ui.Button["Confirmation"]) -> None:
        self.stop()
        await interaction.response.edit_message(content=_("Cancelled."), view=None)
