"""Kill a process at random moments of each kind of writing, then see that its files are sound and lack nothing.

    python -m benchmarks.faults [--kills 100] [--seed 1]

The victim does one step after another for ever, and prints each step's number once the service has returned.
Afterwards every step that it printed must be there, and the one under way whole or not at all.
"""

import argparse
import asyncio
import itertools
import shutil
import sqlite3
import sys
import tempfile
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import closing, redirect_stdout
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks.chatter import AUTHORS, CHANNEL, message
from bot.messages import Deletion, now
from bot.service import Server, Service, channels, forgetting, history, importing, learning, maintenance
from bot.settings import ORDERS, Settings
from bot.store.database import APPLICATION_ID, MIGRATIONS
from bot.terminal import build_parser
from lm.text import UNITS

BASE = range(-2000, 0)  # the keys that every run starts with
STEP = 100  # messages
FILE_LINES = 1500
_SHAPES = list(itertools.product(ORDERS, UNITS))


class Work(NamedTuple):
    step: Callable[[Server, int], Awaitable[None]]
    is_intact: Callable[[Server, int], Awaitable[bool]]  # given the number of the last step that returned


def _keys_of(step: int) -> range:
    return range((step - 1) * STEP + 1, step * STEP + 1)


async def _stored(server: Server) -> dict[int, str]:
    async with server.reading() as database:
        return dict(await database.rows("SELECT key, text FROM message"))


async def _post(server: Server, step: int) -> None:
    keys = _keys_of(step)
    for key in keys:
        server.post(message(key))
    await server.flush()
    server.post(Deletion(keys[0]))
    server.post(message(keys[1])._replace(text="改过了", edited=now()))
    await server.flush()


async def _has_posts(server: Server, done: int) -> bool:
    stored = await _stored(server)
    return stored.keys() >= set(BASE) and all(
        keys[0] not in stored and stored.get(keys[1]) == "改过了" and stored.keys() >= set(keys[2:])
        for keys in map(_keys_of, range(1, done + 1))
    )


async def _read_page(server: Server, step: int) -> None:
    if step == 1:
        await history.plan(server, CHANNEL, [history.Source(CHANNEL)])
    if request := await history.next_request(server):
        keys = _keys_of(step)
        await history.commit(server, request, history.Page(list(map(message, keys)), keys[-1], is_final=False))


async def _has_pages(server: Server, done: int) -> bool:
    request = await history.next_request(server)
    cursor = request.stream.cursor if request else 0
    return cursor >= done * STEP and (await _stored(server)).keys() == {*BASE, *range(1, cursor + 1)}


async def _import(server: Server, step: int) -> None:
    importing.BATCH_SIZE = 10_000  # several transactions a file
    path = server.service.settings.data / f"{step}.txt"
    path.write_text("\n".join(message(step * FILE_LINES + line).text for line in range(FILE_LINES)), "utf-8")
    arguments = build_parser().parse_args(["learn", str(path)])
    with redirect_stdout(None):
        await arguments.handler(server.service, arguments)


async def _has_whole_files(server: Server, done: int) -> bool:
    await importing.undo_abandoned(server)
    return len(await _stored(server)) - len(BASE) in (done * FILE_LINES, (done + 1) * FILE_LINES)


async def _erase(server: Server, step: int) -> None:
    await forgetting.erase(server, forgetting.Erasure.member(step, now()))


async def _lacks_members(server: Server, done: int) -> bool:
    expected = [{key for key in BASE if 1 + key % AUTHORS > last} for last in (done, done + 1)]
    return set(await _stored(server)) in expected


async def _reindex(server: Server, step: int) -> None:
    await maintenance.reindex(server, *_SHAPES[step % len(_SHAPES)])


async def _has_a_shape(server: Server, done: int) -> bool:
    found = await maintenance.describe(server)
    before = _SHAPES[done % len(_SHAPES)] if done else (Settings.order, Settings.unit)
    return found.messages == len(BASE) and found[1:3] in (before, _SHAPES[(done + 1) % len(_SHAPES)])


