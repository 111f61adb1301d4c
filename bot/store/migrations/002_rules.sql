-- A channel that an admin enabled, for messages from `since` on. `suspended` says why it no longer qualifies.
-- A `stopped` channel keeps its row until its text is forgotten, since that text must leave if it turns private.
CREATE TABLE channel (id INTEGER PRIMARY KEY, since INTEGER NOT NULL, suspended TEXT, stopped INTEGER NOT NULL);

-- Messages of a member, a channel or the server (id 0) that were written in this span are not learned.
CREATE TABLE barrier (
    scope TEXT NOT NULL CHECK (scope IN ('member', 'channel', 'server')),
    id INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    PRIMARY KEY (scope, id, start, stop)
) WITHOUT ROWID;

CREATE TABLE blocked (folded TEXT PRIMARY KEY, typed TEXT NOT NULL) WITHOUT ROWID;

-- The chance of speaking unprompted in a channel, and the least time between two such messages.
CREATE TABLE chime (channel INTEGER PRIMARY KEY, chance REAL NOT NULL, cooldown_seconds INTEGER NOT NULL);

-- One row: see Options in bot/store/rules.py.
CREATE TABLE options (
    audience_role INTEGER,
    retention_days INTEGER,
    builtin_filter INTEGER NOT NULL,
    joined INTEGER NOT NULL DEFAULT 0,
    removed_at INTEGER,
    report_channel INTEGER,
    report_language TEXT
);
INSERT INTO options (builtin_filter) VALUES (1);
