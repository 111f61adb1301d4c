"""A corpus as named arrays, exactly as it lies in memory. Only the same code can read them back."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from bot.language.cache import Arrays
from bot.language.corpus import Corpus


def _fields(empty: object, filled: object, prefix: str = "") -> Iterator[tuple[str, object, str, type]]:
    """Each array, number and dict, however deep. What is None in an empty corpus is worked out on demand."""
    for name, value in vars(empty).items():
        if isinstance(value, np.ndarray | int | dict):
            yield prefix + name, filled, name, type(value)
        elif hasattr(value, "__dict__"):
            yield from _fields(value, getattr(filled, name), f"{prefix}{name}.")


def pack(corpus: Corpus) -> Arrays:
    """Nothing that was forgotten is in them. No other thread may use the corpus meanwhile."""
    corpus.compact()
    arrays: Arrays = {}
    for key, owner, name, kind in _fields(Corpus(corpus.words.order, corpus.unit), corpus):
        value = getattr(owner, name)
        arrays[key] = value if kind is np.ndarray else np.frombuffer(json.dumps(value).encode(), np.uint8)
    return arrays


def unpack(arrays: Arrays, empty: Corpus) -> None:
    for key, owner, name, kind in list(_fields(empty, empty)):
        value: Any = arrays[key]
        setattr(owner, name, value if kind is np.ndarray else json.loads(value.tobytes()))
