from collections import Counter

from bot.cleaning import clean
from bot.language.background import starter_lines
from bot.language.blocklist import blocklist
from lm import tokenize
from lm.text import is_han


def test_the_starter_text_is_large_varied_and_fit_to_say():
    lines = starter_lines()
    sentences = [tokenize(line) for line in lines]
    chinese = sum(any(map(is_han, tokens)) for tokens in sentences)
    assert chinese >= 20_000
    assert len(lines) - chinese >= 4_000
    assert len(set(lines)) == len(lines)
    fourgrams = Counter(tuple(tokens[at : at + 4]) for tokens in sentences for at in range(len(tokens) - 3))
    assert sum(times == 1 for times in fourgrams.values()) >= 0.9 * fourgrams.total()
    assert [line for line in lines if clean(line) != [line]] == []
    allows = blocklist((), True).allows
    assert [line for line, tokens in zip(lines, sentences, strict=True) if not allows(tokens)] == []
