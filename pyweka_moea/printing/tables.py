"""Cells in columns, for plain text."""

from collections.abc import Sequence

GAP = "  "


def aligned(rows: Sequence[Sequence[str]], n_words: int = 0) -> list[str]:
    """Lines of one length. The first `n_words` columns stand to the left, and figures to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        words = map(str.ljust, row[:n_words], widths)
        figures = map(str.rjust, row[n_words:], widths[n_words:])
        lines.append(GAP.join([*words, *figures]))
    return lines
