"""Redraw the README's pictures: the real bot answers on the sample chat, and simcord shows the replies in Chromium.

pip install -e ".[pictures]", then: python -m docs.images.render
"""

import asyncio
import io
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from functools import partialmethod
from pathlib import Path
from typing import NamedTuple

import simcord
from PIL import Image, ImageChops, ImageOps
from playwright.async_api import Browser, BrowserType

from bot.discord_app.client import Bot
from bot.service import Service, importing
from bot.settings import Settings
from bot.terminal.chat import SAMPLE
from tests.locales import reading_in

LOCALES = {"en": "en-US", "zh": "zh-CN"}
QUESTIONS = {
    "continue": "今天早上吃",
    "compare": "今天早上吃锅包肉 | 今天早上吃黑板",
    "prob": "今天早上吃锅包肉",
    "trend": "火锅 | 烧烤",
}
AFTER_THE_SAMPLE = datetime(2026, 8, 23, 9, tzinfo=UTC)
WIDTH, SCALE, MARGIN = 640, 2, 24


class Stage(NamedTuple):
    env: simcord.Env
    channel: simcord.ChannelHandle
    member: simcord.MemberActor


@asynccontextmanager
async def stage(locale: str) -> AsyncIterator[Stage]:
    """A server that has learned the sample chat, and a member who reads Discord in that locale."""
    with tempfile.TemporaryDirectory() as folder:
        service = Service(Settings(data=Path(folder)))
        async with service, simcord.run(Bot(service), shard_count=1, settle_timeout=300) as env:
            env.backend.bot_user.name = "jiehua"
            env.backend.clock._epoch = AFTER_THE_SAMPLE
            guild = env.create_guild()
            channel, member = guild.create_text_channel("general"), guild.add_member(env.create_user("member1"))
            with await importing.check(service.server(guild.id), [SAMPLE], importing.Options()) as checked:
                await importing.commit(checked)
            with reading_in(env, locale):
                yield Stage(env, channel, member)


def use_system_chromium() -> None:
    """simcord has no options for the browser or for the pixel density."""
    chromium = shutil.which("chromium") or sys.exit("Install Chromium and Noto Sans CJK first.")
    new_context = Browser.new_context
    BrowserType.launch = partialmethod(
        BrowserType.launch, executable_path=chromium, args=["--disable-background-networking"]
    )
    Browser.new_context = lambda self, **options: new_context(self, **options | {"device_scale_factor": SCALE})


def cropped(png: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(png)).convert("RGB")
    ground = image.getpixel((image.width - 1, image.height // 2))
    content = ImageChops.difference(image, Image.new("RGB", image.size, ground)).getbbox()
    return ImageOps.expand(image.crop(content), MARGIN, ground)


async def main() -> None:
    use_system_chromium()
    for suffix, locale in LOCALES.items():
        async with stage(locale) as (env, channel, member):
            replies = {name: await member.slash(channel, name, text=text) for name, text in QUESTIONS.items()}
            async with env.preview(channel, viewers=[member], width=WIDTH, height=1200, locale=locale) as preview:
                for name, reply in replies.items():
                    picture = cropped((await preview.screenshot(target=reply)).png)
                    picture = picture.quantize(method=Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
                    picture.save(Path(__file__).with_name(f"{name}-{suffix}.png"), optimize=True)


if __name__ == "__main__":
    asyncio.run(main())
