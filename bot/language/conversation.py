"""Answering a message: a sentence built around its most telling word."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

import numpy as np

from bot.language import polish
from bot.language.corpus import Corpus
from bot.language.index import is_filler
from bot.language.knowledge import Knowledge, occurrences
from bot.language.lexicon import NOUN, lexicon
from bot.language.openings import Opening, Round, new_clauses, rounds
from bot.language.prompts import Reading
from bot.language.walk import longest_choice
from bot.language.writer import Writer
from lm.blocks import MAX_ORDER
from lm.text import detokenize, in_characters, tokenize

_BEGINNINGS = 8
_LONGEST_BEGINNING = 4  # words before the topic
_LOOK_BACK = 24  # characters
_TOPICS_TRIED = 3
_NOUN_BONUS = 1.0
_SMOOTHING = 50  # messages that are taken to follow jieba's IDF


@dataclass(frozen=True)
class Reply:
    text: str
    topic: str | None  # None if no word of the message is known
    on_background: bool
    messages: int


def reply_to(knowledge: Knowledge, message: str, random: Random) -> Reply | None:
    """None if nothing fit to say was found."""
    heard = tokenize(message)
    writer = Writer(knowledge, heard, random)
    for topic, corpus in [*_topics(knowledge, heard)[:_TOPICS_TRIED], (None, knowledge.server)]:
        for draft in writer.drafts(_rounds(knowledge, writer, topic, corpus, random)):
            tokens = [*draft.reading.tokens, *draft.new]
            text = detokenize(knowledge.spell(tokens, message))
            if not _parrots(tokens, heard) and writer.may_say(text):
                return Reply(text, topic, draft.on_background or corpus is knowledge.background, len(knowledge.server))
    return None


def _topics(knowledge: Knowledge, heard: list[str]) -> list[tuple[str, Corpus]]:
    """Known words, the most telling first: rare in general text, and not something this server says all day."""
    words = [word for word in dict.fromkeys(heard) if not is_filler(word) and knowledge.blocklist.allows([word])]
    server = knowledge.server
    if server.unit == "word":
        here = occurrences(server.words, words).astype(np.float64)
    else:
        here = np.array([len(server.index.find([word])) for word in words], np.float64)
    elsewhere, general = occurrences(knowledge.background.words, words), lexicon().idf(words)
    local = np.log((len(server) + _SMOOTHING) / (here + _SMOOTHING * np.exp(-general)))
    # The server's own words come first, unless they are among the commonest of the language.
    telling = np.minimum(general, (general + local) / 2 + 2) + 3 * (here > 0) * (general > 4.5)
    telling += [_NOUN_BONUS * name.startswith(NOUN) for name in lexicon().classes(words)]
    ranked = sorted(zip((-telling).tolist(), words, here.tolist(), elsewhere.tolist(), strict=True))
    return [(word, server if own else knowledge.background) for _rank, word, own, shared in ranked if own or shared]


def _rounds(knowledge: Knowledge, writer: Writer, topic: str | None, corpus: Corpus, random: Random) -> Iterator[Round]:
    sources = writer.sources
    if topic is None:
        yield from new_clauses(sources, Reading((), ""))
        return
    tokens = tuple(knowledge.tokenize(topic))
    ways = [
        Reading((*knowledge.tokenize(" ".join(words)), *tokens), "") for words in _beginnings(corpus, topic, random)
    ]
    choices = [
        (way, longest_choice([source], way.tokens, MAX_ORDER, go_on=False)) for way in ways for source in sources
    ]
    yield Round([Opening(way, choice, tokens) for way, choice in choices if choice], sources)
    yield from rounds(sources, [Reading(tokens, "")], writer.topic, random)


def _beginnings(corpus: Corpus, topic: str, random: Random) -> list[tuple[str, ...]]:
    """Short runs of words that have led from the start of a clause up to the topic."""
    index = corpus.index
    positions = index.find([topic], whole_words=corpus.unit == "word").tolist()
    found: dict[tuple[str, ...], None] = {}
    for position in random.sample(positions, min(len(positions), 5 * _BEGINNINGS)):
        before = index.sentences(max(position - _LOOK_BACK, 1), position)[-1]
        words = polish.last_clause(before)
        if len(words) <= _LONGEST_BEGINNING * (1 if corpus.unit == "word" else 2):
            found[tuple(words)] = None
    return list(found)[:_BEGINNINGS]


def _parrots(tokens: list[str], heard: list[str]) -> bool:
    """Whether one is part of the other. A reply may hold a message of one or two words: that is the topic."""
    said, told = (
        "".join(f" {unit}" for unit in in_characters(token for token in text if not is_filler(token))) + " "
        for text in (tokens, heard)
    )
    return said in told or (told in said and sum(not is_filler(token) for token in heard) > 2)
