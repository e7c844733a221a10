"""An ARFF file's numbers as they were typed, and what else it holds that we would not write again."""

from collections.abc import Iterator
from typing import TextIO

from pyweka_moea.formats.arff import tokens as arff_tokens
from pyweka_moea.formats.arff.header import read_header
from pyweka_moea.formats.text_files import lines_of


class TypedRows:
    """For a file that has been read without error."""

    def __init__(self, stream: TextIO, source: str) -> None:
        self.first_lost_line: int | None = None
        self._line, self._lines = 0, self._tokens(stream, source)
        _, fields, _, self._first_row = read_header(self._header_lines())
        self._width = len(fields)

    def _lose_line(self) -> None:
        self.first_lost_line = self.first_lost_line or self._line

    def _tokens(self, stream: TextIO, source: str) -> Iterator[list[str]]:
        for line in lines_of(stream, source):
            self._line += 1
            if "%" in line and arff_tokens.has_comment(line):
                self._lose_line()
            if tokens := arff_tokens.split(line):
                yield tokens

    def _header_lines(self) -> Iterator[list[str]]:
        for tokens in self._lines:
            kind = [token.lower() for token in tokens[2:]]
            is_nominal = kind[:1] == ["{"] and kind.count("{") == 1 and kind[-1] == "}"
            is_plain = is_nominal or kind in (["numeric"], ["real"], ["integer"], ["string"])
            if tokens[0].lower() not in ("@relation", "@data") and not (tokens[0].lower() == "@attribute" and is_plain):
                self._lose_line()  # a date's pattern, a range, a weight or a role
            yield tokens

    def _cells(self, tokens: list[str]) -> list[str]:
        if tokens[0] == "{":
            end, row = tokens.index("}"), ["0"] * self._width
            for index, token in zip(tokens[1:end:2], tokens[2:end:2], strict=True):
                row[int(arff_tokens.text_of(index))] = token
            rest = tokens[end + 1 :]
        else:
            row, rest = tokens[: self._width], tokens[self._width :]
        if len(rest) == 1:
            self._lose_line()  # a surplus value
        return row

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        """Each row's line and tokens."""
        if self._first_row:
            yield self._line, self._cells(self._first_row)
        for tokens in self._lines:
            yield self._line, self._cells(tokens)
