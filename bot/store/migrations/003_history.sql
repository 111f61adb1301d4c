-- How far the history of a channel or thread has been read.
CREATE TABLE history (channel INTEGER PRIMARY KEY, parent INTEGER, cursor INTEGER NOT NULL);
