-- How far the history of a channel or thread has been read: see Stream in bot/store/history.py.
CREATE TABLE history (
    channel INTEGER PRIMARY KEY,
    home INTEGER NOT NULL,
    cursor INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('new', 'resumed', 'recheck', 'done')),
    round INTEGER NOT NULL
);
CREATE INDEX history_to_read ON history (channel) WHERE state != 'done';

CREATE INDEX message_by_parent ON message (parent) WHERE parent IS NOT NULL;
