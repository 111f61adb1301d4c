-- One row. `epoch` changes whenever messages leave, which tells other processes to reload.
CREATE TABLE model (
    "order" INTEGER NOT NULL,
    unit TEXT NOT NULL,
    tokenizer INTEGER NOT NULL,
    epoch INTEGER NOT NULL,
    scrub_due INTEGER
);

-- The columns are those of Message and Record in bot/messages.py. `seq` is never reused.
CREATE TABLE message (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    key INTEGER NOT NULL UNIQUE,
    import_id INTEGER,
    author INTEGER,
    time INTEGER,
    channel INTEGER,
    parent INTEGER,
    edited INTEGER NOT NULL,
    text TEXT NOT NULL,
    tokens TEXT NOT NULL,
    spellings TEXT NOT NULL
);
CREATE INDEX message_by_channel ON message (channel, key) WHERE channel IS NOT NULL;

-- The longest n-gram that ends at each token, with <s> and </s> around each piece.
CREATE TABLE ngram (words TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID;

-- Versions of a message that are older than `edited` are not learned again.
CREATE TABLE tombstone (key INTEGER PRIMARY KEY, edited INTEGER NOT NULL);
