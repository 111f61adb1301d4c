"""A message's own words, without markup and without anything private."""


def clean(text: str) -> list[str]:
    """The pieces to learn, as typed. A line break or a removed part ends a piece."""
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]
