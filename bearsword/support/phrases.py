"""Small pieces of the text that people read."""


def counted(number: int, noun: str) -> str:
    """
    >>> counted(1, "seed"), counted(2000, "seed")
    ('1 seed', '2,000 seeds')
    """
    return f"{number:,} {noun}{'s' * (number != 1)}"


def printable(text: str, stand_in: str) -> str:
    """With no control character for a terminal to obey."""
    return "".join(letter if letter.isprintable() or letter in "\n　" else stand_in for letter in text)
