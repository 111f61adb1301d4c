"""What every server's model rests on: the starter text, and whatever the operator adds to it."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from bot.language.blocklist import blocklist
from bot.language.cache import Arrays, cached, models_stamp
from bot.language.corpus import Corpus
from bot.language.knowledge import Knowledge
from bot.language.packing import pack, unpack
from bot.messages import Message, tokenised
from bot.store.messages import Row

STARTER_FILES = sorted((Path(__file__).parent.parent / "starter").glob("*.txt"))
ORDER = 4
_YARDSTICK_EVERY = 60


def starter_lines() -> list[str]:
    """Without the topic headings."""
    lines = (line for path in STARTER_FILES for line in path.read_text("utf-8").splitlines())
    return [line for line in lines if line and not line.startswith("# ")]


def _build_starter() -> Arrays:
    records = [tokenised(Message(0, line), [line], "word") for line in starter_lines()]
    yardstick = "\n".join(record.tokens for record in records[::_YARDSTICK_EVERY])
    del records[::_YARDSTICK_EVERY]
    corpus = Corpus(ORDER, "word")
    corpus.learn([Row(0, None, None, record.tokens, record.spellings) for record in records])
    return pack(corpus) | {"yardstick": np.array(yardstick)}


@dataclass(frozen=True)
class Background:
    corpus: Corpus
    yardstick: list[list[str]]  # starter lines that no model has seen, to tell what score is ordinary

    @classmethod
    def from_starter(cls) -> "Background":
        arrays, corpus = cached("starter", models_stamp(), _build_starter), Corpus(ORDER, "word")
        unpack(arrays, corpus)
        return cls(corpus, [line.split(" ") for line in str(arrays["yardstick"]).split("\n")])

    def beneath(self, server: Corpus, blocked: tuple[str, ...] = (), builtin_filter: bool = True) -> Knowledge:
        return Knowledge(server, self.corpus, self.yardstick, blocklist(blocked, bool(builtin_filter)))


@cache
def starter_background() -> Background:
    """Shared within the process, so never teach it anything."""
    return Background.from_starter()