async def _migrate(server: Server, step: int) -> None:
    data, old = server.service.settings.data, server.service.server(step)
    shutil.copy(data / "first-release", draft := data / "draft")
    draft.replace(old.path)
    await maintenance.describe(old)


async def _has_old_files(server: Server, done: int) -> bool:
    servers = server.service.stored_servers()
    return len(servers) > done and all([len(await _stored(one)) == len(BASE) for one in servers])


WORKS = {
    "live": Work(_post, _has_posts),
    "history": Work(_read_page, _has_pages),
    "import": Work(_import, _has_whole_files),
    "erasure": Work(_erase, _lacks_members),
    "reindex": Work(_reindex, _has_a_shape),
    "migration": Work(_migrate, _has_old_files),
}


def _write_first_release(path: Path, source: Path) -> None:
    """The same messages in a file that has had the first migration only."""
    with closing(sqlite3.connect(path, isolation_level=None)) as old:
        old.executescript(MIGRATIONS[0].read_text("utf-8"))
        old.execute("ATTACH ? AS new", (str(source),))
        for table in ("model", "message", "ngram"):
            old.execute(f"INSERT INTO {table} SELECT * FROM new.{table}")
        old.executescript(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 1")
    path.chmod(0o600)


async def prepare(base: Path) -> None:
    async with Service(Settings(data=base)) as service:
        server = service.server("local")
        await channels.enable(server, CHANNEL, since=0)
        await learning.learn(server, list(map(message, BASE)), learning.TYPED)
    _write_first_release(base / "first-release", server.path)


async def _be_victim(kind: str, data: Path) -> None:
    async with Service(Settings(data=data)) as service:
        for step in itertools.count(1):
            await WORKS[kind].step(service.server("local"), step)
            print(step, flush=True)


async def kill_once(kind: str, base: Path, data: Path, delay: float) -> list[str]:
    """Kill that long after the first step, which loads the libraries. Returns what is wrong afterwards."""
    shutil.copytree(base, data)
    command = [sys.executable, "-m", "benchmarks.faults", "--victim", kind, str(data)]
    victim = await asyncio.create_subprocess_exec(*command, stdout=-1, cwd=Path(__file__).parent.parent)
    assert victim.stdout is not None
    try:
        first = await victim.stdout.readline()
        await asyncio.sleep(delay)
    finally:
        if victim.returncode is None:
            victim.kill()
    done = len((first + await victim.stdout.read()).split())
    problems = [] if await victim.wait() == -9 and done else ["the victim ended by itself"]
    async with Service(Settings(data=data)) as service:
        for server in service.stored_servers():
            problems += (await maintenance.check(server)).problems
        if not await WORKS[kind].is_intact(local := service.server("local"), done):
            problems.append(f"the messages are not those of step {done} or the next")
        return problems + (await maintenance.check(local)).problems  # again, since an import may have been undone


async def _run(kills: int, seed: int) -> int:
    random, tried, failed = Random(seed), Counter[str](), Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        await prepare(base := Path(scratch, "base"))
        for kind in itertools.islice(itertools.cycle(WORKS), kills):
            problems = await kill_once(kind, base, data := Path(scratch, "data"), random.uniform(0, 0.5))
            shutil.rmtree(data)
            tried[kind] += 1
            failed[kind] += bool(problems)
            for problem in problems:
                print(f"{kind}: {problem}", file=sys.stderr)
    print("| Work | Kills | Failures |\n|---|--:|--:|")
    for kind, times in tried.items():
        print(f"| {kind} | {times} | {failed[kind]} |")
    return int(failed.total() > 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faults", description=__doc__.partition("\n")[0])
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--victim", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.victim:
        asyncio.run(_be_victim(options.victim[0], Path(options.victim[1])))
    sys.exit(asyncio.run(_run(options.kills, options.seed)))
