"""From a server's messages and the background to answers, as plain data. No SQL, asyncio or Discord here."""
