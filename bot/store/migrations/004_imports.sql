-- `finished` is NULL while an import is learned or undone, by the process that holds the lock file `claim`.
CREATE TABLE import (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    started INTEGER NOT NULL,
    finished INTEGER,
    claim TEXT
);

-- The keys of a file's undated lines, in order: see bot/importers/lineage.py.
CREATE TABLE import_lines (import_id INTEGER NOT NULL, file TEXT NOT NULL, keys BLOB NOT NULL);

-- For bot/store/stand_ins.py. A deleted message's id holds its millisecond, as its stand-in key does;
-- with its true key the message is then found and removed.
CREATE INDEX discord_message_by_time ON message (time) WHERE key > 0;
CREATE TRIGGER identify_deleted AFTER INSERT ON tombstone
WHEN new.key >> 32 > 0 AND NOT EXISTS (SELECT 1 FROM message WHERE key = new.key)
BEGIN
    UPDATE message SET key = new.key
    WHERE key = (SELECT key FROM message WHERE key BETWEEN -(new.key | 0x3FFFFF) AND -(new.key & ~0x3FFFFF));
END;
