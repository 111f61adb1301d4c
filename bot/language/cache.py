"""Arrays that are slow to derive from packaged data, kept in the user's cache folder. They hold no chat."""

import contextlib
import hashlib
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def cached(name: str, sources: Iterable[Path], packages: Iterable[str], build: Callable[[], Arrays]) -> Arrays:
    """Build anew whenever a source file or a package's version changes. An unusable cache only costs time."""
    digest = hashlib.sha256(" ".join(map(version, packages)).encode())
    for source in sources:
        digest.update(source.read_bytes())
    stamp = np.frombuffer(digest.digest(), np.uint8)
    path = platformdirs.user_cache_path("jiehua") / f"{name}.npz"
    with contextlib.suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile), np.load(path) as saved:
        if np.array_equal(saved["stamp"], stamp):
            return dict(saved)
    arrays = build()
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            np.savez(Path(folder, path.name), allow_pickle=False, stamp=stamp, **arrays)
            Path(folder, path.name).replace(path)
    return arrays
