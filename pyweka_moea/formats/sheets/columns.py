"""Decides whether a column of text holds numbers, dates or labels."""

import re
import unicodedata
from collections import Counter

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute
from pyweka_moea.errors import InputError, warn
from pyweka_moea.formats.sheets import cells

Typed = tuple[Attribute, Array]
FEW_VALUES = 10
_DATE_NAME = re.compile(r"(?<![a-z])date|(?<![A-Z])Date|DATE")


class TextColumn:
    def __init__(self, name: str, raw: Array, lines: Array, source: str, known: Attribute | None) -> None:
        self.name, self.lines, self.source, self.known = name, lines, source, known
        self.plain = None if known and known.is_coded else self._plain_numbers(raw)
        self.texts: list[str] = []
        self.readings: dict[str, list[float | None]] = {}
        if self.plain is None:
            self._index(raw.tolist())

    @staticmethod
    def _plain_numbers(raw: Array) -> Array | None:
        """The quick way, for numbers that no decimal mark could change. 1.234 might be a thousand and more."""
        try:
            numbers = np.where((raw == "") | (raw == "?"), "nan", raw).astype(np.float64)
        except ValueError:
            return None
        point, length = np.strings.find(raw, "."), np.strings.str_len(raw)
        coded = (point < 0) & ((np.strings.startswith(raw, "0") & (length > 1)) | (length > 15))
        may_be_thousands = np.any(point >= 0) and np.all((point < 0) | ((length - point == 4) & (np.abs(numbers) >= 1)))
        return None if coded.any() or may_be_thousands or np.any(np.strings.find(raw, "_") >= 0) else numbers

    def _index(self, raw: list[str]) -> None:
        cleaned = {text: cells.clean(text) for text in set(raw)}
        if {text.lower() for text in set(cleaned.values()) - cells.MISSING_TEXT} <= {"true", "false"}:
            cleaned = {key: text if text in cells.MISSING_TEXT else text.lower() for key, text in cleaned.items()}
        self.texts = sorted(set(cleaned.values()))
        position = {text: index for index, text in enumerate(self.texts)}
        self.codes = np.array([position[cleaned[text]] for text in raw], np.int32)
        self.present = [index for index, text in enumerate(self.texts) if not cells.is_missing_number(text)]
        values = [self.texts[index] for index in self.present]
        wants_numbers = self.known is not None and self.known.kind == "numeric"
        if wants_numbers or not (self.known or any(map(cells.is_code, values))):
            bare = cells.without_unit(values) if wants_numbers or len(values) > FEW_VALUES else values
            self.readings = {mark: [cells.number(text, mark) for text in bare] for mark in ".,"}

    def evident_mark(self) -> str | None:
        """The decimal mark, if only one of the two reads this column."""
        if self.plain is not None:
            return "." if np.any(self.plain[np.isfinite(self.plain)] % 1) else None
        fitting = [mark for mark, numbers in self.readings.items() if None not in numbers]
        return fitting[0] if len(fitting) == 1 else None

    def _place(self, text_index: int) -> str:
        line = self.lines[np.argmax(self.codes == text_index)]
        return f"{self.source}, line {line}: {self.texts[text_index]!r} in column {self.name!r}"

    def _spread(self, kind: str, values: list[float | None] | list[float]) -> Typed:
        by_text = np.full(len(self.texts), np.nan)
        by_text[self.present] = values
        return Attribute(self.name, kind), by_text[self.codes]  # type: ignore[arg-type]

    def typed(self, usual_mark: str | None) -> Typed:
        if self.plain is not None:
            days = self.plain[~np.isnan(self.plain)]
            if _DATE_NAME.search(self.name) and len(days) and np.all((days > 10_000) & (days < 80_000)):
                warn(f"{self.source}: column {self.name!r} looks like date serials, and is read as numbers")
            return Attribute(self.name, "numeric"), self.plain
        if self.readings and (self.present or set(self.texts) <= cells.MISSING_TEXT):
            mark = self.evident_mark() or usual_mark
            numbers = self.readings[mark or "."]
            if None not in numbers:
                for index, point, comma in zip(self.present, *self.readings.values(), strict=True):
                    if mark is None and point != comma and "," in self.texts[index]:
                        raise InputError(f"{self._place(index)} is {point:g} or {comma:g}; say which with --decimal")
                return self._spread("numeric", numbers)
            self._check_stray_text(min(self.readings.values(), key=lambda numbers: numbers.count(None)))
        if self.present and (self.known is None or self.known.kind == "date"):
            dates = cells.date_readings([self.texts[index] for index in self.present])
            if len(dates) > 1:
                raise InputError(
                    f"{self._place(self.present[0])} could have the day or the month first; write dates as "
                    "2024-01-31, or read them as labels with --nominal"
                )
            if dates:
                return self._spread("date", dates[0])
        return self._labels()

    def _check_stray_text(self, numbers: list[float | None]) -> None:
        """A column of numbers with a few slips must not quietly turn into labels."""
        counts = np.bincount(self.codes)[self.present]
        stray = np.array([number is None for number in numbers])
        if not stray.any():
            return
        place, share = self._place(self.present[stray.argmax()]), counts[stray].sum() / counts.sum()
        measured = (~stray).sum() > FEW_VALUES or any(number and number % 1 for number in numbers)
        if self.known or (measured and (share <= 0.05 or (counts[stray].sum() <= 2 and share < 0.5))):
            raise InputError(f"{place} is not a number; correct it, or read the column as labels with --nominal")
        if share <= 0.1 or (measured and share <= 0.5):
            warn(f"{place} is not a number, so the whole column is read as labels")

    def _labels(self) -> Typed:
        declared = set(self.known.values) if self.known else set()
        labels = [text for text in self.texts if text not in cells.MISSING_TEXT or text in declared - {""}]
        looks = [unicodedata.normalize("NFKC", label).casefold().rstrip(".") for label in labels]
        for look, count in Counter(looks).most_common(1):
            if count > 1 and len(look) > 1 and len(labels) < len(self.codes) / 2:
                twins = " and ".join(repr(label) for label, other in zip(labels, looks, strict=True) if other == look)
                warn(f"{self.source}: column {self.name!r} has {twins}, which are read as different labels")
        position = {label: index for index, label in enumerate(labels)}
        recode = np.array([position.get(text, MISSING) for text in self.texts], np.int32)
        return Attribute(self.name, "nominal", tuple(labels)), recode[self.codes]
