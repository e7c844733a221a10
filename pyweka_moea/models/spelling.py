"""Users' names and labels as they stand in a printed model."""

from pyweka_moea.data.values import printable


def spelt(name: str) -> str:
    text = printable(name)
    return f"'{text}'" if "," in text else text
