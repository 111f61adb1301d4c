"""/admin import, and /admin imports, which lists imports and undoes one."""

import io
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import discord
from discord import app_commands

from bot.discord_app import answering, erasing, replies
from bot.discord_app.admin import admin, require_manager
from bot.discord_app.replies import Interaction
from bot.discord_app.views import Confirmation
from bot.i18n import N_, _, ngettext
from bot.importers.entries import DateOrder, Format, Options
from bot.problems import Problem
from bot.render.imports import consent, describe
from bot.render.styles import DISCORD, TERMINAL
from bot.service import Server, importing
from bot.store.imports import Import

MAX_UPLOAD_MB = 25
MAX_UNPACKED_MB = 200

Name = app_commands.Range[str, 1, 100]


@asynccontextmanager
async def _checked(server: Server, file: discord.Attachment, options: Options) -> AsyncIterator[importing.Checked]:
    try:
        upload = importing.Upload(file.filename, io.BytesIO(await file.read()))
    except discord.HTTPException:
        raise Problem(_("Discord did not hand over that file: upload it again.")) from None
    try:
        checked = await importing.check(server, [upload], options)
    except Problem as problem:  # it may quote the file
        raise type(problem)("\n".join(map(DISCORD.text, str(problem).splitlines()))) from None
    with checked:
        yield checked


@admin.command(name="import", description=N_("Learn from a text file, a table or a chat export"))
@app_commands.describe(
    file=N_("Text, CSV, JSON or a chat export, also zipped"),
    format=N_("The file's format, if it is not recognised"),
    column=N_("The column or key that holds the text, or its number"),
    encoding=N_("Such as utf-8, gb18030 or big5, if it is not recognised"),
    chat=N_("The chat to take from an export of several, by name or id"),
    dates=N_("How to read a date such as 01/02/2024"),
)
@app_commands.choices(
    format=[app_commands.Choice(name=format.value, value=format.value) for format in Format],
    dates=answering.choices({"day-first": N_("day first"), "month-first": N_("month first")}),
)
async def import_file(
    interaction: Interaction,
    file: discord.Attachment,
    format: str | None = None,
    column: Name | None = None,
    encoding: Name | None = None,
    chat: Name | None = None,
    dates: DateOrder | None = None,
) -> None:
    if file.size > MAX_UPLOAD_MB << 20:
        text = _("That file is over {limit} MB: zip it, split it, or ask my operator to load it with `jiehua learn`.")
        raise Problem(text.format(limit=MAX_UPLOAD_MB))
    await replies.defer(interaction)
    server = replies.server_of(interaction)
    options = Options(
        Format(format) if format else None, column, encoding, (chat,) if chat else (), dates, MAX_UNPACKED_MB << 20
    )

    async def learn(_click: Interaction) -> str:
        async with _checked(server, file, options) as again:  # so that no copy is kept while the question shows
            done = await importing.commit(again)
        text = describe(done, DISCORD, is_preview=False)
        if done.import_id:
            text += "\n" + _("To undo it: {command}").format(command=f"`/admin imports undo:{done.import_id}`")
        return text

    async with _checked(server, file, options) as checked:
        summary = await importing.preview(checked)
    preview = describe(summary, DISCORD, is_preview=True)
    if not summary.learned:
        await replies.send(interaction, preview)
        return
    warning = consent(summary)
    preview = replies.fit(preview, replies.MESSAGE_LIMIT - DISCORD.size(warning) - 2)
    question = Confirmation(_("Every member may read it: import"), learn, check=require_manager)
    await replies.send(interaction, f"{preview}\n\n{warning}", view=question)


def _line(entry: Import) -> str:
    size = ngettext("{count:,} message", "{count:,} messages", entry.messages).format(count=entry.messages)
    when = f"<t:{entry.started // 1000}:d>" if entry.finished else _("still running")
    return f"`{entry.id}` {DISCORD.text(entry.name, 30)} · {size} · {when}"


async def _send_listing(interaction: Interaction, found: list[Import]) -> None:
    """Newest first. A list too long for a message comes as a file too."""
    if not found:
        await replies.send(interaction, _("Nothing has been imported: `/admin import` does that."))
        return
    found = sorted(found, reverse=True)
    text = "\n".join([DISCORD.bold(_("To undo an import, give its number as `undo`.")), *map(_line, found)])
    table = "".join(f"{entry.id}\t{entry.messages}\t{TERMINAL.text(entry.name)}\n" for entry in found)
    files = [] if replies.fit(text) == text else [discord.File(io.BytesIO(table.encode()), "imports.txt")]
    await replies.send(interaction, text, files=files)


@admin.command(description=N_("List imports, or undo one"))
@app_commands.describe(undo=N_("The number of an import whose text should be erased"))
async def imports(interaction: Interaction, undo: app_commands.Range[int, 1] | None = None) -> None:
    await replies.defer(interaction)
    server = replies.server_of(interaction)
    found = await importing.listed(server)
    if undo is None:
        await _send_listing(interaction, found)
        return
    entry = next((entry for entry in found if entry.id == undo), None)
    if entry is None:
        raise Problem(_("There is no import {id} on this server: `/admin imports` lists them.").format(id=undo))

    async def erase(_click: Interaction) -> str:
        return erasing.receipt(await importing.undo(server, undo))

    question = f"{_line(entry)}\n{erasing.question(entry.messages)}"
    await replies.send(interaction, question, view=Confirmation(_("Erase"), erase, check=require_manager))
