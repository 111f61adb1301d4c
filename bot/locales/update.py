"""Bring the catalogues into line with the source, and compile them: python -m bot.locales.update"""

import ast
from collections.abc import Iterator
from typing import IO, Any

from babel.messages.catalog import Catalog, Message
from babel.messages.extract import extract_from_dir
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

from bot.i18n import CATALOGUES, LANGUAGES

_KEYWORDS = {"_": None, "N_": None, "ngettext": (1, 2)}


def _calls(file: IO[bytes], *_rest: Any, **_options: Any) -> Iterator[Any]:
    """Babel's own reader of Python misses calls inside f-strings before Python 3.12."""
    calls = [node for node in ast.walk(ast.parse(file.read())) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        if isinstance(call.func, ast.Name) and call.func.id in _KEYWORDS:
            texts = tuple(str(text.value) if isinstance(text, ast.Constant) else None for text in call.args)
            yield call.lineno, call.func.id, texts, []


def template() -> Catalog:
    """Every marked string in the package, with the files that hold it."""
    found = Catalog()
    methods: list[tuple[str, Any]] = [("**.py", _calls)]
    for file, _line, text, *_rest in extract_from_dir(CATALOGUES.parent, methods, keywords=_KEYWORDS):
        found.add(text, locations=[(f"bot/{file}", 0)])
    return found


def read(language: str) -> Catalog:
    with (CATALOGUES / f"{language}.po").open("rb") as file:
        return read_po(file, abort_invalid=True)


def is_unfinished(entry: Message) -> bool:
    return entry.fuzzy or not (entry.string and entry.string[0])


def main() -> None:
    source = template()
    for language in LANGUAGES[1:]:
        catalogue = read(language)
        catalogue.update(source, update_creation_date=False)
        for entry in catalogue:
            if "python-brace-format" in entry.flags:  # Babel takes the "% o" in "{percent}% of" for a slot too
                entry.flags.discard("python-format")
        path = CATALOGUES / f"{language}.po"
        with path.open("wb") as file:
            write_po(file, catalogue, width=0, include_lineno=False, ignore_obsolete=True)
        with path.with_suffix(".mo").open("wb") as file:
            write_mo(file, catalogue)
        print(f"{path.name}: {sum(is_unfinished(entry) for entry in catalogue if entry.id)} to translate or review")


if __name__ == "__main__":
    main()
