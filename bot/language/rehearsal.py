"""Each kind of answer once, on a throw-away server, so that numba compiles before anyone is waiting."""

from random import Random

from bot.language.background import Background
from bot.language.catchphrases import catchphrases
from bot.language.comparison import compare
from bot.language.continuation import continue_text
from bot.language.conversation import reply_to
from bot.language.corpus import Corpus
from bot.language.probability import probability
from bot.language.suggestion import suggest
from bot.store.messages import Row


def rehearse(background: Background) -> None:
    rows = [Row(seq, None, None, " ".join(line), "") for seq, line in enumerate(background.yardstick[:200], 1)]
    server = Corpus(4, "word")
    server.learn(rows)
    server.forget(rows[:1])
    knowledge, text = background.beneath(server), "今天早上吃"
    continue_text(knowledge, text, Random(0))
    compare(knowledge, [text, text[::-1]])
    probability(knowledge, text)
    probability(knowledge, text, "count")
    suggest(knowledge, text)
    reply_to(knowledge, text, Random(0))
    catchphrases(knowledge, None, 0)
