"""The HTTP side: the routes that the bot calls, and Discord's limits on what it sends."""

import asyncio
import json
import time
from dataclasses import dataclass, field

from aiohttp import web

from tests.fake_discord.payloads import ALICE, APP, TOKEN, member, now, user

THINKING, DEFERRED_UPDATE, UPDATE, CHOICES, MODAL = 5, 6, 7, 8, 9  # kinds of first response
DEADLINE_SECONDS = 3


@dataclass
class Call:
    method: str
    path: str
    query: dict
    body: dict
    files: dict
    status: int = 0
    page: list | None = None  # the history that it was given
    data: dict | None = None  # of a response to an interaction
    latency: float | None = None  # seconds since that interaction


@dataclass
class Exchange:
    """One interaction, and what the bot has done with it."""

    original: dict | None
    start: float = field(default_factory=time.perf_counter)
    calls: list[Call] = field(default_factory=list)
    acknowledged: bool = False


def _json(data, status=200, **headers):
    """discord.py wants exactly this content type, with no charset."""
    headers["Content-Type"] = "application/json"
    return web.Response(body=json.dumps(data).encode(), status=status, headers=headers)


def _error(status, code, message):
    return _json({"code": code, "message": message}, status)


def _visible(data):
    return {key: data[key] for key in ("content", "embeds", "components") if data.get(key) is not None}


def _passes_a_limit(data, files):
    choices = data.get("choices", [])
    return (
        len(data.get("content") or "") > 2000
        or len(choices) > 25
        or len(files) > 10
        or any(len(file) > 10 << 20 for file in files.values())
        or any(not 1 <= len(choice["name"].strip()) <= 100 or len(str(choice["value"])) > 100 for choice in choices)
    )


