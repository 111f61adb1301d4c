"""Messages as they were typed, which the models do not keep."""

from bot.store.database import Database
from bot.store.messages import Selection


async def typed_texts(database: Database, selection: Selection) -> list[str]:
    """Cleaned, a piece a line, oldest first."""
    query = f"SELECT text FROM message WHERE {selection.condition} ORDER BY seq"
    return [text for (text,) in await database.rows(query, selection.parameters)]
