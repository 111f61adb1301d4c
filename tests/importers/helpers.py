import io
import json
from pathlib import Path

from bot.importers.entries import Options
from bot.importers.sources import Upload
from bot.importers.staging import Stage
from bot.service import importing

SAMPLES = Path(__file__).with_name("samples")  # model-written; each holds SAID
SAID = ["今天早上吃锅包肉", "好的", "see you at noon, then", "好的", "周末去爬山\n记得带水"]


def sample(name):
    return (SAMPLES / name).read_text("utf-8")


def upload(content, name="chat"):
    """Bytes, text, or something to write as JSON."""
    if not isinstance(content, bytes | str):
        content = json.dumps(content, ensure_ascii=False, indent=1)
    return Upload(name, io.BytesIO(content.encode() if isinstance(content, str) else content))


def staged(content, name="chat", **options):
    stage = Stage(Options(**options), io.BytesIO())
    stage.read([content if isinstance(content, Path) else upload(content, name)], [], lambda _done: None)
    return stage


def read(content, name="chat", **options):
    return [message for block in staged(content, name, **options).blocks() for message in block]


def texts(content, name="chat", **options):
    return [message.text for message in read(content, name, **options)]


async def bring(server, content, name="chat", progress=None, **options):
    with await importing.check(server, [upload(content, name)], Options(**options)) as checked:
        return await importing.commit(checked, progress)


async def contents(server):
    """The messages and the n-gram counts."""
    async with server.reading() as database:
        messages = await database.rows("SELECT text FROM message ORDER BY text")
        return [text for (text,) in messages], dict(await database.rows("SELECT * FROM ngram"))
