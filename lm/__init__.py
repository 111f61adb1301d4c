"""N-gram language models that learn and forget exactly. See docs/library.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lm.text import detokenize, tokenize

if TYPE_CHECKING:
    from lm.arpa import arpa_spelling
    from lm.model import NeverLearnedError, NgramModel, load
    from lm.saving import ModelFileError

__all__ = ["ModelFileError", "NeverLearnedError", "NgramModel", "arpa_spelling", "detokenize", "load", "tokenize"]

_MODULES = {
    "ModelFileError": "saving",
    "NeverLearnedError": "model",
    "NgramModel": "model",
    "arpa_spelling": "arpa",
    "load": "model",
}


def __getattr__(name: str) -> Any:
    # numba is slow to import, and a program that only tokenises never needs it.
    if name not in _MODULES:
        raise AttributeError(f"module 'lm' has no attribute {name!r}")
    return getattr(import_module(f"lm.{_MODULES[name]}"), name)
