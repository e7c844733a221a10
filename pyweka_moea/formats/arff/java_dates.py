"""Dates in the patterns of Java's SimpleDateFormat, which ARFF headers use."""

import re
from datetime import UTC, datetime, timedelta

from pyweka_moea.data.units import offset_name

DEFAULT_PATTERN = "yyyy-MM-dd'T'HH:mm:ss"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_PIECE = re.compile(r"'((?:[^']|'')*)'|([A-Za-z])\2*|.", re.DOTALL)
_ZONE = r"(?:GMT)?[+-]\d{1,2}(?::?\d\d)?|[A-Z]{1,4}"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def _is_number(piece: str) -> bool:
    return piece[0] in "ydDHhkKmsSu" or (piece[0] in "ML" and len(piece) < 3)


def _zone_offset(text: str) -> timedelta:
    if text in _ZONE_HOURS:
        return timedelta(hours=_ZONE_HOURS[text])
    match = re.fullmatch(r"(?:GMT)?([+-])(\d{1,2}?)(?::?(\d\d))?", text)
    if not match:
        raise ValueError(text)
    return int(match[1] + "1") * timedelta(hours=int(match[2]), minutes=int(match[3] or 0))


class DateFormat:
    """Reads one pattern. As in Java, text after the date is ignored. A time with no zone is in UTC."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self._fields: list[str] = []
        self._offsets: set[timedelta] = set()
        pieces = list(_PIECE.finditer(pattern))
        expression = ""
        for index, match in enumerate(pieces):
            piece = match[0]
            if not match[2]:
                expression += re.escape(piece if match[1] is None else match[1].replace("''", "'") or "'")
                continue
            self._fields.append(piece)
            if _is_number(piece):
                abuts = index + 1 < len(pieces) and _is_number(pieces[index + 1][0])
                expression += rf"[ \t]*(\d{{{len(piece)}}})" if abuts else r"[ \t]*(\d+)"
            elif piece[0] in "MLEaG":
                expression += r"([A-Za-z]+)"
            elif piece[0] in "zZX":
                expression += f"({_ZONE})"
            else:
                raise ValueError(f"the date format {pattern!r} has the letter {piece[0]!r}, which is not supported")
        self._expression = re.compile(expression)

    @property
    def zone(self) -> str:
        """The zone of the dates read so far. Dates all in UTC need none, and mixed ones are shown in UTC."""
        if not any(self._offsets):
            return ""
        return offset_name(next(iter(self._offsets))) if len(self._offsets) == 1 else "UTC"

    def milliseconds(self, text: str) -> float:
        match = self._expression.match(text)
        try:
            if not match:
                raise ValueError(text)
            return (self._instant(match.groups()) - _EPOCH) // timedelta(milliseconds=1) + 0.0
        except (ValueError, OverflowError):
            raise ValueError(f"{text!r} is not a date in the format {self.pattern!r}") from None

    def _instant(self, texts: tuple[str, ...]) -> datetime:
        number = {"y": 1970, "M": 1, "d": 1, "D": 1, "H": 0, "m": 0, "s": 0, "S": 0}
        offset, afternoon = timedelta(), False
        for field, text in zip(self._fields, texts, strict=True):
            letter = field[0].replace("L", "M")
            if letter == "y" and len(field) <= 2 and len(text) == 2:
                earliest = datetime.now(UTC).year - 80
                number["y"] = earliest + (int(text) - earliest) % 100
            elif _is_number(field):
                number[letter] = int(text)
            elif letter == "M":
                number["M"] = _MONTHS.index(text[:3].lower()) + 1
            elif letter == "a":
                afternoon = text.upper() == "PM"
            elif letter in "zZX":
                offset = _zone_offset(text)
                self._offsets.add(offset)
        if "h" in number or "K" in number:
            number["H"] = number.get("h", number.get("K", 0)) % 12 + 12 * afternoon
        elif "k" in number:
            number["H"] = number["k"] % 24
        year, month, day, hour, minute, second, millisecond = (number[letter] for letter in "yMdHmsS")
        local = datetime(year, month, day, hour, minute, second, millisecond * 1000, tzinfo=UTC)
        return local + timedelta(days=number["D"] - 1) - offset
