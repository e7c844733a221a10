"""One Arrow column as an attribute and its values. Plain numbers take a quick way, and other text a careful one."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow
from pyarrow import compute, types

from pyweka_moea.data import spellings
from pyweka_moea.data.bands import band_order
from pyweka_moea.data.dataset import Array, Attribute, Typed
from pyweka_moea.data.thresholds import as_typed
from pyweka_moea.data.values import label_text
from pyweka_moea.errors import InputError
from pyweka_moea.formats import arrow
from pyweka_moea.formats.arrow import Cells
from pyweka_moea.formats.kinds import relabelled
from pyweka_moea.formats.options import Reading
from pyweka_moea.formats.originals import Column
from pyweka_moea.formats.stored import stored_column
from pyweka_moea.formats.text_columns import Origin, TextColumn

GLANCED_CELLS = 100
_BLANKS = ["", "?", "NA", "N/A", "n/a", "NULL", "null", "\\N"]
# What can be read in two ways, such as 1,234 and 01/02/2024, and what has such a shape and may show which.
_TWO_WAYS = r"^[^\d.,]*[1-9]\d{0,2}[.,]\d{3}[^\d.,]*$|^\s*(?:0?\d|1[0-2])[/-](?:0?\d|1[0-2])[/-]\d\d"
_TELLING = r"^[^\d.,]*[\d.,' ]*[.,]\d+[^\d.,]*$|^\s*\d\d?[/-]\d\d?[/-]\d\d"
_CODE = r"^(?:0\d+|-?\d{16,})$"


def _is_text(kind: pyarrow.DataType) -> bool:
    return bool(kind == arrow.TEXT or (types.is_dictionary(kind) and kind.value_type == arrow.TEXT))


def unambiguous_among(cells: Cells) -> list[str]:
    """A cell that can be read in one way only, if there is one."""
    texts = arrow.joined(cells).cast(arrow.TEXT).drop_null()
    texts = arrow.where(texts, arrow.matches(texts, _TELLING))
    return list(arrow.where(texts, ~arrow.matches(texts, _TWO_WAYS))[:1].to_pylist())


def _stored_numbers(cells: Cells) -> Array:
    is_narrow = cells.type in (pyarrow.float32(), pyarrow.float16())
    if types.is_decimal(cells.type):
        cells = cells.cast(arrow.TEXT)  # Arrow's own way from a decimal can miss the nearest float
    values = arrow.to_numpy(arrow.joined(cells.cast(pyarrow.float64(), safe=False)), np.float64, np.nan)
    return as_typed(values.astype(f"f{cells.type.byte_width}")) if is_narrow else values


class CellColumn:
    def __init__(
        self,
        name: str,
        heading: str,
        cells: Cells,
        origin: Origin,
        reading: Reading,
        declared: Mapping[str, Attribute],
        unambiguous_cell: Callable[[], list[str]],
    ) -> None:
        self.name = name
        self.heading = heading
        self.cells = cells
        self.origin = origin
        self.reading = reading
        self.declared = declared.get(heading)
        self.unambiguous_cell = unambiguous_cell
        self.known = reading.attribute_named(name)
        self.is_text = _is_text(cells.type) and not (self.declared and self.declared.is_coded)

    @cached_property
    def _plain(self) -> Array | None:
        """The values, if they are numbers that leave no doubt."""
        known = self.known
        if self.cells.type != arrow.TEXT or (known and (known.kind != "numeric" or known.unit)):
            return None
        blanks = [*_BLANKS, *self.reading.missing, *(known.missing if known else ())]
        cells = arrow.joined(self.cells)
        try:
            arrow.to_numbers(cells[:GLANCED_CELLS], blanks)  # Arrow is slow to fail on a whole column of words
            numbers = arrow.to_numbers(cells, blanks)
        except ValueError:
            return None
        if b"." in bytes(arrow.content(cells)) and not (
            unambiguous_among(cells[:GLANCED_CELLS]) or unambiguous_among(cells)
        ):
            is_point_usual = self.origin.native_mark and not self.origin.has_marks
            is_point_sure = is_point_usual and "," not in (self.reading.decimal, known and known.decimal)
            if not is_point_sure or len(cells) < GLANCED_CELLS * 100:  # 1.234 might be a thousand and more
                return None
        return numbers if known or not self._is_spoilt(cells, numbers) else None

    @staticmethod
    def _is_spoilt(cells: Cells, numbers: Array) -> bool:
        """Whether some are codes that must keep their digits: 007, or 250.10 beside 250.1."""
        is_fraction = np.floor(numbers) < numbers
        has_zero = arrow.to_mask(compute.starts_with(cells, "0"))
        if arrow.matches(arrow.where(cells, ~is_fraction & (has_zero | (np.abs(numbers) >= 1e15))), _CODE).any():
            return True
        is_padded = is_fraction & arrow.to_mask(compute.ends_with(cells, "0"))
        return bool(is_padded.any() and np.isin(numbers[is_padded], numbers[is_fraction & ~is_padded]).any())

    @cached_property
    def _text(self) -> TextColumn:
        texts, codes = arrow.distinct(self.cells)
        if self.cells.null_count:
            texts, codes = [*texts, ""], np.where(codes < 0, len(texts), codes)
        is_labels = self.known and self.known.is_coded
        if not is_labels and arrow.matches(arrow.from_texts(texts), _TWO_WAYS).any():
            texts += [text for text in self.unambiguous_cell() if text not in texts]
        return TextColumn(self.name, texts, codes, self.origin, self.reading)

    def evident_mark(self) -> str | None:
        """The decimal mark, if only one of the two reads this column."""
        if self.is_text and self._plain is not None:
            return "." if np.any(np.floor(self._plain) < self._plain) else None
        return self._text.evident_mark() if self.is_text else None

    def needs_kind(self, with_kinds: bool) -> bool:
        """Whether `original` needs the column to have been read, for an output that does or does not have kinds."""
        if self.is_text:
            return with_kinds and not self.origin.is_stored
        return not types.is_nested(self.cells.type)

    def typed(self) -> Typed:
        kind, missing = self.cells.type, self.declared.missing if self.declared else ()
        if self.is_text:
            attribute, values = self._from_text()
        elif self.declared and self.declared.is_coded:
            attribute, values = self._declared_labels(self.declared)
        elif types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind) or types.is_null(kind):
            attribute, values = Attribute(self.name, "numeric"), _stored_numbers(self.cells)
        else:
            from pyweka_moea.formats.series import from_arrow

            attribute, values = from_arrow(self.name, self.cells)
        return replace(attribute, missing=(*attribute.missing, *missing)), values

    def _from_text(self) -> Typed:
        if self._plain is not None:
            return Attribute(self.name, "numeric"), self._plain
        try:
            return self._text.typed()
        except InputError:
            if self.reading.matters(self.known):
                raise
            return self._text.labels()

    def _declared_labels(self, declared: Attribute) -> Typed:
        """Labels with no order of their own are sorted, as those of a sheet are."""
        values, codes = arrow.distinct(self.cells)
        found = replace(declared, name=self.name, values=tuple(map(label_text, values)), missing=())
        if declared.ordered:
            return relabelled(found, codes, declared.values or found.values)
        bands = band_order(found.values)
        return relabelled(replace(found, ordered=bool(bands)), codes, bands or declared.values or sorted(found.values))

    def original(self, attribute: Attribute, values: Array) -> Column:
        """The column as it was typed or stored, given what was read from it."""
        cells = arrow.joined(self.cells)
        stored = cells if self.origin.is_stored else None
        if not self.is_text:
            return replace(stored_column(cells, attribute, values), stored=stored)
        heading = spellings.unmarked(self.heading)
        if stored is not None:  # text by the file's own word, whatever it spells
            texts, codes = arrow.distinct(cells)
            typed = arrow.spread(list(map(spellings.literal, texts)), codes)
            return Column(Attribute(self.name, "nominal"), heading, typed=typed, stored=stored)
        typed = arrow.mapped(cells, spellings.unmarked) if self.origin.has_marks else cells
        is_plain = not attribute.is_coded and self._plain is not None
        numbers = None if attribute.is_coded else values
        return Column(replace(attribute, values=()), heading, numbers, typed, is_plain)
