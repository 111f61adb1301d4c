"""Whatever happens, in whatever order, the counts equal those of the messages that should remain.

The machine plays Discord, and keeps its own account of what it has told the bot.
"""

import asyncio
import itertools
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

from bot.messages import Deletion, Message
from bot.service import Service, channels, forgetting, history, moderation, privacy
from bot.service.forgetting import Erasure
from bot.service.history import Page, Source
from bot.settings import Settings
from bot.store.ngrams import longest_ngrams
from lm import NgramModel

HOME, THREAD, PAGE_SIZE, ORDER = 1, 2, 2, 3
WORDS = ["tea", "rice", "soup"]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=4).map(" ".join)
MEMBERS = st.sampled_from([10, 11])
PICK = st.integers(0, 30)


class LiveServer(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.loop = asyncio.new_event_loop()
        self.run = self.loop.run_until_complete
        self.clock = itertools.count(history.DISCORD_EPOCH + 1000, 10)
        self.on_discord = {}  # key -> the message as it stands
        self.kept_out = set()
        self.opted_out = set()
        self.paused = self.closed = False
        self.sent = []  # every event of this session; any of them may come again
        self.delayed = []
        self.page_under_way = None
        self.service = None
        self.start()
        self.run(channels.enable(self.server, HOME, 0))
        self.catch_up()

    def start(self):
        self.service = Service(Settings(data=self.folder, order=ORDER))
        self.server = self.service.server(1)

    def teardown(self):
        try:
            self.check()
        finally:
            self.run(self.service.close())
            self.loop.close()
            shutil.rmtree(self.folder)

    def catch_up(self):
        self.run(history.plan(self.server, HOME, [Source(HOME), Source(THREAD)]))

    def deliver(self, event):
        async def post():
            self.server.post(event)

        self.run(post())

    def announce(self, event, delayed):
        self.sent.append(event)
        if delayed:
            self.delayed.append(event)
        else:
            self.deliver(event)

    def pick(self, number):
        return list(self.on_discord.values())[number % len(self.on_discord)]

    @rule(text=TEXTS, author=MEMBERS, channel=st.sampled_from([HOME, THREAD]), delayed=st.booleans())
    def create(self, text, author, channel, delayed):
        time = next(self.clock)
        key = (time - history.DISCORD_EPOCH) << 22
        self.on_discord[key] = Message(key, text, author, time, channel, HOME if channel == THREAD else None)
        if self.paused or author in self.opted_out:
            self.kept_out.add(key)
        self.announce(self.on_discord[key], delayed)

    @rule(texts=st.lists(TEXTS.filter(bool), min_size=2, max_size=4), author=MEMBERS, delayed=st.booleans())
    def chatter(self, texts, author, delayed):
        for text in texts:
            self.create(text, author, HOME, delayed)

    @precondition(lambda self: self.on_discord)
    @rule(number=PICK, text=TEXTS, delayed=st.booleans())
    def edit(self, number, text, delayed):
        message = self.pick(number)._replace(text=text, edited=next(self.clock))
        self.on_discord[message.key] = message
        self.announce(message, delayed)

    @precondition(lambda self: self.on_discord)
    @rule(number=PICK, delayed=st.booleans())
    def delete(self, number, delayed):
        self.announce(Deletion(self.on_discord.pop(self.pick(number).key).key), delayed)

    @precondition(lambda self: self.sent)
    @rule(number=PICK)
    def repeat_or_reorder(self, number):
        self.deliver(self.sent[number % len(self.sent)])

    @rule()
    def read_history(self):
        """Fetch a page, or commit the one fetched earlier, which may be stale by now."""
        if self.page_under_way:
            self.run(history.commit(self.server, *self.page_under_way))
            self.page_under_way = None
        elif request := self.run(history.next_request(self.server)):
            stream = request.stream
            found = [one for one in self.on_discord.values() if one.channel == stream.channel]
            page = [one for one in found if one.key > stream.cursor][:PAGE_SIZE]
            self.page_under_way = request, Page(page, page[-1].key if page else 0, len(page) < PAGE_SIZE)

    @rule(member=MEMBERS, opt_out=st.booleans())
    def erase(self, member, opt_out):
        erasure = Erasure.opt_out(member) if opt_out else Erasure.member(member, next(self.clock))
        self.run(forgetting.erase(self.server, erasure))
        self.kept_out |= {key for key, message in self.on_discord.items() if message.author == member}
        if opt_out:
            self.opted_out.add(member)

    @precondition(lambda self: self.opted_out)
    @rule()
    def opt_in(self):
        self.run(privacy.opt_in(self.server, self.opted_out.pop(), next(self.clock)))

    @rule()
    def pause_or_resume(self):
        self.run((moderation.resume if self.paused else moderation.pause)(self.server, next(self.clock)))
        self.paused = not self.paused

    @rule()
    def close_or_open_the_channel(self):
        self.closed = not self.closed
        self.run(channels.review(self.server, lambda role, channel: "private" if self.closed else None))
        self.catch_up()

    @rule()
    def resync(self):
        self.run(history.start_over(self.server))
        self.catch_up()

    @rule()
    def restart(self):
        """The delayed events are lost."""
        self.run(self.service.close())
        self.sent, self.delayed, self.page_under_way = [], [], None
        self.start()
        self.catch_up()

    @rule()
    def check(self):
        """Let everything under way arrive, then compare. It also loads the model, which must follow from here on."""
        if self.paused:
            self.pause_or_resume()
        while self.delayed:
            self.deliver(self.delayed.pop())
        while self.page_under_way or self.run(history.next_request(self.server)):
            self.read_history()
        remaining = {key: one.text for key, one in self.on_discord.items() if one.text and key not in self.kept_out}
        self.run(self.compare({} if self.closed else remaining))

    async def compare(self, remaining):
        async with self.server.reading() as database:
            assert dict(await database.rows("SELECT key, text FROM message")) == remaining
            assert dict(await database.rows("SELECT * FROM ngram")) == Counter(
                longest_ngrams(remaining.values(), ORDER)
            )
            loaded = (await self.server.models.current(database)).words
        fresh = NgramModel(ORDER)
        fresh.learn([text.split() for text in remaining.values()])
        for length in range(1, ORDER + 1):
            for ngram in itertools.product(WORDS, repeat=length):
                assert loaded.count(ngram) == fresh.count(ngram)


LiveServer.TestCase.settings = settings(max_examples=25, stateful_step_count=40)
TestLiveServer = LiveServer.TestCase
