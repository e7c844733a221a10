"""Decides whether a column of text holds numbers, times or labels, and says so wherever that changes a value."""

import re
import unicodedata
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute
from pyweka_moea.data.values import number_text
from pyweka_moea.errors import InputError
from pyweka_moea.formats.options import Reading
from pyweka_moea.formats.sheets import cells

Typed = tuple[Attribute, Array]
Numbers = list[float | None]
FEW_VALUES = 10
_DATE_NAME = re.compile(r"(?<![a-z])date|(?<![A-Z])Date|DATE")
_BOOLEANS = {"true", "false"}
_TO_KEEP = "--nominal keeps the column as labels"


class Marks(NamedTuple):
    """What the file as a whole says about decimal marks."""

    native: str | None  # the mark that its format suggests: a point, if commas part the cells
    shown: str | None  # the only mark that its other columns plainly use


def _listed(texts: list[str]) -> str:
    return ", ".join(map(repr, texts[:6])) + (", ..." if len(texts) > 6 else "")


def _plain_numbers(raw: Array, blanks: list[str], allow_codes: bool) -> Array | None:
    """The quick way, for numbers that leave no doubt. 1.234 might be a thousand and more, and 1.10 differ from 1.1."""
    is_blank = np.logical_or.reduce([raw == blank for blank in blanks])
    try:
        numbers = np.where(is_blank, "nan", raw).astype(np.float64)
    except ValueError:
        return None
    raw = np.strings.strip(raw)
    point, length = np.strings.find(raw, "."), np.strings.str_len(raw)
    is_code = (point < 0) & ~is_blank & ((np.strings.startswith(raw, "0") & (length > 1)) | (length > 15))
    may_be_thousands = np.any(point >= 0) and np.all((point < 0) | ((length - point == 4) & (np.abs(numbers) >= 1)))
    if (is_code.any() and not allow_codes) or may_be_thousands or np.any(np.strings.find(raw, "_") >= 0):
        return None
    is_fraction = np.floor(numbers) < numbers
    is_padded = is_fraction & np.strings.endswith(raw, "0")
    return None if is_padded.any() and np.isin(numbers[is_padded], numbers[is_fraction & ~is_padded]).any() else numbers


