"""Decides whether a column of text holds numbers, times, bands or labels, and says so wherever that changes a value."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyweka_moea.data import spellings
from pyweka_moea.data.bands import NOTHING, band_order
from pyweka_moea.data.dataset import MISSING, Array, Attribute, Typed
from pyweka_moea.data.dates import moment_of, time_readings
from pyweka_moea.data.values import date_text, number_text
from pyweka_moea.errors import InputError, listed, option, warn
from pyweka_moea.formats.options import Reading

Numbers = list[float | None]
FEW_VALUES = 10
FEW_BANDS = 15
SAMPLE_VALUES = 1000
DOUBTFUL_YEAR = "2035"  # 35 to 68 may as well be years of birth
_BOOLEANS = {"true", "false"}


def _to_keep() -> str:
    return f"{option('nominal')} keeps a column as labels"


def _confirm_or_keep(name: str) -> str:
    return f"say so with {option(name)}, or {_to_keep()}"


def _is_date(text: str) -> bool:
    return not text.isdecimal() and any(moment_of(text, order) for order in ("dmy", "mdy"))


class Origin(NamedTuple):
    """Where a column stands, and what the file as a whole says about decimal marks."""

    source: str
    lines: Sequence[int] | Array = ()
    line_word: str = "row"
    native_mark: str | None = "."  # the mark that its format suggests: a point, if commas part the cells
    shown_mark: Callable[[], str | None] = lambda: None  # the only mark that its other columns plainly use
    is_stored: bool = False  # the file has types of its own
    has_marks: bool = False  # its cells may start with STORED or FRACTION
    from_1960: bool = False  # its program counts days from then, and not from 1900 as a spreadsheet does


class TextColumn:
    """`cells` are the column's distinct texts, and `codes` say which each row has."""

    def __init__(self, name: str, cells: list[str], codes: Array, origin: Origin, reading: Reading) -> None:
        self.name = name
        self.cells = cells
        self.codes = codes
        self.origin = origin
        self.reading = reading
        self.known = reading.attribute_named(name)
        self.declared_missing = {*reading.missing, *(self.known.missing if self.known else ())}
        self.texts = list(map(spellings.clean, cells))

    @cached_property
    def present(self) -> list[int]:
        """The texts that would not be missing among numbers."""
        declared = self.declared_missing
        return [i for i, text in enumerate(self.texts) if not (text in declared or spellings.is_missing_number(text))]

    @cached_property
    def values(self) -> list[str]:
        return [self.texts[index] for index in self.present]

    @cached_property
    def _without_unit(self) -> tuple[list[str], str]:
        """The values less their unit, and that unit, if all that have one have the same."""
        pairs = list(map(spellings.split_unit, self.values))
        units = {unit for _, unit in pairs} - {""}
        if len(units) != 1 or (min(units)[-1].isalpha() and not self.known and len(pairs) <= FEW_VALUES):
            return self.values, ""
        return [bare for bare, _ in pairs], units.pop()

    @cached_property
    def readings(self) -> dict[str, Numbers]:
        """The values as numbers, under each decimal mark. There are none if they cannot be numbers."""
        if self.known and self.known.kind != "numeric":
            return {}
        sample = self.values[:SAMPLE_VALUES]
        is_prose = len(sample) == SAMPLE_VALUES and not any(spellings.is_number(t.split()[0]) for t in sample)
        if not self.known and (is_prose or any(map(spellings.is_code, self.values))):
            return {}
        is_stored = [self.cells[index].startswith((spellings.STORED, spellings.FRACTION)) for index in self.present]
        pairs = list(zip(self._without_unit[0], is_stored, strict=True))
        return {mark: [spellings.number(text, "." if stored else mark) for text, stored in pairs] for mark in ".,"}

    def evident_mark(self) -> str | None:
        """The decimal mark, if only one of the two reads this column."""
        fitting = [mark for mark, numbers in self.readings.items() if None not in numbers]
        return fitting[0] if len(fitting) == 1 else None

    def _place(self, text_index: int) -> str:
        line = self.origin.lines[int(np.argmax(self.codes == text_index))]
        text = self.texts[text_index]
        return f"{self.origin.source}, {self.origin.line_word} {line}: {text!r} in column {self.name!r}"

    def _note(self, kind: str, text: str, text_index: int | None = None, routine: bool = False) -> None:
        """A column that no model reads earns no note."""
        if self.reading.matters(self.known):
            source = self.origin.source
            subject = f"{source}: column {self.name!r}" if text_index is None else self._place(text_index)
            warn(f"{subject} {text}", like=f"{source}: {kind}", column=self.name, routine=routine)

    def _spread(self, attribute: Attribute, values: Numbers | list[float]) -> Typed:
        by_text = np.full(len(self.texts), np.nan)
        by_text[self.present] = values
        self._note_missing_words()
        return replace(attribute, name=self.name), by_text[self.codes]

    def _note_missing_words(self, labels: Sequence[str] = ()) -> tuple[str, ...]:
        absent = set(self.texts) - {*self.values, *labels} - self.declared_missing
        if words := sorted(text for text in absent if not spellings.is_plainly_missing(text)):
            self._note("missing words", f"has {listed(words)}, read as missing; {_to_keep()}", routine=True)
        return tuple(words)

    def typed(self) -> Typed:
        known, values = self.known, self.values
        if known and (known.is_coded or (values and {text.lower() for text in values} <= _BOOLEANS)):
            return self.labels()
        if not values:
            is_empty = known or set(self.texts) <= spellings.BLANKS | spellings.MISSING_WORDS | self.declared_missing
            return self._spread(Attribute("", known.kind if known else "numeric"), []) if is_empty else self.labels()
        is_numbers = any(None not in numbers for numbers in self.readings.values())
        if is_numbers and not self._are_grades():
            return self._numbers()
        times = [] if is_numbers else time_readings(values, known)
        if len(times) > 1:
            raise InputError(
                f"{self._place(self.present[0])} could have the day or the month first; write dates as "
                f"2024-01-31, or read them as labels with {option('nominal')}"
            )
        if times:
            self._note_century(*times[0])
            return self._spread(*times[0])
        nothing = [text for text in self.texts if text.lower() in NOTHING and text not in self.declared_missing]
        if not known and (bands := band_order([*{*values, *nothing}] if nothing else values) or band_order(values)):
            attribute = Attribute(self.name, "nominal", bands, ordered=True, missing=self._note_missing_words(bands))
            return attribute, self._coded(attribute, self.texts)
        if not is_numbers:
            self._check_near_numbers()
            self._note_near_dates()
        return self.labels()

    def _note_century(self, attribute: Attribute, instants: list[float]) -> None:
        latest = int(np.argmax(instants))
        day = date_text(instants[latest])[:10]
        if attribute.kind == "date" and day >= DOUBTFUL_YEAR and day[:4] not in self.values[latest]:
            self._note("century", f"is read as {day}; if that is wrong, write years in full", self.present[latest])

    def _note_near_dates(self) -> None:
        sample = self.values[:50]
        if self.known or len(sample) <= FEW_VALUES or sum(map(_is_date, sample)) < 0.8 * len(sample):
            return
        for index in itertools.islice((i for i in self.present if not _is_date(self.texts[i])), 1):
            text = f"is no date, so the column is read as labels; {option('missing')} can name it"
            self._note("stray date", text, index)

    def _are_grades(self) -> bool:
        """Such as 2-, which only looks like an accountant's number, or the few steps of 0, 1, 2 and 3+."""
        bare = self._without_unit[0]
        signed = [text for text in bare if text.endswith("-")]
        is_stepped = len(bare) <= FEW_BANDS and any(map(spellings.is_limit, bare))
        is_whole = not any("." in text or "," in text for text in bare)
        return not self.known and ((is_stepped and is_whole) or {len(text) for text in signed} == {2})

    def _mark(self) -> str:
        """The decimal mark, or none if no cell shows one. The column's own evidence comes before all else."""
        if evident := self.evident_mark():
            self._note_lone_comma(evident)
            return evident
        with_point, with_comma = self.readings["."], self.readings[","]
        ambiguous = [position for position in range(len(self.values)) if with_point[position] != with_comma[position]]
        if not ambiguous:
            return ""
        position = next((position for position in ambiguous if "," in self.values[position]), ambiguous[0])
        has_comma = "," in self.values[position]
        if certain := self._certain_mark(has_comma):
            return certain

        index, remedy = self.present[position], f"say which with {option('decimal')}"
        spelt = {mark: number_text(numbers[position] or 0) for mark, numbers in self.readings.items()}
        guess = self._likeliest_mark(has_comma)
        if not guess:
            raise InputError(f"{self._place(index)} is {spelt['.']} or {spelt[',']}; {remedy}")
        other = "," if guess == "." else "."
        self._note("decimal mark", f"is read as {spelt[guess]}, not {spelt[other]}; {remedy}", index)
        return guess

    @property
    def _trained_mark(self) -> str:
        return self.known.decimal if self.known else ""

    def _note_lone_comma(self, mark: str) -> None:
        """Where commas part the cells, a quoted 1,2 may as well be a list."""
        if mark == "," and self.origin.native_mark and not (self.reading.decimal or self._trained_mark):
            index = next(index for index in self.present if "," in self.texts[index] or "." in self.texts[index])
            self._note("decimal comma", f"is read with a decimal comma; {_confirm_or_keep('decimal')}", index)

    def _certain_mark(self, has_comma: bool) -> str | None:
        """The mark for cells such as 1.234 or 1,234, where it needs no note."""
        if self.reading.decimal:
            return self.reading.decimal
        trained, shown = self._trained_mark, self.origin.shown_mark()
        suggested = shown or self.origin.native_mark
        if trained and suggested in (trained, None):
            return trained
        is_comma_about = has_comma or "," in (shown, trained)
        return None if is_comma_about else "."

    def _likeliest_mark(self, has_comma: bool) -> str | None:
        native, shown = self.origin.native_mark, self.origin.shown_mark()
        if has_comma or self.origin.has_marks:
            return shown or self._trained_mark or native
        return native or shown  # a program that parts cells with commas writes 1.234 with a decimal point

    def _numbers(self) -> Typed:
        (bare, unit), mark, known = self._without_unit, self._mark(), self.known
        numbers = self.readings[mark or "."]
        # A point with no comma about is what any later table is taken to have.
        decimal = mark if mark == "," or any("," in text for text in bare) else ""
        attribute = Attribute("", "numeric", percent=unit == "%", decimal=decimal)
        changed = [i for i, text in enumerate(bare) if text.endswith("-") or text != self.values[i]]
        if attribute.percent and self._wants_fractions():
            cells = [self.cells[index] for index in self.present]
            numbers = [float(c[1:]) if c[0] == spellings.FRACTION else n for c, n in zip(cells, numbers, strict=True)]
            attribute = replace(attribute, percent=not any(cell[0] == spellings.FRACTION for cell in cells))
        if self.name not in self.reading.numeric and not (known and known.percent):
            is_new_sign = bool(known) and unit == "%"
            for position in changed[:1]:
                text = f"is read as {numbers[position] or 0:.15g}; {_confirm_or_keep('numeric')}"
                if is_new_sign:
                    text = text.partition(";")[0] + "; in training it had no percent sign"
                self._note(f"unit {is_new_sign}", text, self.present[position], routine=not is_new_sign)
        if not known:
            self._note_spellings(bare)
        return self._spread(attribute, numbers)

    def _wants_fractions(self) -> bool:
        """A model that knows no percent sign in this column met a workbook's 15.2% as the 0.152 that is stored."""
        known = self.known
        return bool(
            known and not known.percent and abs(known.typical or 0) <= 1 and self.name not in self.reading.numeric
        )

    def _note_spellings(self, bare: list[str]) -> None:
        if limits := [position for position, text in enumerate(bare) if spellings.is_limit(text)]:
            self._note(
                "limit", f"is read as a number at that limit; {_to_keep()}", self.present[limits[0]], routine=True
            )
        every = set(bare)
        for text in [t for t in bare if re.fullmatch(r"\d+\.\d*[1-9]0+", t) and t.rstrip("0") in every][:1]:
            self._note(
                "one number", f"has {text.rstrip('0')!r} and {text!r}, which are read as one number; {_to_keep()}"
            )

    def _check_near_numbers(self) -> None:
        """A column of numbers with a few slips must not quietly turn into labels."""
        known = self.known
        if not self.readings:
            padded = [index for index in self.present if spellings.is_padded(self.texts[index])]
            if padded and not known and all(spellings.number(text, ".") is not None for text in self.values):
                text = f"has a leading zero, so the column is read as labels; {option('numeric')} reads it as numbers"
                self._note("leading zero", text, padded[0])
            return
        if known and known.unit:
            return
        numbers = min(self.readings.values(), key=lambda numbers: numbers.count(None))
        counts = np.bincount(self.codes, minlength=len(self.texts))[self.present]
        is_stray = np.array([number is None for number in numbers])
        first, n_stray = self.present[is_stray.argmax()], counts[is_stray].sum()
        share = n_stray / counts.sum()
        exact = [
            n for n, text in zip(numbers, self.values, strict=True) if n is not None and not spellings.is_limit(text)
        ]
        is_measured = len(exact) > FEW_VALUES or any(number % 1 for number in exact)
        if known or (is_measured and (share <= 0.05 or (n_stray <= 2 and share < 0.5))):
            remedy = f"correct it, name it with {option('missing')}, or read labels with {option('nominal')}"
            raise InputError(f"{self._place(first)} is not a number; {remedy}")
        if (exact and share <= 0.1) or (is_measured and share <= 0.5):
            self._note("stray text", "is not a number, so the whole column is read as labels", first)

    def _label_texts(self) -> list[str | None]:
        """None is missing. NA and the like are labels if quoted, if the model has them, or under --nominal."""
        words = spellings.MISSING_WORDS - set(self.known.values if self.known else ())
        if self.name in self.reading.nominal and any(spellings.number(text, ".") is None for text in self.values):
            words = set()
        absent = (spellings.BLANKS | words).intersection(self.texts)
        texts = [
            None if text in self.declared_missing or (text in absent and cell[:1] != spellings.LITERAL) else text
            for text, cell in zip(self.texts, self.cells, strict=True)
        ]
        if absent and (taken := sorted(absent.difference(texts) - spellings.BLANKS - self.declared_missing)):
            text = f"has {listed(taken)}, read as missing and not as a label; {_confirm_or_keep('missing')}"
            self._note("missing labels", text, routine=True)
        return texts

    def _coded(self, attribute: Attribute, texts: Sequence[str | None]) -> Array:
        codes = [MISSING if text is None else attribute.codes.get(text, MISSING) for text in texts]
        return np.array(codes, np.int32).take(self.codes)

    def labels(self) -> Typed:
        texts = self._label_texts()
        labels = sorted({text for text in texts if text is not None})
        if all(label.lower() in _BOOLEANS for label in labels) and len({t.lower() for t in labels}) < len(labels):
            self._note("booleans", f"has {listed(labels)}, which are read as true and false", routine=True)
            texts = [text and text.lower() for text in texts]
            labels = sorted({label.lower() for label in labels})
        if len(labels) < len(self.codes) / 2:
            self._note_twins(labels)
        attribute = Attribute(self.name, "nominal", tuple(labels))
        return attribute, self._coded(attribute, texts)

    def _note_twins(self, labels: list[str]) -> None:
        looks = [unicodedata.normalize("NFKC", label).casefold().rstrip(".") for label in labels]
        for look, count in Counter(looks).most_common(1):
            if count > 1 and len(look) > 1:
                twins = " and ".join(repr(label) for label, other in zip(labels, looks, strict=True) if other == look)
                self._note("twins", f"has {twins}, which are read as different labels")