class Rest:
    def __init__(self, state):
        self._state = state
        self.exchanges = {}  # by the interaction's token
        self.calls = []
        self.unknown = []  # calls to routes that the fake lacks
        self.faults = []  # statuses for the next history requests
        self.lag = 0  # seconds that a history page is under way after it was read

    async def serve(self, request):
        files, raw = {}, None
        if request.content_type.startswith("multipart/"):
            form = await request.post()
            raw = form["payload_json"]
            files = {part.filename: part.file.read() for part in form.values() if isinstance(part, web.FileField)}
        body = json.loads(raw or await request.read() or "{}")
        call = Call(request.method, request.match_info["path"], dict(request.query), body, files)
        self.calls.append(call)
        if request.headers.get("Authorization", f"Bot {TOKEN}") != f"Bot {TOKEN}":
            response = _error(401, 0, "401: Unauthorized")
        else:
            response = self._route(call)
        call.status = response.status
        if call.page is not None:
            await asyncio.sleep(self.lag)
        return response

    def _route(self, call):
        state = self._state
        match call.method, call.path.split("/"):
            case "GET", ["users", "@me"]:
                return _json(user(APP))
            case "GET", ["oauth2", "applications", "@me"]:
                blank = dict.fromkeys(("description", "icon", "bot_public", "bot_require_code_grant", "verify_key"))
                return _json({**blank, "id": APP, "name": "bot", "owner": user(ALICE), "flags": state.app_flags})
            case "GET", ["gateway", "bot"]:
                return _json({"url": state.gateway_url, "shards": 1, "session_start_limit": {}})
            case "GET", ["cdn", key]:
                return web.Response(body=state.uploads[key])
            case "PUT", ["applications", _, "commands"]:
                added = {"description": "", "application_id": APP}
                state.commands = {one["name"]: {**added, **one, "id": state.snowflake()} for one in call.body}
                return _json(list(state.commands.values()))
            case "GET", ["applications", _, "commands"]:
                return _json(list(state.commands.values()))
            case "GET", ["guilds", _]:
                return _json(state.guild)
            case "GET", ["guilds", _, "channels"]:
                return _json(state.guild["channels"])
            case "GET", ["guilds", _, "members", id]:
                return _json(member(id))
            case "GET", ["guilds", _, "threads", "active"]:
                return _json({"threads": state.guild["threads"], "members": []})
            case "GET", ["channels", id]:
                return _json(state.channels[id]) if id in state.channels else _error(404, 10003, "Unknown Channel")
            case "GET", ["channels", id, "threads", "archived", kind]:
                return self._archived_threads(id, kind == "private", call.query)
            case "GET", ["channels", id, "messages"]:
                return self._history(id, call)
            case ("POST", ["channels", _, "typing"]) | ("DELETE", ["webhooks", _, _, "messages", _]):
                return web.Response(status=204)
            case "POST" | "PATCH", ["channels", *_] if _passes_a_limit(call.body, call.files):
                return _error(400, 50035, "Invalid Form Body")
            case "POST", ["channels", id, "messages"]:
                return _json(state.message(author=APP, channel_id=id, **_visible(call.body)))
            case _, ["channels", channel, "messages", id]:
                return self._one_message(channel, id, call)
            case "GET", ["webhooks", _, token, "messages", "@original"]:
                original = self.exchanges[token].original
                return _json(original) if original else _error(404, 10015, "Unknown Webhook")
            case "POST", ["interactions", _, token, "callback"]:
                return self._first_response(self.exchanges[token], call)
            case "POST" | "PATCH", ["webhooks", _, token, *tail]:
                return self._later_response(self.exchanges[token], call, tail[-1] if tail else None)
        self.unknown.append(call)
        return _error(501, 0, "The fake has no such route")

    def _archived_threads(self, parent, private, query):
        found = [
            thread
            for thread in reversed(self._state.channels.values())
            if thread.get("parent_id") == parent
            and thread["thread_metadata"]["archived"]
            and (thread["type"] == 12) == private
            and thread["thread_metadata"]["archive_timestamp"] < query.get("before", "9")
        ]
        limit = int(query.get("limit", 50))
        return _json({"threads": found[:limit], "members": [], "has_more": len(found) > limit})

    def _history(self, channel, call):
        if self.faults:  # discord.py does not retry a 429 that lacks Via
            return _json({"message": "injected", "code": 0, "retry_after": 0.2}, self.faults.pop(0), Via="fake")
        messages, query = self._state.messages, call.query
        after, before = int(query.get("after", 0)), int(query.get("before", 1 << 64))
        limit = min(int(query.get("limit", 50)), 100)
        ids = sorted(
            int(id) for id, one in messages.items() if one["channel_id"] == channel and after < int(id) < before
        )
        call.page = [messages[str(id)] for id in reversed(ids[:limit] if "after" in query else ids[-limit:])]
        return _json(call.page)

    def _one_message(self, channel, id, call):
        message = self._state.messages.get(id)
        if message is None or message["channel_id"] != channel:
            return _error(404, 10008, "Unknown Message")
        if call.method == "DELETE":
            del self._state.messages[id]
            return web.Response(status=204)
        if call.method == "PATCH":
            message.update(_visible(call.body), edited_timestamp=now())
        return _json(message)

    def _note(self, exchange, call, data):
        call.data, call.latency = data, time.perf_counter() - exchange.start
        exchange.calls.append(call)

    def _first_response(self, exchange, call):
        kind, receipt = call.body["type"], {"interaction": {"id": call.path.split("/")[1]}}
        self._note(exchange, call, call.body.get("data") or {})
        if exchange.acknowledged:
            return _error(400, 40060, "Interaction has already been acknowledged")
        if call.latency > DEADLINE_SECONDS:
            return _error(404, 10062, "Unknown interaction")
        if _passes_a_limit(call.data, call.files):
            return _error(400, 50035, "Invalid Form Body")
        exchange.acknowledged = True
        if kind in (DEFERRED_UPDATE, CHOICES, MODAL):
            return _json(receipt)
        if kind != UPDATE:
            exchange.original = self._state.message("", APP, store=False, flags=call.data.get("flags", 0))
        exchange.original.update(_visible(call.data), loading=kind == THINKING)
        receipt["interaction"]["response_message_id"] = exchange.original["id"]
        return _json({**receipt, "resource": {"type": kind, "message": exchange.original}})

    def _later_response(self, exchange, call, target):
        self._note(exchange, call, call.body)
        if not exchange.acknowledged:
            return _error(404, 10015, "Unknown Webhook")
        if _passes_a_limit(call.data, call.files):
            return _error(400, 50035, "Invalid Form Body")
        message = exchange.original
        if target != "@original" and not (message and message.get("loading")):  # else it takes the placeholder's place
            named = {"id": target} if target else {}
            message = self._state.message("", APP, store=False, flags=call.data.get("flags", 0), **named)
        message.update(_visible(call.data), loading=False)
        return _json(message)
