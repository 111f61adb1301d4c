"""The operator's settings, from the environment and .env. Each one is listed in .env.example."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from dotenv import dotenv_values

from bot.i18n import _
from bot.problems import Problem
from lm.text import UNITS, Unit

ORDERS = range(1, 7)
NAMES = [f"JIEHUA_{name}" for name in "DATA LISTEN ORDER UNIT MEMORY_MB SHARD_COUNT SHARD_IDS".split()]
_SWITCH = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


@dataclass(frozen=True)
class Settings:
    data: Path = Path("data")
    token: str = field(default="", repr=False)
    order: int = 4
    unit: Unit = "word"
    listen: bool = True
    memory_mb: int = 1024
    shard_count: int | None = None
    shard_ids: tuple[int, ...] | None = None
    unknown: tuple[str, ...] = ()  # names that look like settings and are none, for `jiehua check`

    @classmethod
    def load(cls) -> "Settings":
        """The environment wins over a .env file in the current folder."""
        try:
            saved = dotenv_values(".env", encoding="utf-8-sig", interpolate=False)
        except (OSError, UnicodeError):
            raise Problem(_("The .env file cannot be read: make it readable and save it as UTF-8.")) from None
        return cls.parse({**saved, **os.environ})

    @classmethod
    def parse(cls, environment: Mapping[str, str | None]) -> "Settings":
        given = {name: value.strip() for name, value in environment.items() if value and value.strip()}
        count = given.get("JIEHUA_SHARD_COUNT")
        shard_count = _number("JIEHUA_SHARD_COUNT", count, range(1, 100_001)) if count else None
        shard_ids = None
        if listed := given.get("JIEHUA_SHARD_IDS"):
            if shard_count is None:
                raise Problem(_("Set JIEHUA_SHARD_COUNT too, or remove JIEHUA_SHARD_IDS."))
            parts = listed.replace(",", " ").replace("，", " ").split() or [listed]
            shard_ids = tuple(sorted({_number("JIEHUA_SHARD_IDS", part, range(shard_count)) for part in parts}))
        unit = given.get("JIEHUA_UNIT", cls.unit).lower()
        if unit not in UNITS:
            raise Problem(_("Set JIEHUA_UNIT to word or char."))
        listen = _SWITCH.get(given.get("JIEHUA_LISTEN", "true").lower())
        if listen is None:
            raise Problem(_("Set JIEHUA_LISTEN to true or false."))
        return cls(
            data=Path(given.get("JIEHUA_DATA", cls.data)).expanduser(),
            token=given.get("DISCORD_TOKEN", ""),
            order=_number("JIEHUA_ORDER", given.get("JIEHUA_ORDER", cls.order), ORDERS),
            unit=unit,
            listen=listen,
            memory_mb=_number("JIEHUA_MEMORY_MB", given.get("JIEHUA_MEMORY_MB", cls.memory_mb), range(1, 1_000_001)),
            shard_count=shard_count,
            shard_ids=shard_ids,
            unknown=tuple(name for name in given if name.upper().startswith("JIEHUA_") and name not in NAMES),
        )


def _number(name: str, value: str | int, allowed: range) -> int:
    digits = str(value)
    if not (digits.isdecimal() and len(digits) < 10 and int(digits) in allowed):
        remedy = _("Set {name} to a whole number from {low} to {high}.")
        raise Problem(remedy.format(name=name, low=allowed[0], high=allowed[-1]))
    return int(digits)
