"""Arrays that are slow to derive, kept in files. A file that is stale, damaged or missing only costs time."""

import contextlib
import hashlib
import tempfile
import zipfile
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

import numpy as np
import platformdirs
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

_ROOT = Path(__file__).parent.parent.parent
_LEXICON = ("bot/language/lexicon.py", "lm/text.py", "lm/vocabulary.py")
_MODELS = ("bot/language/*.py", "bot/messages.py", "bot/starter/*.txt", "lm/*.py")


@cache
def _stamp(patterns: tuple[str, ...]) -> str:
    """Changes with any of these files, and with the packages that define words."""
    digest = hashlib.sha256(" ".join(map(version, ("jieba", "opencc", "rjieba", "wordfreq"))).encode())
    for path in sorted(path for pattern in patterns for path in _ROOT.glob(pattern)):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def lexicon_stamp() -> str:
    return _stamp(_LEXICON)


def models_stamp() -> str:
    return _stamp(_MODELS)


def write(file: Path | IO[bytes], stamp: str, arrays: Arrays) -> None:
    np.savez(file, allow_pickle=False, stamp=stamp, **arrays)


def read(path: Path, stamp: str, names: tuple[str, ...] = ()) -> Arrays | None:
    """All arrays, or the named ones. Their checksums are verified on the way."""
    unusable = OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile
    with contextlib.suppress(*unusable), path.open("rb") as file, np.load(file) as saved:
        if saved["stamp"] == stamp:
            return {name: saved[name] for name in names or saved}
    return None


def cached(name: str, stamp: str, build: Callable[[], Arrays]) -> Arrays:
    """In the user's cache folder, so never for anything that holds chat."""
    path = platformdirs.user_cache_path("jiehua") / f"{name}.npz"
    if arrays := read(path, stamp):
        return arrays
    arrays = build()
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            write(Path(folder, path.name), stamp, arrays)
            Path(folder, path.name).replace(path)
    return arrays
