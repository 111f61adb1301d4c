from bot.language.background import starter_background
from bot.language.corpus import Corpus
from bot.messages import Message, analyse
from bot.store.messages import Row
from bot.terminal import build_parser


def knowledge_of(messages, unit="word"):
    """From (text, author, time) triples."""
    records = analyse([Message(0, *fields) for fields in messages], unit)
    corpus = Corpus(4, unit)
    if records:
        corpus.learn(
            [Row(seq, r.message.author, r.message.time, r.tokens, r.spellings) for seq, r in enumerate(records, 1)]
        )
    return starter_background().beneath(corpus)


async def run(service, *words):
    """A terminal command, in this process."""
    arguments = build_parser().parse_args(words)
    await arguments.handler(service, arguments)