class TextColumn:
    """Collects its notes, since those of a column that no model reads are not wanted."""

    def __init__(self, name: str, raw: Array, lines: Array, source: str, reading: Reading) -> None:
        self.name, self.raw, self.lines, self.source, self.reading = name, raw, lines, source, reading
        self.known = known = reading.attribute_named(name)
        self.notes: list[str] = []
        self.texts: list[str] = []
        self.readings: dict[str, Numbers] = {}
        wants_numbers = known is not None and known.kind == "numeric"
        blanks = ["", *(("?", "NA") if reading.missing is None else reading.missing)]
        self.plain = _plain_numbers(raw, blanks, wants_numbers) if known is None or wants_numbers else None
        if self.plain is not None:
            return
        self._index()
        values = [self.texts[index] for index in self.present]
        if wants_numbers or not (known or any(map(cells.is_code, values))):
            self.bare = cells.without_unit(values) if wants_numbers or len(set(values)) > FEW_VALUES else values
            self.readings = {mark: [cells.number(text, mark) for text in self.bare] for mark in ".,"}

    def _index(self) -> None:
        raw = self.raw.tolist()
        position = {text: index for index, text in enumerate(dict.fromkeys(raw))}
        self.codes = np.fromiter(map(position.__getitem__, raw), np.int32, len(raw))
        self.texts = [cells.clean(text) for text in position]
        self.is_literal = [text.startswith(cells.LITERAL) for text in position]
        given = self.reading.missing
        is_gap = cells.is_missing_number if given is None else {"", *given}.__contains__
        self.present = [index for index, text in enumerate(self.texts) if not is_gap(text)]

    def evident_mark(self) -> str | None:
        """The decimal mark, if only one of the two reads this column."""
        if self.plain is not None:
            return "." if np.any(np.floor(self.plain) < self.plain) else None
        fitting = [mark for mark, numbers in self.readings.items() if None not in numbers]
        return fitting[0] if len(fitting) == 1 else None

    def _place(self, text_index: int) -> str:
        line = self.lines[np.argmax(self.codes == text_index)]
        return f"{self.source}, line {line}: {self.texts[text_index]!r} in column {self.name!r}"

    def _note(self, text: str) -> None:
        self.notes.append(f"{self.source}: column {self.name!r} {text}")

    def _spread(self, attribute: Attribute, values: Numbers | list[float]) -> Typed:
        by_text = np.full(len(self.texts), np.nan)
        by_text[self.present] = values
        gaps = set(self.texts).difference(self.texts[index] for index in self.present)
        if self.reading.missing is None and (words := sorted(t for t in gaps if not cells.is_plain_gap(t))):
            self._note(f"has {_listed(words)}, read as missing; --missing says what is missing, and {_TO_KEEP}")
        return replace(attribute, name=self.name), by_text[self.codes]

    def typed(self, marks: Marks) -> Typed:
        if self.plain is not None:
            days = self.plain[~np.isnan(self.plain)]
            if _DATE_NAME.search(self.name) and len(days) and np.all((days > 10_000) & (days < 80_000)):
                self._note("looks like date serials, and is read as numbers")
            return Attribute(self.name, "numeric"), self.plain
        known, values = self.known, [self.texts[index] for index in self.present]
        if known and (known.is_coded or (values and {text.lower() for text in values} <= _BOOLEANS)):
            return self.labels()
        if not values:
            is_empty = known or set(self.texts) <= cells.BLANKS | cells.MISSING_WORDS | set(self.reading.missing or ())
            return self._spread(Attribute("", known.kind if known else "numeric"), []) if is_empty else self.labels()
        if any(None not in numbers for numbers in self.readings.values()):
            return self._numbers(marks) or self.labels()
        times = cells.time_readings(values, known)
        if len(times) > 1:
            raise InputError(
                f"{self._place(self.present[0])} could have the day or the month first; write dates as "
                "2024-01-31, or read them as labels with --nominal"
            )
        if times:
            return self._spread(*times[0])
        if self.readings and not (known and known.unit):
            self._check_stray_text(min(self.readings.values(), key=lambda numbers: numbers.count(None)))
        elif not known and all(cells.number(text, ".") is not None for text in values):
            for index in [index for index in self.present if cells.is_padded(self.texts[index])][:1]:
                self.notes.append(
                    f"{self._place(index)} has a leading zero, so the column is read as labels; "
                    "--numeric reads it as numbers"
                )
        return self.labels()

    def _mark(self, marks: Marks) -> str:
        """The column's own evidence comes first. A mark taken from elsewhere is a guess, and earns a note."""
        given, evident = self.reading.decimal, self.evident_mark()
        if evident == "," and marks.native and not given:
            # Where commas part the cells, a quoted 1,2 may as well be a list.
            index = next(index for index in self.present if "," in self.texts[index])
            self.notes.append(
                f"{self._place(index)} is read with a decimal comma; say so with --decimal, or {_TO_KEEP}"
            )
        if evident or given:
            return evident or given or "."
        doubts = [found for found in zip(self.present, *self.readings.values(), strict=True) if found[1] != found[2]]
        if not doubts:
            return "."
        index, point, comma = next((found for found in doubts if "," in self.texts[found[0]]), doubts[0])
        has_comma = "," in self.texts[index]
        if not has_comma and marks.shown != ",":
            return "."
        mark = (marks.shown or marks.native) if has_comma else (marks.native or marks.shown)
        spelt = {".": number_text(point), ",": number_text(comma)}
        if mark is None:
            raise InputError(f"{self._place(index)} is {spelt['.']} or {spelt[',']}; say which with --decimal")
        other = spelt["," if mark == "." else "."]
        self.notes.append(f"{self._place(index)} is read as {spelt[mark]}, not {other}; say which with --decimal")
        return mark

    def _numbers(self, marks: Marks) -> Typed | None:
        """None for grades such as 2-, which only look like an accountant's numbers."""
        signed = [position for position, text in enumerate(self.bare) if text.endswith("-")]
        if signed and not self.known and all(len(self.bare[position]) == 2 for position in signed):
            return None
        numbers = self.readings[self._mark(marks)]
        stripped = [position for position, index in enumerate(self.present) if self.bare[position] != self.texts[index]]
        for position in (signed or stripped)[:1] if self.name not in self.reading.numeric else ():
            value = number_text(numbers[position] or 0)
            place = self._place(self.present[position])
            self.notes.append(f"{place} is read as {value}; say so with --numeric, or {_TO_KEEP}")
        spellings = set(self.bare)
        for text in self.bare if not self.known else ():
            if re.fullmatch(r"\d+\.\d*[1-9]0+", text) and text.rstrip("0") in spellings:
                self._note(f"has {text.rstrip('0')!r} and {text!r}, which are read as one number; {_TO_KEEP}")
                break
        return self._spread(Attribute("", "numeric"), numbers)

    def _check_stray_text(self, numbers: Numbers) -> None:
        """A column of numbers with a few slips must not quietly turn into labels."""
        counts = np.bincount(self.codes)[self.present]
        stray = np.array([number is None for number in numbers])
        place, share = self._place(self.present[stray.argmax()]), counts[stray].sum() / counts.sum()
        measured = (~stray).sum() > FEW_VALUES or any(number and number % 1 for number in numbers)
        if self.known or (measured and (share <= 0.05 or (counts[stray].sum() <= 2 and share < 0.5))):
            raise InputError(
                f"{place} is not a number; correct it, name it with --missing, or read labels with --nominal"
            )
        if share <= 0.1 or (measured and share <= 0.5):
            self.notes.append(f"{place} is not a number, so the whole column is read as labels")

    def _missing_labels(self) -> list[bool]:
        """For each text. NA and the like are labels if they were quoted, declared, or asked for with --nominal."""
        texts = list(zip(self.texts, self.is_literal, strict=True))
        if self.reading.missing is not None:
            return [text in self.reading.missing or not (text or is_literal) for text, is_literal in texts]
        words = cells.MISSING_WORDS - set(self.known.values if self.known else ())
        if self.name in self.reading.nominal and any(cells.number(self.texts[i], ".") is None for i in self.present):
            words = set()
        is_missing = [not is_literal and (text in cells.BLANKS or text in words) for text, is_literal in texts]
        if taken := sorted({text for text, gap in zip(self.texts, is_missing, strict=True) if gap} - cells.BLANKS):
            self._note(f"has {_listed(taken)}, read as missing and not as a label; --missing says what is missing")
        return is_missing

    def labels(self) -> Typed:
        if not self.texts:
            self._index()
        texts = [None if gap else text for text, gap in zip(self.texts, self._missing_labels(), strict=True)]
        labels = sorted({text for text in texts if text is not None})
        if {label.lower() for label in labels} <= _BOOLEANS and len({t.lower() for t in labels}) < len(labels):
            self._note(f"has {_listed(labels)}, which are read as true and false")
            texts, labels = [text and text.lower() for text in texts], sorted({label.lower() for label in labels})
        if len(labels) < len(self.codes) / 2:
            self._note_twins(labels)
        attribute = Attribute(self.name, "nominal", tuple(labels))
        return attribute, np.array([MISSING if t is None else attribute.codes[t] for t in texts], np.int32)[self.codes]

    def _note_twins(self, labels: list[str]) -> None:
        looks = [unicodedata.normalize("NFKC", label).casefold().rstrip(".") for label in labels]
        for look, count in Counter(looks).most_common(1):
            if count > 1 and len(look) > 1:
                twins = " and ".join(repr(label) for label, other in zip(labels, looks, strict=True) if other == look)
                self._note(f"has {twins}, which are read as different labels")
