"""The reader's language, and gettext look-ups in it. The catalogues are in bot/locales."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from gettext import GNUTranslations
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
    with (CATALOGUES / f"{name}.mo").open("rb") as file:  # parsing the .po would slow every start of the terminal
        texts = vars(GNUTranslations(file))["_catalog"]
    return {(key if isinstance(key, str) else key[0]): text for key, text in texts.items() if key}


def _(text: str) -> str:
    return catalogue(language()).get(text) or text


def ngettext(singular: str, plural: str, number: int) -> str:
    return catalogue(language()).get(singular) or (singular if number == 1 else plural)


def N_(text: str) -> str:
    """Mark a constant for the catalogues; `_` translates it where it is shown."""
    return text
