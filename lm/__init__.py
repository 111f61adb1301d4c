"""N-gram language models that learn and forget exactly. See docs/library.md."""

from typing import TYPE_CHECKING, Any

from lm.text import detokenize, tokenize

if TYPE_CHECKING:
    from lm.model import NeverLearnedError, NgramModel

__all__ = ["NeverLearnedError", "NgramModel", "detokenize", "tokenize"]


def __getattr__(name: str) -> Any:
    # numba is slow to import, and a program that only tokenises never needs it.
    if name not in __all__:
        raise AttributeError(f"module 'lm' has no attribute {name!r}")
    from lm import model

    return getattr(model, name)
