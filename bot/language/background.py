"""What every server's model rests on: the starter text, and whatever the operator adds to it."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

import bot.messages
import lm.text
from bot.language.blocklist import blocklist
from bot.language.cache import Arrays, cached
from bot.language.corpus import Corpus
from bot.language.knowledge import Knowledge
from bot.messages import Message, tokenised
from bot.store.messages import Row

STARTER_FILES = sorted((Path(__file__).parent.parent / "starter").glob("*.txt"))
ORDER = 4
_YARDSTICK_EVERY = 60


def starter_lines() -> list[str]:
    """Without the topic headings."""
    lines = (line for path in STARTER_FILES for line in path.read_text("utf-8").splitlines())
    return [line for line in lines if line and not line.startswith("# ")]


def _tokenise_starter() -> Arrays:
    records = [tokenised(Message(0, line), [line], "word") for line in starter_lines()]
    columns = {name: "\n".join(getattr(record, name) for record in records) for name in ("tokens", "spellings")}
    return {name: np.frombuffer(text.encode(), np.uint8) for name, text in columns.items()}


@dataclass(frozen=True)
class Background:
    corpus: Corpus
    yardstick: list[list[str]]  # starter lines that no model has seen, to tell what score is ordinary

    @classmethod
    def from_starter(cls) -> "Background":
        sources = [*STARTER_FILES, Path(__file__), Path(lm.text.__file__), Path(bot.messages.__file__)]
        arrays = cached("starter", sources, ["rjieba", "opencc"], _tokenise_starter)
        tokens, spellings = (arrays[name].tobytes().decode().split("\n") for name in ("tokens", "spellings"))
        yardstick = [line.split(" ") for line in tokens[::_YARDSTICK_EVERY]]
        del tokens[::_YARDSTICK_EVERY], spellings[::_YARDSTICK_EVERY]
        corpus = Corpus(ORDER, "word")
        corpus.learn([Row(0, None, None, *columns) for columns in zip(tokens, spellings, strict=True)])
        return cls(corpus, yardstick)

    def beneath(self, server: Corpus, blocked: tuple[str, ...] = (), builtin_filter: bool = True) -> Knowledge:
        return Knowledge(server, self.corpus, self.yardstick, blocklist(blocked, bool(builtin_filter)))


@cache
def starter_background() -> Background:
    """Shared within the process, so never teach it anything."""
    return Background.from_starter()
