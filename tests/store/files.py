"""Looking at a server's file, and changing it, behind the service's back."""

import sqlite3
from contextlib import closing, contextmanager

from benchmarks.chatter import CHANNEL
from bot.messages import Message, now
from bot.service import channels


def sql(path, statement, *parameters):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement, parameters).fetchall()


def texts(path):
    return [text for (text,) in sql(path, "SELECT text FROM message ORDER BY seq")]


@contextmanager
def write_lock(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


def said(key, text, **fields):
    return Message(key, text, **{"author": 7, "time": now(), "channel": CHANNEL, **fields})


async def listening(server, *messages):
    """Enable the channel, and hear these texts under the ids 1, 2 and so on."""
    await channels.enable(server, CHANNEL, since=0)
    for key, text in enumerate(messages, 1):
        server.post(said(key, text))
    await server.flush()
    return server


async def counts(server, *words):
    """By the model in memory."""
    return await server.ask(lambda knowledge: [knowledge.server.words.count([word]) for word in words])
