"""What the fake server holds, in the shapes that Discord sends."""

import time
from datetime import UTC, datetime

APP, GUILD, CHANNEL, ALICE, BOB = (str(10**18 + (number << 22)) for number in range(1, 6))  # Alice owns the server
TOKEN = "fake-token-for-loopback"

# View, send, embed, attach, read history, use commands, send in threads.
EVERYONE = sum(1 << bit for bit in (10, 11, 14, 15, 16, 31, 38))
OWNER = (1 << 53) - 1  # an interaction spells out every permission that its member holds
CONTENT_INTENT_ALLOWED = 1 << 19  # an application's flag
_EPOCH = 1_420_070_400_000


def now():
    return datetime.now(UTC).isoformat()


def user(id):
    return {"id": id, "username": f"u{id[-4:]}", "discriminator": "0", "avatar": None, "bot": id == APP}


def member(id):
    return {"user": user(id), "roles": [], "joined_at": now(), "flags": 0}


class State:
    """Nothing here is announced to the bot, so it serves to seed a history. Keywords override a payload's fields."""

    def __init__(self):
        self._last_id = 0
        self.app_flags = CONTENT_INTENT_ALLOWED
        self.commands, self.messages, self.uploads = {}, {}, {}
        self.channel = {
            "id": CHANNEL,
            "guild_id": GUILD,
            "type": 0,
            "name": "general",
            "position": 0,
            "permission_overwrites": [],
        }
        self.channels = {CHANNEL: self.channel}  # threads too
        self.guild = {
            "id": GUILD,
            "name": "Test",
            "owner_id": ALICE,
            "unavailable": False,
            "member_count": 3,
            "threads": [],
            "channels": [self.channel],
            "members": [member(APP)],
            "roles": [{"id": GUILD, "name": "@everyone", "permissions": str(EVERYONE)}],
        }

    def snowflake(self):
        self._last_id = max(self._last_id + 1, int(time.time() * 1000 - _EPOCH) << 22)
        return str(self._last_id)

    def message(self, content="", author=ALICE, *, store=True, **fields):
        message = {
            "id": self.snowflake(),
            "channel_id": CHANNEL,
            "author": user(author),
            "content": content,
            "type": 0,
            "timestamp": now(),
            "edited_timestamp": None,
            "mentions": [],
            "mention_roles": [],
            **fields,
        }
        if store:
            self.messages[message["id"]] = message
            if channel := self.channels.get(message["channel_id"]):
                channel["last_message_id"] = max(channel.get("last_message_id", "0"), message["id"], key=int)
        return message

    def thread(self, name, *, archived=False, **fields):
        """A public thread, or with type=12 a private one."""
        thread = {
            "id": self.snowflake(),
            "guild_id": GUILD,
            "parent_id": CHANNEL,
            "owner_id": ALICE,
            "type": 11,
            "name": name,
            "message_count": 0,
            "member_count": 1,
            "thread_metadata": {"archived": archived, "auto_archive_duration": 60, "archive_timestamp": now()},
            **fields,
        }
        self.channels[thread["id"]] = thread
        if not archived:
            self.guild["threads"].append(thread)
        return thread
