"""Whatever happens, in whatever order, the counts equal those of the messages that should remain.

`LiveServer` plays Discord and keeps its own account. Its steps come from a seeded, weighted walk:
Hypothesis's rule-based machine needed far more runs to line up a lost event, a stale page and a restart.
"""

import asyncio
import itertools
import random
import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import Phase, given, note, settings
from hypothesis import strategies as st

from bot.messages import Deletion, Message
from bot.service import Service, channels, forgetting, history, moderation, privacy
from bot.service.forgetting import Erasure
from bot.service.history import Page, Source
from bot.settings import Settings
from bot.store.ngrams import longest_ngrams
from lm import NgramModel

HOME, THREAD, PAGE_SIZE, ORDER, STEPS = 1, 2, 3, 3, 250
WORDS, MEMBERS = ["tea", "rice", "soup"], [10, 11, 12]
WEIGHTS = {
    "create": 22,
    "edit": 10,
    "delete": 10,
    "repeat_or_reorder": 10,
    "read_history": 30,
    "restart": 6,
    "resync": 3,
    "erase": 1,
    "opt_in": 3,
    "pause_or_resume": 1,
    "close_or_open": 2,
    "check": 5,
}


class LiveServer:
    def __init__(self, folder, rng):
        self.settings, self.rng = Settings(data=folder, order=ORDER), rng
        self.clock = itertools.count(history.DISCORD_EPOCH + 1000, 10)
        self.on_discord = {}  # key -> the message as it stands
        self.kept_out, self.opted_out = set(), set()
        self.paused = self.closed = False
        self.new_session()

    def new_session(self):
        self.service = Service(self.settings)
        self.server = self.service.server(1)
        self.sent = []  # any of these events may come again
        self.delayed = []
        self.page_under_way = None

    async def catch_up(self):
        await history.plan(self.server, HOME, [Source(HOME), Source(THREAD)])

    def text(self):
        return " ".join(self.rng.choices(WORDS, k=self.rng.randint(0, 5)))

    def recent_message(self):
        return self.rng.choice(list(self.on_discord.values())[-self.rng.choice([1, 3, 100]) :])

    def announce(self, event):
        self.sent.append(event)
        if self.rng.random() < 0.4:
            self.delayed.append(event)
        else:
            self.server.post(event)

    async def create(self):
        time, author = next(self.clock), self.rng.choice(MEMBERS)
        key, place = (time - history.DISCORD_EPOCH) << 22, self.rng.choice([(HOME, None), (THREAD, HOME)])
        self.on_discord[key] = Message(key, self.text(), author, time, *place)
        if self.paused or author in self.opted_out:
            self.kept_out.add(key)
        self.announce(self.on_discord[key])

    async def edit(self):
        if self.on_discord:
            message = self.recent_message()._replace(text=self.text(), edited=next(self.clock))
            self.on_discord[message.key] = message
            self.announce(message)

    async def delete(self):
        if self.on_discord:
            self.announce(Deletion(self.on_discord.pop(self.recent_message().key).key))

    async def repeat_or_reorder(self):
        if self.sent:
            self.server.post(self.rng.choice(self.sent))

    async def read_history(self):
        """Fetch a page, or commit the one fetched earlier, which may be stale by now."""
        if self.page_under_way:
            await history.commit(self.server, *self.page_under_way)
            self.page_under_way = None
        elif request := await history.next_request(self.server):
            found = [one for one in self.on_discord.values() if one.channel == request.stream.channel]
            page = [one for one in found if one.key > request.stream.cursor][:PAGE_SIZE]
            self.page_under_way = request, Page(page, page[-1].key if page else 0, len(page) < PAGE_SIZE)

    async def restart(self):
        """The delayed events are lost."""
        await self.service.close()
        self.new_session()
        await self.catch_up()

    async def resync(self):
        await history.start_over(self.server)
        await self.catch_up()

    async def erase(self):
        member = self.rng.choice(MEMBERS)
        self.kept_out |= {key for key, message in self.on_discord.items() if message.author == member}
        if self.rng.random() < 0.5:
            await forgetting.erase(self.server, Erasure.member(member, next(self.clock)))
        else:
            await forgetting.erase(self.server, Erasure.opt_out(member))
            self.opted_out.add(member)

    async def opt_in(self):
        if self.opted_out:
            await privacy.opt_in(self.server, self.opted_out.pop(), next(self.clock))

    async def pause_or_resume(self):
        await (moderation.resume if self.paused else moderation.pause)(self.server, next(self.clock))
        self.paused = not self.paused

    async def close_or_open(self):
        self.closed = not self.closed
        await channels.review(self.server, lambda role, channel: "private" if self.closed else None)
        await self.catch_up()

    async def check(self):
        """Let everything under way arrive, then compare. The model that this loads must follow from here on."""
        if self.closed:
            await self.compare({})
            await self.close_or_open()
        if self.paused:
            await self.pause_or_resume()
        while self.delayed:
            self.server.post(self.delayed.pop())
        while self.page_under_way or await history.next_request(self.server):
            await self.read_history()
        await self.compare(
            {key: one.text for key, one in self.on_discord.items() if one.text and key not in self.kept_out}
        )

    async def compare(self, remaining):
        async with self.server.reading() as database:
            assert dict(await database.rows("SELECT key, text FROM message")) == remaining
            stored = dict(await database.rows("SELECT * FROM ngram"))
            loaded = (await self.server.models.current(database)).words
        assert stored == Counter(longest_ngrams(remaining.values(), ORDER))
        fresh = NgramModel(ORDER)
        fresh.learn([text.split() for text in remaining.values()])
        for length in range(1, ORDER + 1):
            for ngram in itertools.product(WORDS, repeat=length):
                assert loaded.count(ngram) == fresh.count(ngram)


async def walk(folder, rng):
    live = LiveServer(folder, rng)
    try:
        await channels.enable(live.server, HOME, 0)
        await live.catch_up()
        for step in [*rng.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS), "check"]:
            note(step)
            await getattr(live, step)()
    finally:
        await live.service.close()


@settings(max_examples=8, phases=[Phase.generate])
@given(st.integers())
def test_the_counts_always_equal_those_of_a_fresh_model(seed):
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(walk(Path(folder), random.Random(seed)))
