"""Numbers with their nouns. The server uses this too, so it imports nothing."""


def counted(number: int, one: str, many: str | None = None) -> str:
    """
    >>> counted(1, "place"), counted(1200, "story", "stories")
    ('1 place', '1,200 stories')
    """
    return f"{number:,} {one if number == 1 else many or one + 's'}"
