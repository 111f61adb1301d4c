"""The websocket side: sessions, shards and the replay of missed events."""

import json
from dataclasses import dataclass, field

from aiohttp import web

from tests.fake_discord.payloads import APP, CONTENT_INTENT_ALLOWED, GUILD, user

DISPATCH, HEARTBEAT, IDENTIFY, RESUME, RECONNECT, INVALID_SESSION, HELLO, HEARTBEAT_ACK = 0, 1, 2, 6, 7, 9, 10, 11
CONTENT_INTENT = 1 << 15
DISALLOWED_INTENTS = 4014


@dataclass
class Session:
    socket: web.WebSocketResponse | None
    intents: int
    has_guild: bool
    log: list[str] = field(default_factory=list)

    async def push(self, event, data):
        frame = json.dumps({"op": DISPATCH, "t": event, "s": len(self.log) + 1, "d": data})
        self.log.append(frame)
        if self.socket is not None and not self.socket.closed:
            try:
                await self.socket.send_str(frame)
            except ConnectionError:  # the bot was killed
                self.socket = None


class Gateway:
    def __init__(self, state):
        self._state = state
        self.sessions = {}  # by shard

    async def dispatch(self, event, data):
        for session in list(self.sessions.values()):
            if session.has_guild:
                await session.push(event, {"guild_id": GUILD, **data})

    async def drop(self, *, resumable=True):
        """Cut the connection. Events meanwhile are replayed if it is resumable, and else lost."""
        for shard, session in list(self.sessions.items()):
            socket, session.socket = session.socket, None
            if not resumable:
                del self.sessions[shard]
            await socket.send_json({"op": RECONNECT} if resumable else {"op": INVALID_SESSION, "d": False})

    async def serve(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)  # text frames: discord.py inflates only binary ones
        await socket.send_json({"op": HELLO, "d": {"heartbeat_interval": 41250}})
        async for frame in socket:
            packet = frame.json()
            if packet["op"] == HEARTBEAT:
                await socket.send_json({"op": HEARTBEAT_ACK})
            elif packet["op"] == IDENTIFY:
                await self._identify(socket, packet["d"])
            elif packet["op"] == RESUME:
                await self._resume(socket, packet["d"])
        return socket

    async def _identify(self, socket, data):
        if data["intents"] & CONTENT_INTENT and not self._state.app_flags & CONTENT_INTENT_ALLOWED:
            await socket.close(code=DISALLOWED_INTENTS)
            return
        shard, count = data.get("shard", [0, 1])
        session = self.sessions[shard] = Session(socket, data["intents"], (int(GUILD) >> 22) % count == shard)
        greeting = {
            "v": 10,
            "user": user(APP),
            "session_id": str(shard),
            "shard": [shard, count],
            "resume_gateway_url": self._state.gateway_url,
            "application": {"id": APP, "flags": self._state.app_flags},
            "guilds": [{"id": GUILD, "unavailable": True}] * session.has_guild,
        }
        await session.push("READY", greeting)
        if session.has_guild:
            await session.push("GUILD_CREATE", self._state.guild)

    async def _resume(self, socket, data):
        session, sent = self.sessions[int(data["session_id"])], data["seq"]
        while sent < len(session.log):  # the log may grow meanwhile
            await socket.send_str(session.log[sent])
            sent += 1
        session.socket = socket
        await session.push("RESUMED", {})
