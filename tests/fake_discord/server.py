"""What a test does: members post, edit, delete and run commands."""

import asyncio

from aiohttp import web

from tests.fake_discord.gateway import Gateway
from tests.fake_discord.payloads import ALICE, APP, EVERYONE, GUILD, OWNER, State, member, now
from tests.fake_discord.rest import Exchange, Rest

COMMAND, AUTOCOMPLETE = 2, 4
_RESOLVED = {6: "users", 7: "channels", 11: "attachments"}  # by an option's type


async def until(condition, seconds=60):
    """The limit only ends a test that would hang."""
    async with asyncio.timeout(seconds):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.005)


class FakeDiscord(State):
    """Use it as `async with FakeDiscord() as fake`."""

    def __init__(self):
        super().__init__()
        self.gateway, self.rest = Gateway(self), Rest(self)

    async def __aenter__(self):
        app = web.Application(client_max_size=25 << 20)
        app.add_routes([web.get("/gateway", self.gateway.serve), web.route("*", "/api/v10/{path:.*}", self.rest.serve)])
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.port = self._runner.addresses[0][1]
        self.gateway_url = f"ws://127.0.0.1:{self.port}/gateway"
        return self

    async def __aexit__(self, *_exception):
        await self._runner.cleanup()

    def attachment(self, filename, data):
        key = self.snowflake()
        self.uploads[key] = data
        url = f"http://127.0.0.1:{self.port}/api/v10/cdn/{key}"
        return {"id": key, "filename": filename, "size": len(data), "url": url, "proxy_url": url}

    async def say(self, content, author=ALICE, **fields):
        message = self.message(content, author, **fields)
        await self.gateway.dispatch("MESSAGE_CREATE", {"member": member(author), **message})
        return message

    async def edit(self, message, content):
        message.update(content=content, edited_timestamp=now())
        await self.gateway.dispatch("MESSAGE_UPDATE", {"member": member(message["author"]["id"]), **message})

    async def delete(self, *messages):
        ids, place = [self.messages.pop(one["id"])["id"] for one in messages], {"channel_id": messages[0]["channel_id"]}
        if len(ids) == 1:
            await self.gateway.dispatch("MESSAGE_DELETE", {**place, "id": ids[0]})
        else:
            await self.gateway.dispatch("MESSAGE_DELETE_BULK", {**place, "ids": ids})

    async def interact(self, kind, data, *, author=ALICE, responses=1, **fields):
        """Wait for that many calls from the bot, and return the list of them, which may go on growing."""
        id = self.snowflake()
        exchange = self.rest.exchanges[id] = Exchange(fields.get("message"))
        payload = {
            "id": id,
            "token": id,
            "application_id": APP,
            "type": kind,
            "data": data,
            "version": 1,
            "context": 0,
            "locale": "en-US",
            "guild_locale": "en-US",
            "channel": self.channel,
            "member": {**member(author), "permissions": str(OWNER if author == ALICE else EVERYONE)},
            "app_permissions": str(EVERYONE),
            "attachment_size_limit": 10 << 20,
            "authorizing_integration_owners": {"0": GUILD},
            **fields,
        }
        await self.gateway.dispatch("INTERACTION_CREATE", payload)
        await until(lambda: len(exchange.calls) >= responses)
        return exchange.calls

    async def slash(self, name, options=None, *, focused=None, **keywords):
        """Run "command" or "group command". With an option's name as `focused`, it is an autocomplete."""
        root, *path = name.split()
        spec, resolved = self.commands[root], {}
        data = node = {"id": spec["id"], "name": root, "type": 1, "resolved": resolved}
        for part in path:
            spec = next(option for option in spec["options"] if option["name"] == part)
            node["options"] = [{"name": part, "type": spec["type"]}]
            node = node["options"][0]
        types, node["options"] = {option["name"]: option["type"] for option in spec.get("options", [])}, []
        for key, value in (options or {}).items():
            if table := _RESOLVED.get(types[key]):
                resolved.setdefault(table, {})[value["id"]] = {"permissions": str(EVERYONE), **value}
                value = value["id"]
            node["options"].append({"name": key, "type": types[key], "value": value, "focused": key == focused})
        return await self.interact(AUTOCOMPLETE if focused else COMMAND, data, **keywords)

    async def ask(self, name, *, author=ALICE, **options):
        """Run a command, and return the text of its first reply that has any."""
        calls = await self.slash(name, options, author=author)
        await until(lambda: any(call.data.get("content") for call in calls))
        return next(call.data["content"] for call in calls if call.data.get("content"))
