"""What a generated sentence must be like, however probable it is: closed, finished and not stuck in a loop."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from bot.language.index import is_filler
from lm.text import is_han, is_word

_PAIRS = dict(zip("([{“‘《〈「『【〔", ")]}”'》〉」』】〕", strict=True))
_CLOSERS = frozenset(_PAIRS.values()) - {"'"}
_MOST_CLOSERS = 3
_MARKUP = frozenset("*_`|\\<>#@")

_DANGLING = frozenset(
    "和 跟 与 及 或 或者 还是 把 被 从 向 往 给 让 比 在 是 就 才 也 都 还 又 再 很 太 挺 最 更 不 没 别 真 "
    "但 但是 可是 不过 而 而且 因为 所以 如果 要是 虽然 然后 只是 就是 比较 非常 特别 有点 已经 一直 正在 得 地 "
    "这 那 一个 这种 那种 这么 那么 觉得 以为 认为 想 要 会 能 应该 为 为了 关于 对于 连 将 当 叫 像 一 个 "
    "a an the and or but if because so than that of to in on at for with from by as about into my your his their our "
    "is are was were be am been i we they he she i'm it's you're i've i'll very just will would could should can "
    "have has had not when which what how".split()
)
_QUESTION = re.compile(r"什么|怎么|怎样|多少|如何|[谁哪啥咋吗]|(.)[不没]\1")
# The commonest words are classes of their own; the others have jieba's tags.
_NOUN_WORDS = frozenset(
    "我 你 他 她 它 我们 你们 他们 的 这 那 这个 这些 这种 一个 人 和 里 中 们 自己 时间 问题 时候 。 .".split()
)
_NOUN_CLASSES = frozenset([" n", " r", " m", " q", " t", " s", " f"])
_SUBORDINATING = frozenset(
    "如果 要是 假如 虽然 只要 既然 因为 即使 就算 比起 万一 自从 if although because unless".split()
)
_RESUMING = frozenset(", 就 那 也 还 还是 但 但是 都 才 更 所以 怎么办 呢 就行 就行了 就好 then".split())
_EMPTY = frozenset("的 了 吗 呢 吧 啊 呀 哦 嘛 啦 么 哈 着 过 得 地 我 你 他 她 它 是 it you me".split())


def _open_brackets(tokens: Sequence[str]) -> list[str] | None:
    """The closers that are still owed, innermost last. None if something closes that was never opened."""
    owed: list[str] = []
    for token in tokens:
        if owed and token == owed[-1]:
            owed.pop()
        elif token in _PAIRS or token == '"':
            owed.append(_PAIRS.get(token, token))
        elif token in _CLOSERS:
            return None
    return owed


def closers(prompt: Sequence[str]) -> list[str]:
    """What must follow the continuation to close the prompt's own brackets and quotes."""
    return (_open_brackets(prompt) or [])[::-1][:_MOST_CLOSERS]


def is_well_formed(new: Sequence[str], before: Sequence[str]) -> bool:
    """Balanced, free of markup, and not repeating itself or the prompt."""
    if _open_brackets(new) != [] or not _MARKUP.isdisjoint(new):
        return False
    tokens = [*before[-8:], *new]
    triples = list(zip(tokens, tokens[1:], tokens[2:], strict=False))
    seen = Counter(triples)
    stuck = any(seen[triple] > 1 or len(set(triple)) == 1 for triple in triples[-len(new) :])
    return not stuck and list(new) != tokens[-2 * len(new) : -len(new)]


def dangles(new: Sequence[str]) -> bool:
    """Whether the last word needs another after it."""
    words = [token for token in new if not is_filler(token)]
    return not words or words[-1] in _DANGLING


def says_nothing(new: Sequence[str]) -> bool:
    return all(is_filler(token) or token in _EMPTY for token in new)


def last_clause(tokens: Sequence[str]) -> Sequence[str]:
    return tokens[max((at + 1 for at, token in enumerate(tokens) if is_filler(token)), default=0) :]


def asks_twice(clause: Sequence[str], new: Sequence[str]) -> bool:
    """Whether a clause that is already a question would get a second question word."""
    added = "".join(takewhile(lambda token: not is_filler(token), new))
    return bool(_QUESTION.search("".join(clause)) and _QUESTION.search(added))


def leaves_hanging(clause: Sequence[str], new: Sequence[str]) -> bool:
    """Whether an "if" or a "when" is left without its main clause."""
    whole = [*clause, *new]
    opened = next((at for at, token in enumerate(whole) if token in _SUBORDINATING), None)
    return opened is not None and _RESUMING.isdisjoint(whole[opened + 1 :])


def ends_in_noun_phrase(clause: Sequence[str], new: Sequence[str]) -> bool:
    """Whether 的 and a word or two end a clause that has no 是 or 有 to make a statement of it."""
    words = [token for token in (*clause, *new) if not is_filler(token)]
    return "的" in words[-3:-1] and not re.search("[是有了在]", "".join(words))


def lacks_predicate(classes: Sequence[str]) -> bool:
    """Whether a Chinese clause is only a noun phrase."""
    return all(name in _NOUN_WORDS or name[:2] in _NOUN_CLASSES for name in classes)


def keeps_language(before: Sequence[str], new: Sequence[str]) -> bool:
    return {is_chinese(before), is_chinese(new)} != {True, False}


def is_chinese(tokens: Sequence[str]) -> bool | None:
    """By the last few words, so that one English word in a Chinese sentence does not change its language."""
    words = [token for token in tokens if is_word(token) and not token[0].isdigit()][-3:]
    return any(map(is_han, words)) if words else None
