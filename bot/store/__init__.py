"""One SQLite file a server. Functions here run inside a transaction that the service opened."""
