"""Made-up messages for load and fault runs. A key always gives the same message."""

from random import Random

from bot.messages import Message, now

CHANNEL = 10
AUTHORS = 500
_WORDS = "我 你 今天 早上 晚上 吃 喝 去 看 火锅 奶茶 电影 爬山 游戏 真的 好 不 吗 吧 Hello ok 這個".split()


def message(key: int) -> Message:
    random = Random(key)
    words = [*random.choices(_WORDS, k=random.randint(3, 9)), f" n{abs(key):x} ", *random.choices(_WORDS, k=2)]
    return Message(key, "".join(words), author=1 + key % AUTHORS, time=now(), channel=CHANNEL)
