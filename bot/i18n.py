"""The reader's language, and gettext look-ups in it. Catalogues are bot/locales/<language>.po."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

LANGUAGES = ("en", "zh_CN", "zh_TW")
CATALOGUES = Path(__file__).with_name("locales")

# Tasks and worker threads inherit it, so a front end sets it once for each request.
_language: ContextVar[str] = ContextVar("language", default="en")


def language_of(locale: str) -> str:
    """The catalogue for a Discord or POSIX locale name, such as zh-TW or zh_CN.UTF-8."""
    parts = locale.lower().replace("-", "_").replace(".", "_").split("_")
    if parts[0] != "zh":
        return "en"
    return "zh_TW" if {"tw", "hk", "mo", "hant"} & set(parts) and "hans" not in parts else "zh_CN"


def language() -> str:
    return _language.get()


def set_language(locale: str) -> None:
    """For the rest of this task."""
    _language.set(language_of(locale))


@contextmanager
def speaking(locale: str) -> Iterator[None]:
    previous = _language.set(language_of(locale))
    try:
        yield
    finally:
        _language.reset(previous)


@cache
def catalogue(name: str) -> dict[str, str]:
    """Translations by English text. Chinese has one plural form, filed under the singular."""
    if name == "en":
        return {}
    from babel.messages.pofile import read_po

    with (CATALOGUES / f"{name}.po").open("rb") as file:
        pairs = [(entry.id, entry.string) for entry in read_po(file) if entry.id and entry.string]
    return {
        (key if isinstance(key, str) else key[0]): (text if isinstance(text, str) else text[0]) for key, text in pairs
    }


def _(text: str) -> str:
    return catalogue(language()).get(text) or text


def ngettext(singular: str, plural: str, number: int) -> str:
    return catalogue(language()).get(singular) or (singular if number == 1 else plural)


def N_(text: str) -> str:
    """Mark a constant for the catalogues; `_` translates it where it is shown."""
    return text
